"""Files as people save them: each of testdata/inputs, and its variants."""

import re

import pytest
from rig import content, servers
from rig.front import Front
from support import INPUTS, cluster, through
from test_resolve import BASE_FILES, BASE_IMAGES, binaries, images

SECRETS = ["fake-", "fake#", "4321"]


@pytest.fixture
def resolve(run):
    def command(name, *args, **options):
        result = run("resolve", "-f", INPUTS / name, *args, "--json", "--verbose", **options)
        said = re.sub("[0-9a-f]{64}", "", result.text.replace(str(run.cwd), ""))
        assert not any(secret in said for secret in SECRETS)
        return result

    return command


def test_cluster_v1alpha1_and_case_8(resolve):
    result = resolve("cluster-v1alpha1.yaml").says("amd64 is assumed", "desk, box1, box2")
    assert {"kubeadm v1.18.6", "docker 20.10.8"} <= binaries(result.json)
    assert {file["arch"] for file in result.json["files"]} == {"amd64"}


def test_cluster_nfs_addon(run, resolve, files):
    resolve("cluster-nfs-addon.yaml").says("/srv/site-conf/nfs-client.yaml is not on this machine")
    for version in "4.0.9", "4.0.11":
        run.write(files.root / f"n-{version}.tgz", content.chart("nfs-client-provisioner", version))
    run.tool("helm", "repo", "index", files.root)
    flags = ["--only=charts", f"--mirror=https://charts.example.test/main={files.url}", "-o", "x.lock"]
    run("lock", "-f", INPUTS / "cluster-nfs-addon.yaml", *flags).says("version 4.0.11 is chosen")
    assert '"url":"https://charts.example.test/main/n-4.0.11.tgz"' in (run / "x.lock").read_text()


def test_cluster_empty_private_registry(run, resolve, target):
    assert "kubesphere/pause:3.5" in images(resolve("cluster-empty-private-registry.yaml").json)
    run("check", "-f", INPUTS / "cluster-empty-private-registry.yaml", "--registry", target.url, code=7).says(
        "ask Docker Hub for kubesphere/pause:3.5", "privateRegistry: harbor.example.test").omits("fake-")


def test_cluster_registry_auths(run, resolve, world, start, tmp_path, pki):
    result = resolve("cluster-registry-auths.yaml").json
    assert (images(result), binaries(result)) == (BASE_IMAGES, BASE_FILES)
    assert "harbor.example.test:8443/kubesphereio/node:v3.27.4" in {image["target"] for image in result["images"]}
    harbor = start(servers.Registry(tmp_path / "h", pki, ("robot$kubesphereio+seed", 'fake#pw: $HOME "x" it\'s')))
    proxy = start(Front())
    proxy.tunnels["harbor.example.test:8443"] = harbor.port
    push = ["push", world.bundle, "-f", INPUTS / "cluster-registry-auths.yaml"]
    run(*push, env={"HTTPS_PROXY": proxy.url}, code=4).says("certsPath", "/etc/docker/certs.d", "unknown issuer")
    run(*push, "--ca-file", pki.ca, env={"HTTPS_PROXY": proxy.url}).omits("fake")
    assert "kubesphereio/pause:3.9" in harbor.tags()


def test_cluster_mixed_arch(run, resolve, world):
    result = resolve("cluster-mixed-arch.yaml").json
    assert images(result) == BASE_IMAGES | {"library/haproxy:2.9.6-alpine"} and len(result["files"]) == 20
    assert all(image["arches"] == ["amd64", "arm64"] for image in result["images"])
    assert all(i["target"] == i["source"].replace("docker.io", "harbor.example.test/ks") for i in result["images"])
    run("build", "--k8s=v1.28.15", *world.flags, "-o", "amd64.tar")
    run("check", "-f", INPUTS / "cluster-mixed-arch.yaml", "amd64.tar", *world.catalog, code=7).says("arm-1, arm-2")


def test_cluster_cidr_overlap(run, resolve, world):
    assert images(resolve("cluster-cidr-overlap.yaml").json) == BASE_IMAGES
    checked = run("check", "-f", INPUTS / "cluster-cidr-overlap.yaml", world.bundle, *world.catalog, "--json", code=7)
    assert [error["message"] for error in checked.json["errors"]] == [
        "10.40.100.0/18 is really 10.40.64.0/18, which contains node1 (10.40.100.25)"]


def test_cluster_forum_paste(resolve):
    resolve("cluster-forum-paste.yaml", code=2).says("cluster-forum-paste.yaml:7", "pasted from a web page")


def test_cluster_curly_quotes(resolve):
    errors = resolve("cluster-curly-quotes.yaml", code=2).json["errors"]
    assert [(error["item"][-3:], "curly" in error["message"]) for error in errors] == [(":36", True), (":40", True)]


def test_manifest(resolve):
    result = resolve("manifest.yaml", "--registry=h.test").says(
        "helm v3.14.3 is taken as written", "v3.18.5", "v3.5.24", "needs pause:3.9, not 3.8",
        "ubuntu 22.04 arm64 has no")
    assert len(result.json["images"]) == 14
    assert "h.test/ks/kubesphere/ks-console:v4.1.2" in {image["target"] for image in result.json["images"]}
    assert binaries(result.json) == BASE_FILES - {"helm v3.18.5", "etcd v3.5.24"} | {
        "helm v3.14.3", "etcd v3.5.13", "docker 24.0.9", "cri-dockerd 0.3.10", "iso centos-7"}


def test_case_4_a_version_with_no_checksum_fails_up_front(run):
    run.write("m.yaml", (INPUTS / "manifest.yaml").read_text().replace("24.0.9", "20.10.99"))
    run("resolve", "-f", "m.yaml", code=2).says("docker 20.10.99", "24.0.9", "--catalog")


def test_image_lists_and_case_16(resolve):
    plain = images(resolve("images-list.txt").json)
    assert len(plain) == 12 and {"library/redis:5.0.14-alpine", "library/haproxy:2.0.25-alpine"} <= plain
    assert images(resolve("images-list-windows.txt").json) == plain


def test_images_list_digests(resolve):
    result = resolve("images-list-digests.txt").says("no tag", "mirror.example.test:5000/team/sub/cron:latest")
    names = sorted(name.split("@")[0].split("/")[-1] for name in images(result.json))
    assert names == ["agent", "alpine:3.14", "cron:latest", "job:1.0", "pause:3.5", "pause:3.9", "web:2.4.1"]


def test_images_list_collision_and_case_15(run, source, target):
    for name in "library/redis:7.2.4", "bitnami/redis:7.2.4", "prom/exporter:v1.0", "other/prom/exporter:v1.0", \
            "calico/node:v3.27.4", "library/node:20-alpine":
        content.put_image(source, name)
    other = f"--mirror=cloud.example.test={source.url}/other"
    run("build", "-f", INPUTS / "images-list-collision.txt", *through(source), other).says("6 images")
    kept = run("push", "--registry", target.url, "--json", code=7)
    assert len(kept.says("mirror.example.test/prom/exporter", "cloud.example.test/prom/exporter").json["errors"]) == 1
    flat = run("push", "--registry", target.url, "--namespace=d", "--json", code=7)
    assert len(flat.says("d/bitnami/redis:7.2.4", "d/library/redis:7.2.4").json["errors"]) == 2
    assert target.is_empty()
    run("build", "--image=prom/exporter:v1.0", "--image=cloud.example.test/prom/exporter:v1.0", *through(source),
        "-o", "same.tar")
    run("push", "same.tar", "--registry", target.url).says("1 new")  # equal digests are no conflict


def test_images_list_typos(resolve):
    errors = resolve("images-list-typos.txt", code=2).json["errors"]
    reasons = ["pasted command", "full-width", "capital", "empty", "variable", "12 hex digits", "curly"]
    assert [error["item"][-1] for error in errors] == list("3456789")
    assert all(reason in error["message"] for reason, error in zip(reasons, errors))


SAVED = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "utf-16 without bom": lambda text: text.encode("utf-16-be"),
    "gbk comments": lambda text: ("# 注释\n" + text).encode("gbk"),
    "trailing spaces": lambda text: text.replace("\n", "  \n").encode(),
    "no final newline": lambda text: text.rstrip().encode(),
}


@pytest.mark.parametrize("name", ["images-list.txt", "cluster-nfs-addon.yaml", "manifest.yaml"])
def test_how_a_file_was_saved_changes_nothing(run, resolve, name):
    clean = resolve(name).json
    for how, save in SAVED.items():
        result = resolve(run.write(name, save((INPUTS / name).read_text()))).json
        for key in "images", "files", "charts":
            assert result[key] == clean[key], how


def test_anchors_merge_keys_and_key_case(run, resolve):
    path = run.write("c.yaml", """apiVersion: kubekey.kubesphere.io/v1alpha2
Kind: Cluster
metadata: {name: x}
SPEC:
  hosts:
  - &host {name: a1, address: 10.0.0.1, arch: arm64}
  - {<<: *host, name: a2}
  rolegroups: {master: &all ["a[1:2]"], worker: *all}
  Kubernetes: {Version: 1.28.15, ContainerManager: containerd, nodelocaldns: yes}
""")
    result = resolve(path).omits("unknown key").json
    assert images(result) == BASE_IMAGES and result["selection"]["arches"] == ["arm64"]


@pytest.mark.parametrize("old, new, code, phrase", [
    ("containerManager", "containerManger", 0, 'c.yaml:8: KubeKey ignores the unknown key "containerManger"; did you'),
    ("v1.28.15", "v1.28", 0, "silently replaces v1.28"),
    ("v1.28.15", "latest", 2, "c.yaml:8: \"latest\" is not a version"),
    ("v1.28.15", "v1.21.4-k3s", 2, "not k3s"),
    ("arch: amd64", "arch: aarch64", 0, "it is read as arm64"),
    ("arch: amd64", "arch: riscv64", 2, "no binaries"),
    ("containerd}", "containerd, nodelocaldns: 'false'}", 0, "KubeKey rejects"),
    ("containerd}", "containerd, version: v1.27.1}", 2, "already set on line 8"),
    ("containerd}", "containerd, Version: v1.27.1}", 2, "in another case"),
    ("worker: [node1]", "worker: [node2]", 2, "node2, which is not under spec.hosts"),
    ("password: ssh-pw", "password: \"fake-pw", 2, "c.yaml:"),
    ("password: ssh-pw", "password: a,fake-tail", 0, "unknown key;"),
    ("registry: {}", "network: {plugin: Calico}", 0, "it is read as calico"),
    ("registry: {}", "network: {plugin: weave}", 0, "deploys no network plugin"),
    ("kind: Cluster", "kind: Clutser", 2, "kind: Cluster"),
])
def test_slips_in_a_cluster(run, resolve, old, new, code, phrase):
    resolve(run.write("c.yaml", cluster().replace(old, new)), code=code).says(phrase)


def test_a_large_cluster_brings_typha_and_a_registry_host_its_installer(run, resolve):
    hosts = "".join(f"  - {{name: w{i}, address: 10.0.1.{i}}}\n" for i in range(1, 51))
    text = cluster("type: harbor").replace("  roleGroups", hosts + "  roleGroups")
    result = resolve(run.write("c.yaml", text.replace("worker: [node1]", "worker: ['w[1:50]'], registry: [w1]"))).json
    assert "calico/typha:v3.27.4" in images(result) and "harbor v2.10.2" in binaries(result)


def test_problems_of_all_files_come_together(run):
    errors = run("resolve", "-f", INPUTS / "images-list-typos.txt", "-f", INPUTS / "cluster-curly-quotes.yaml", "-f",
                 "absent.txt", "--json", code=2).json["errors"]
    assert len(errors) == 7 + 2 + 1


@pytest.mark.parametrize("more, wanted", [
    ("  network: {calico: {enableTypha: true}}", "calico/typha:v3.27.4"),
    ("  kubesphere: {enabled: true, version: v3.4.1}", "kubesphere/ks-installer:v3.4.1"),
])
def test_less_common_switches_of_a_cluster(run, more, wanted):
    assert wanted in images(run("resolve", "-f", run.write("c.yaml", cluster(more=more)), "--json").json)


def test_a_manifest_is_told_of_the_binaries_that_it_lacks(run):
    spec = "kubernetesDistributions: [{version: v1.28.15}], images: ['calico/node:v3.23.2']"
    told = run("resolve", "-f", run.write("m.yaml", f"kind: Manifest\nspec: {{{spec}}}"))
    told.says("wants calicoctl v3.27.4", "wants crictl", "needs node:v3.27.4, not v3.23.2").omits("wants kubeadm")
