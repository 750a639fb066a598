"""From a Kubernetes version to a seeded registry, and other programs reading what we wrote."""

import json
import os
import pty
import re
import shutil
import subprocess
import tarfile

import pytest
from rig import content, servers
from rig.front import Front
from rig.harbor import ADMIN
from support import MAIN, MIB, containerd, lock_of, login, member, through

pytestmark = pytest.mark.transfer


def expected_name(source):
    """KubeKey's images are flattened; ks-core's can only take a prefix."""
    name = source.removeprefix("docker.io/")
    return "kubesphereio/" + (name if re.search("/ks-|/kubectl", name) else name.split("/")[-1])


@pytest.mark.parametrize("kind", ["plain", "tls and login", "harbor"])
def test_every_image_arrives_with_its_source_digest(run, world, start, tmp_path, pki, kind, request):
    flags, env = [], {}
    if kind == "tls and login":
        stored = registry = start(servers.Registry(tmp_path / "tls", pki, ("seed", "pass:word")))
        flags, env = ["--ca-file", pki.ca], login("seed", "pass:word")
    else:
        stored = registry = request.getfixturevalue("target")
    if kind == "harbor":
        registry, env = request.getfixturevalue("stand_in"), login(*ADMIN)
    pushed = run("push", world.bundle, "--registry", registry.url, "--namespace", "kubesphereio", *flags, env=env)
    pushed.says("20 files stay in the bundle", "Next:")
    sources = [image["source"] for image in lock_of(world.bundle)["images"]]
    assert len(sources) == 17
    assert stored.tags() == {*map(expected_name, sources), "kubesphereio/ks-core:1.1.3"}
    for source in sources:
        name = source.removeprefix("docker.io/")
        assert content.digest_of(registry, expected_name(source)) == content.digest_of(world.source, name)
        pulled = content.pull(registry, *expected_name(source).split(":"))
        assert pulled == content.pull(world.source, *name.split(":")) and set(pulled) == {"amd64", "arm64"}


def test_the_bundle_is_named_after_the_selection_and_says_what_comes_next(world):
    assert world.bundle.name == "bundle-v1.28.15-ks-v4.1.2-amd64-arm64.tar"
    world.built.says("17 images, 20 files, 1 chart", f"bundle push {world.bundle.name} --registry")


def test_the_file_is_a_tar_and_an_oci_layout(world):
    with tarfile.open(world.bundle) as archive:
        members = archive.getmembers()
        assert [m.name for m in members[:3]] == ["oci-layout", "index.json", "bundle.lock.json"]
        assert {(m.mtime, m.uid, m.gid, m.mode) for m in members} == {(0, 0, 0, 0o644)}
        assert len({m.name for m in members}) == len(members)
        for blob in members[3:]:
            assert blob.name == "blobs/sha256/" + content.sha256(archive.extractfile(blob).read())
    index = json.loads(member(world.bundle, "index.json"))
    assert content.sha256(member(world.bundle, "bundle.lock.json")) in index["annotations"]["bundle.lock.digest"]
    assert len(index["manifests"]) == 17
    assert b"127.0.0.1" not in world.bundle.read_bytes()


def test_case_26_one_lock_gives_the_same_bytes_through_any_mirror(run, world, start):
    other = start(Front(world.source))
    run("lock", *MAIN, *world.flags, "-o", "site.lock").says("bundle build -f site.lock")
    run("build", "-f", "site.lock", *world.flags, "--jobs", 1, "-o", "a/x.tar")
    run("build", "-f", "site.lock", *world.flags, *through(other), "--jobs", 32, "-o", "b/x.tar", env={"TZ": "UTC-9"})
    assert (run / "a/x.tar").read_bytes() == (run / "b/x.tar").read_bytes() == world.bundle.read_bytes()
    assert other.seen("GET", "/blobs/") and not other.seen("GET", "/manifests/")


def test_each_blob_is_fetched_once_over_kept_connections(build, source, front):
    names = [f"team/app{i}:v1" for i in range(12)]
    for name in names:
        content.put_image(source, name)
    build(*names, "--jobs", 3)
    fetched = [asked.path.split("/")[-1] for asked in front.seen("GET", "/blobs/")]
    assert len(fetched) == len(set(fetched)) == 12 * 2 + 1
    assert front.connections <= 3


def test_shared_layers_are_mounted_and_a_repeated_push_writes_nothing(run, world, gate):
    first = run("push", world.bundle, "--registry", gate.url, "--json").json
    uploads = [asked.query("digest")[0] for asked in gate.seen("PUT", "/blobs/")]
    assert len(uploads) == len(set(uploads)) == first["blobsUploaded"]
    assert first["blobsMounted"] == 2 * 15  # the base layer of two architectures, in 16 repositories
    gate.log.clear()
    again = run("push", world.bundle, "--registry", gate.url, "--json").json
    assert gate.writes() == [] and {one["state"] for one in again["targets"]} == {"unchanged"}


def test_a_disk_just_larger_than_the_bundle_is_enough(run, build, source, files):
    content.put_image(source, "big/app:v1", ["amd64"], size=6 * MIB)
    (files.root / "os.iso").write_bytes(content.noise(1, 6 * MIB))  # no checksum, so it is fetched while locking
    disk = run.on_disk("size=13m", "ls; exit $code")
    result = build("big/app:v1", f"--file={files.url}/os.iso", "--quiet", wrap=disk)
    assert result.out.split() == ["b.tar"]


def test_too_little_disk_is_refused_before_downloading(run, build, source, front):
    content.put_image(source, "big/app:v1", ["amd64"], size=3 * MIB)
    build("big/app:v1", code=8, wrap=run.on_disk("size=2m", "ls; exit $code")).says("not enough disk space")
    assert sum(asked.sent for asked in front.log) < 10_000


def test_case_22_push_needs_no_writable_disk_at_all(run, world, target):
    frozen = [servers.tool("unshare"), "--map-root-user", "--mount", "/bin/sh", "-c"]
    remount = "".join(f"mount --bind {d} {d} && mount -o remount,bind,ro {d} && " for d in ("/var/tmp", "/tmp"))
    script = f'PATH={os.environ["PATH"]}; {remount} cd /tmp && ! touch x 2>/dev/null && "$@"'
    run("push", world.bundle, "--registry", target.url, wrap=[*frozen, script, "sh"])
    assert len(target.tags()) == 18


def test_an_image_made_by_umoci_still_runs_after_the_trip(run, build, source, target):
    run.tool("umoci", "init", "--layout", "made")
    run.tool("umoci", "new", "--image", "made:1")
    run.tool("umoci", "insert", "--rootless", "--image", "made:1", shutil.which("busybox"), "/bin/busybox")
    run.tool("umoci", "config", "--image", "made:1", "--config.entrypoint", "/bin/busybox")
    copy = ["skopeo", "--insecure-policy", "copy", "--src-tls-verify=false", "--dest-tls-verify=false"]
    run.tool(*copy, "oci:made:1", f"docker://{source.host}/library/busybox:1")
    build("busybox:1", "--arch", {"x86_64": "amd64", "aarch64": "arm64"}[os.uname().machine])
    run("verify", "--deep").says("right in 1 of 1")
    run("push", "--registry", target.url, "--namespace", "site")
    run.tool(*copy, f"docker://{target.host}/site/busybox:1", "oci:back:1")
    run.tool("umoci", "unpack", "--rootless", "--image", "back:1", "unpacked")
    assert subprocess.check_output([run / "unpacked/rootfs/bin/busybox", "echo", "it runs"]) == b"it runs\n"


def test_a_chart_made_by_helm_comes_back_with_helm(run, files, target):
    run.tool("helm", "create", "web")
    run.tool("helm", "package", "web", "--version", "1.2.3+site", "-d", files.root)
    run("build", "--chart", f"{files.url}/web-1.2.3+site.tgz", "--only", "charts")
    run("push", "--registry", target.url)
    run.tool("helm", "pull", f"oci://{target.host}/charts/web", "--version", "1.2.3+site", "--plain-http")
    assert (run / "web-1.2.3+site.tgz").read_bytes() == (files.root / "web-1.2.3+site.tgz").read_bytes()


def test_skopeo_reads_every_image_straight_from_the_file(run, world):
    for number, image in enumerate(lock_of(world.bundle)["images"][:4]):  # Docker and OCI media types
        origin = f"oci-archive:{world.bundle}:{image['source']}"
        run.tool("skopeo", "--insecure-policy", "copy", "--all", "--preserve-digests", origin, f"dir:out{number}")
        assert "sha256:" + content.sha256((run / f"out{number}/manifest.json").read_bytes()) == image["digest"]


def test_containerd_imports_the_file(run, world):
    with containerd(run) as ctr:
        ctr("images", "import", "--all-platforms", "--snapshotter", "native", world.bundle)
        listed = {(row.split()[0], row.split()[2]) for row in ctr("images", "ls").out.splitlines()[1:]}
    assert listed == {(image["source"], image["digest"]) for image in lock_of(world.bundle)["images"]}


def test_a_terminal_gets_a_bar_with_rate_and_time_left(run, source, front):
    content.put_image(source, "big/app:v1", ["amd64"], size=MIB)
    ours, theirs = pty.openpty()
    process = run.spawn("build", "--image=big/app:v1", "--limit-rate=700K", *through(front), stderr=theirs)
    assert process.wait(60) == 0
    shown = os.read(ours, 65536).decode()
    assert re.search(r"\rdownloading \[#+-+\] [\d.]+ kB/1\.\d MB  [\d.]+ [kM]B/s  \ds left", shown)
    assert max(len(line) for line in shown.replace("\x1b[K", "").splitlines()) < 80


def test_inspect_shows_contents_and_origin(run, world):
    run("inspect", world.bundle).says("v1.28.15", "v3.1.12", "docker.io/kubesphere/pause:3.9", "amd64,arm64", "ks-core")
    shown = run("inspect", world.bundle, "--json").json
    assert shown["size"] == world.bundle.stat().st_size
    assert (len(shown["images"]), len(shown["files"]), len(shown["charts"])) == (17, 20, 1)


def test_without_a_file_the_one_bundle_here_is_used(run, world):
    run("verify", code=2).says("no bundle")
    shutil.copy(world.bundle, run / "a.tar")
    run.write("other.tar", content.tar({"x": b"y"}))
    run("verify").says("a.tar is whole")
    shutil.copy(world.bundle, run / "b.tar")
    run("verify", code=2).says("several", "a.tar, b.tar")
