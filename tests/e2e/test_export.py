"""KubeKey's artifact and work folder, both ways. The expected forms are those that KubeKey's own code accepted."""

import json
import stat
import tarfile

import pytest
from rig import content, upstream
from rig.corpus import elf_header
from support import BINARY, MAIN, cluster, lock_of, member


def entries(artifact):
    return {entry["annotations"]["org.opencontainers.image.ref.name"]: entry
            for entry in json.loads(member(artifact, "images/index.json"))["manifests"]}


def test_the_artifact_of_v3_1_12(run, world):
    run.write("c.yaml", cluster("privateRegistry: h.test/path, namespaceOverride: ns"))
    run("export", world.bundle, "--format=kubekey", "-f", "c.yaml", "-o", "a.tar.gz").says(
        "./kk create cluster -f c.yaml -a a.tar.gz",
        "helm upgrade --install ks-core kubekey/charts/ks-core-1.1.3.tgz", "global.imageRegistry=h.test/path/ns")
    with tarfile.open(run / "a.tar.gz", "r:gz") as archive:
        members = {m.name: m for m in archive}
    assert all(m.isfile() for m in members.values()) and "artifact.md5" not in members
    assert members["helm/v3.18.5/arm64/helm"].mode == members["runc/v1.1.12/amd64/runc.amd64"].mode == 0o755
    assert member(run / "a.tar.gz", "helm/v3.18.5/arm64/helm") == content.noise("helm/v3.18.5/arm64/helm", 20_000)
    named = entries(run / "a.tar.gz")
    assert len(named) == 34
    assert {"docker.io/ns/cni:v3.27.4-arm64", "docker.io/ns/kubesphere/ks-console:v4.1.2-amd64"} <= set(named)
    for entry in named.values():
        raw = member(run / "a.tar.gz", "images/blobs/sha256/" + entry["digest"][7:])
        assert entry["mediaType"] == content.OCI.manifest and b"vnd.docker" not in raw
    assert (run / "a.tar.gz").stat().st_size > sum(m.size for m in members.values())  # stored, not recompressed


def test_the_older_form_of_names_and_a_release_with_no_artifact(run, world):
    run("export", world.bundle, "--format=kubekey", "--kubekey=v3.0.13", "-o", "a.tar.gz")
    assert "calico:cni:v3.27.4-amd64" in entries(run / "a.tar.gz")
    run("export", world.bundle, "--format=kubekey", "--kubekey=v1.2.2", "-o", "x", code=2).says("--format files")
    run("export", world.bundle, "--format=kubekey", "-o", world.bundle, code=2).says("is an input")


def test_only_files_and_a_partial_bundle(run, world):
    run("export", world.bundle, "--format=kubekey", "--only=files", "--registry=h.test", "-o", "a.tar.gz").says(
        "--skip-push-images", "oci://h.test/charts/ks-core --version 1.1.3").omits("warning")
    assert entries(run / "a.tar.gz") == {}
    run("build", *MAIN, *world.flags, "--only=images", "-o", "images.tar")
    run("export", "images.tar", "--format=kubekey", "-o", "b.tar.gz").says("has no charts and no files")


def test_the_work_folder(run, world):
    run("export", world.bundle, "--format=files", "-o", "kubekey").says("./kk create cluster -f config.yaml")
    run.tool("sh", "-c", "cd kubekey && sha256sum -c SHA256SUMS").says("charts/ks-core-1.1.3.tgz: OK")
    modes = {str(p.relative_to(run / "kubekey")): stat.S_IMODE(p.stat().st_mode) for p in (run / "kubekey").rglob("*")}
    assert modes["kube/v1.28.15/arm64/kubelet"] == modes["cni/v3.27.4/amd64/calicoctl"] == 0o755
    assert modes["etcd/v3.5.24/amd64/etcd-v3.5.24-linux-amd64.tar.gz"] == 0o644


def test_kubekey_v1_has_one_flat_folder(run):
    files = run("resolve", "--k8s=v1.20.4", "--kubekey=v1.2.2", "--json").json["files"]
    assert {file["path"].rsplit("/", 1)[0] for file in files} == {"v1.20.4/amd64"}


def test_the_export_follows_no_link_out_of_its_folder(run, world):
    for name in "out", "elsewhere":
        (run / name).mkdir()
    (run / "out/kube").symlink_to(run / "elsewhere")
    run("export", world.bundle, "--format=files", "-o", "out", code=8).says("is a link")
    assert not any((run / "elsewhere").iterdir()) and not (run / "out/SHA256SUMS").exists()


@pytest.mark.parametrize("release", ["v3.1.12", "v3.0.13"])
def test_an_artifact_is_a_source_that_needs_no_download(run, world, target, release):
    run("export", world.bundle, "--format=kubekey", "--kubekey", release, "-o", "a.tar.gz")
    run("build", "-f", "a.tar.gz", *world.catalog, "-o", "back.tar").says("17 images, 20 files, 1 chart")
    run("verify", "back.tar", "--deep").says("34 of 34")
    ours, theirs = lock_of(world.bundle), lock_of(run / "back.tar")
    for key in "id", "version", "arch", "path", "sha256", "executable":
        assert [file[key] for file in theirs["files"]] == [file[key] for file in ours["files"]]
    run("push", "back.tar", "--registry", target.url)
    run.write("c.yaml", cluster(f"privateRegistry: '{target.host}'", arch="arm64"))
    run("check", "-f", "c.yaml", "back.tar", "--registry", target.url, *world.catalog).says("No gaps")


def test_an_image_labelled_with_the_wrong_architecture_is_reported(run, build, source):
    entry = content.put_platform(source, "team/app", "amd64", [content.tar({"app": elf_header("amd64")})])
    content.put_index(source, "team/app", "v1", [entry])
    build("team/app:v1")
    run("export", "--format=kubekey", "-o", "a.tar.gz")
    with tarfile.open(run / "a.tar.gz") as archive:
        members = {m.name: archive.extractfile(m).read() for m in archive}
    index = json.loads(members["images/index.json"])
    index["manifests"].append(json.loads(json.dumps(index["manifests"][0]).replace("v1-amd64", "v1-arm64")))
    run.write("bad.tar.gz", content.tgz(members | {"images/index.json": json.dumps(index).encode()}))
    run("build", "-f", "bad.tar.gz", code=3).says("team/app:v1", "labelled arm64, but its config says amd64")
    run("build", "-f", "bad.tar.gz", "--exclude=team/app@arm64").says("for amd64")


def test_an_oci_archive_made_by_skopeo(run, source, target):
    original = content.put_image(source, "team/app:v1", types=content.OCI)
    run.tool("skopeo", "--insecure-policy", "copy", "--all", "--src-tls-verify=false",
             f"docker://{source.host}/team/app:v1", "oci-archive:app.oci:quay.io/team/app:v1")
    run("build", "-f", "app.oci")
    run("push", "--registry", target.url)
    assert content.digest_of(target, "team/app:v1") == original


def test_names_that_kubekeys_push_would_change_are_refused(run, world):
    run.write("c.yaml", cluster("privateRegistry: h.test, namespaceRewrite: {policy: changePrefix, dest: d}"))
    words = "export", world.bundle, "--format=kubekey", "-o", "a.tar.gz"
    run(*words, "-f", "c.yaml", code=7).says("kubesphere/ks-console under another name", "--only files")
    run(*words, "--namespace=ns", "--kubekey=v3.1.6", code=7).says("ns/kubesphere/ks-console under another name")


def test_the_next_commands_follow_the_selection(run, source, files, tmp_path):
    selection = ["--k8s=v1.23.17", "--kubesphere=v3.4.1", "--with=harbor,no-monitoring"]
    run("build", *selection, *upstream.publish(BINARY, selection, source, files.url, tmp_path), "-o", "b.tar")
    run.write("c.yaml", cluster("privateRegistry: h.test, namespaceOverride: ns", version="v1.23.17"))
    assert run("export", "--format=kubekey", "-f", "c.yaml", "-o", "a", "--json").json["next"] == [
        "./kk init registry -f c.yaml -a a", "bundle push b.tar -f c.yaml",
        "./kk create cluster -f c.yaml -a a --with-kubesphere v3.4.1 --skip-push-images"]
    run("check", "-f", "c.yaml", "b.tar", code=7).says("template for KubeSphere v3.4.1 has no namespace_override")
