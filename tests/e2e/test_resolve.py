"""The catalog: exact lists, the whole matrix, and overlays."""

import csv
import itertools
import json
import os
import subprocess
import time

import pytest
from support import INPUTS, ROOT, SANITIZED


def table(path):
    return list(csv.DictReader((line for line in path.open() if not line.startswith("#")), delimiter="\t"))


def images(result):
    return {image["source"].removeprefix("docker.io/") for image in result["images"]}


def binaries(result):
    return {f"{file['id']} {file['version']}" for file in result["files"]}


def cluster_images(version, pause, coredns, cache, calico):
    kube = {f"kubesphere/kube-{name}:{version}" for name in ("apiserver", "controller-manager", "scheduler", "proxy")}
    network = {f"calico/{name}:{calico}" for name in ("cni", "node", "kube-controllers", "pod2daemon-flexvol")}
    dns = {f"coredns/coredns:{coredns}", f"kubesphere/k8s-dns-node-cache:{cache}"}
    return kube | network | dns | {f"kubesphere/pause:{tag}" for tag in pause.split()}


def kube(version, rest):
    return {f"{name} {version}" for name in ("kubeadm", "kubelet", "kubectl")} | set(rest.split(", "))


OLD_FILES = "helm v3.6.3, kubecni v0.9.1, crictl v1.24.0, etcd v3.4.13, docker 20.10.8"
NEW_FILES = "helm v3.18.5, kubecni v1.2.0, crictl v1.29.0, etcd v3.5.24, calicoctl v3.27.4"
BASE_IMAGES = cluster_images("v1.28.15", "3.9", "1.9.3", "1.22.20", "v3.27.4")
BASE_FILES = kube("v1.28.15", NEW_FILES + ", containerd 1.7.13, runc v1.1.12")
EVERY_KUBESPHERE_3 = """csiplugin/snapshot-controller:v4.0.0 mirrorgooglecontainers/defaultbackend-amd64:1.4
    kubesphere/netshoot:v1.0 library/alpine:3.14 openebs/provisioner-localpv:3.3.0 openebs/linux-utils:3.3.0
    kubesphere/notification-manager-operator:v1.4.0 kubesphere/notification-manager:v1.4.0
    kubesphere/notification-tenant-sidecar:v3.2.0 kubesphere/kube-rbac-proxy:v0.8.0"""
KUBESPHERE_320 = """kubesphere/ks-installer:v3.2.0 kubesphere/ks-apiserver:v3.2.0 kubesphere/ks-console:v3.2.0
    kubesphere/ks-controller-manager:v3.2.0 kubesphere/kubectl:v1.0.0 kubesphere/kubectl:v1.20.0
    kubesphere/nginx-ingress-controller:v0.48.1
    kubesphere/kube-state-metrics:v1.9.7 kubesphere/prometheus-config-reloader:v0.43.2
    kubesphere/prometheus-operator:v0.43.2 prom/alertmanager:v0.21.0 prom/node-exporter:v0.18.1
    prom/prometheus:v2.26.0"""
KUBESPHERE_331 = """kubesphere/ks-installer:v3.3.1 kubesphere/ks-apiserver:v3.3.1 kubesphere/ks-console:v3.3.1
    kubesphere/ks-controller-manager:v3.3.1 kubesphere/kubectl:v1.22.0 kubesphere/nginx-ingress-controller:v1.1.0
    kubesphere/kube-state-metrics:v2.5.0 kubesphere/prometheus-config-reloader:v0.55.1
    kubesphere/prometheus-operator:v0.55.1 prom/alertmanager:v0.23.0 prom/node-exporter:v1.3.1 prom/prometheus:v2.34.0
    kubesphere/kube-rbac-proxy:v0.11.0 library/redis:5.0.14-alpine kubesphere/metrics-server:v0.4.2
    library/haproxy:2.9.6-alpine"""
KUBESPHERE_412 = """kubesphere/ks-apiserver:v4.1.2 kubesphere/ks-console:v4.1.2 kubesphere/ks-controller-manager:v4.1.2
    kubesphere/kubectl:v1.27.16 kubesphere/ks-extensions-museum:v1.1.2 kubesphere/ks-extensions-museum:latest"""


@pytest.fixture
def resolve(run):
    return lambda *args, **options: run("resolve", *args, "--json", **options).json


@pytest.mark.parametrize("args, release, wanted_images, wanted_files, charts", [
    (["--k8s=v1.17.9"], "v2.2.3", cluster_images("v1.17.9", "3.2 3.1", "1.6.9", "1.15.12", "v3.23.2"),
     kube("v1.17.9", OLD_FILES), []),
    (["--k8s=v1.18.3"], "v2.2.3", cluster_images("v1.18.3", "3.2", "1.6.9", "1.15.12", "v3.23.2"),
     kube("v1.18.3", OLD_FILES), []),
    (["--k8s=1.18.6"], "v2.2.3", cluster_images("v1.18.6", "3.2", "1.6.9", "1.15.12", "v3.23.2"),
     kube("v1.18.6", OLD_FILES), []),
    (["--k8s=v1.20.4", "--kubesphere=v3.2.0"], "v3.1.12",
     cluster_images("v1.20.4", "3.2", "1.6.9", "1.22.20", "v3.27.4") | {*EVERY_KUBESPHERE_3.split()}
     | {*KUBESPHERE_320.split()}, kube("v1.20.4", NEW_FILES + ", docker 24.0.9"), []),
    (["-f", INPUTS / "cluster-nfs-addon.yaml"], "v3.1.12",
     cluster_images("v1.22.12", "3.5", "1.8.0", "1.22.20", "v3.27.4") | {*EVERY_KUBESPHERE_3.split()}
     | {*KUBESPHERE_331.split()}, kube("v1.22.12", NEW_FILES + ", docker 24.0.9"), ["nfs-client-provisioner"]),
    (["--k8s=v1.28.15", "--kubesphere=v4.1.2"], "v3.1.12", BASE_IMAGES | {*KUBESPHERE_412.split()}, BASE_FILES,
     ["ks-core"]),
])
def test_the_full_list(resolve, args, release, wanted_images, wanted_files, charts):
    result = resolve(*args)
    assert result["selection"]["kubekey"] == release
    assert (images(result), binaries(result)) == (wanted_images, wanted_files)
    assert [chart["name"] for chart in result["charts"]] == charts
    assert all(item["reason"] for kind in ("images", "files", "charts") for item in result[kind])


CHECKSUMS = {(r["component"], r["version"], r["arch"]): r for r in table(ROOT / "manifests/checksums.tsv")}
RELEASES = [row["kk"] for row in table(ROOT / "manifests/releases.tsv")]


def numbers(version):
    return [int(part) for part in version[1:].split(".")]


def listed(release, *key):
    row = CHECKSUMS.get(key)
    return bool(row) and numbers(row["kk_first"]) <= numbers(release) <= numbers(row["kk_last"])


@pytest.mark.parametrize("release", RELEASES)
def test_the_whole_matrix_resolves_with_checksums_or_is_refused_by_name(resolve, release):
    versions = sorted({version for name, version, _ in CHECKSUMS if name == "kubeadm"})
    for arch, runtime in itertools.product(["amd64", "arm64"], ["docker", "containerd"]):
        flags = [f"--kubekey={release}", f"--arch={arch}", f"--runtime={runtime}"]
        good = [v for v in versions if all(listed(release, n, v, arch) for n in ("kubeadm", "kubelet", "kubectl"))]
        result = resolve(*flags, "--k8s", ",".join(good))
        assert {f"kubesphere/kube-apiserver:{version}" for version in good} <= images(result)
        assert {f"kubelet {version}" for version in good} <= binaries(result)
        for file in result["files"]:
            assert listed(release, file["id"], file["version"], arch) and file["url"].startswith("https://")
            assert file["sha256"] == CHECKSUMS[file["id"], file["version"], arch]["sha256"]
        known = {v for v in versions if any(listed(release, "kubeadm", v, a) for a in ("amd64", "arm64"))}
        for refused, code in (set(versions) - known, 2), (known - set(good), 3):
            if refused:
                errors = resolve(*flags, "--k8s", ",".join(refused), code=code)["errors"]
                assert all(any(version in error["message"] for error in errors) for version in refused)


@pytest.mark.parametrize("release", RELEASES)
def test_every_plugin_and_feature_resolves_or_is_refused_by_name(resolve, release):
    features = "haproxy kube-vip etcd-kubeadm typha multus local-storage kata nfd registry harbor kk".split()
    plugins = "flannel cilium kubeovn hybridnet".split()
    base = ["--k8s=v1.20.4", f"--kubekey={release}", "--runtime=containerd"]
    plain = resolve(*base)
    for name in features + plugins:
        result = resolve(*base, "--with" if name in features else "--cni", name, code=(0, 2))
        if result["ok"]:
            assert images(result) | binaries(result) != images(plain) | binaries(plain)
            assert all(file["sha256"] or file["id"] == "kk" for file in result["files"])
        else:
            assert numbers(release) < [3, 1] and name in json.dumps(result["errors"])


@pytest.mark.parametrize("flags, more_images, more_files", [
    ("--cni=flannel", "flannel/flannel:v0.21.3 flannel/flannel-cni-plugin:v1.1.2", ""),
    ("--cni=cilium", "cilium/cilium:v1.15.3 cilium/operator-generic:v1.15.3", ""),
    ("--cni=kube-ovn --with=dpdk", "kubeovn/kube-ovn:v1.10.10 kubeovn/kube-ovn-dpdk:19.11-v1.10.10", ""),
    ("--cni=hybridnet --with=multus", "hybridnetdev/hybridnet:v0.8.6 kubesphere/multus-cni:v3.8", ""),
    ("--with=kube-vip,typha,etcd-kubeadm", "plndr/kube-vip:v0.7.2 calico/typha:v3.27.4 kubesphere/etcd:v3.5.24", ""),
    ("--with=kata,nfd", "kubesphere/kata-deploy:stable kubesphere/node-feature-discovery:v0.10.0", ""),
    ("--runtime=docker", "", "docker 24.0.9,cri-dockerd 0.3.10"),
    ("--with=harbor,registry,kk", "", "harbor v2.10.2,compose v2.26.1,docker 24.0.9,registry 2,kk v3.1.12"),
])
def test_what_each_option_adds(resolve, flags, more_images, more_files):
    result = resolve("--k8s=v1.28.15", *flags.split())
    assert images(result) - BASE_IMAGES == set(more_images.split())
    assert binaries(result) - BASE_FILES == set(filter(None, more_files.split(",")))


def test_kubeadms_own_pause_is_carried_for_every_recorded_version(resolve):
    known = {version for name, version, _ in CHECKSUMS if name == "kubeadm"}
    rows = [row for row in table(ROOT / "testdata/kubeadm-images.tsv") if row["k8s_to"] in known]
    assert len(rows) > 20
    for row in rows:
        assert f"kubesphere/pause:{row['pause']}" in images(resolve("--k8s", row["k8s_to"]))


def test_every_kubesphere_component_resolves(resolve):
    rows = table(ROOT / "manifests/kubesphere-images.tsv")
    for version, own in itertools.groupby(rows, lambda row: row["kubesphere"]):
        own = list(own)
        result = resolve("--kubesphere", version, "--with", ",".join(row["component"] for row in own))
        assert {image["source"] for image in result["images"]} == {row["image"] for row in own}


def test_each_consumer_gets_the_name_that_it_pulls(resolve):
    def targets(*args):
        found = resolve(*args, "--registry=harbor.local", "--namespace=ns")["images"]
        return {image["target"].removeprefix("harbor.local/") for image in found}

    assert "ns/redis:5.0.14-alpine" in targets("--kubesphere=v3.3.1", "--with=redis")
    assert "library/redis:5.0.12-alpine" in targets("--kubesphere=v3.2.0", "--with=redis")
    assert {"ns/kubesphere/ks-console:v4.1.2", "ns/jenkins/inbound-agent:4.10-2"} <= targets(
        "--kubesphere=v4.1.2", "--with=devops")


def test_amd64_only_things(run, resolve):
    mixed = resolve("--k8s=v1.22.12", "--kubesphere=v3.3.1", "--arch=amd64,arm64", "--with=harbor")
    backends = {i["source"].split("-")[-1]: i["arches"] for i in mixed["images"] if "defaultbackend" in i["source"]}
    assert backends == {"amd64:1.4": ["amd64"], "arm64:1.4": ["arm64"]}
    assert [file["arch"] for file in mixed["files"] if file["id"] == "harbor"] == ["amd64"]
    run("resolve", "--kubesphere=v3.2.0", "--arch=arm64", code=3).says("ks-installer v3.2.0 exists for amd64 only")
    run("resolve", "--k8s=v1.28.15", "--arch=arm64", "--with=harbor", code=3).says("harbor is published for amd64")
    run("resolve", "--k8s=v1.18.3", "--arch=arm64", code=3).says("no arm64 checksum is known for kubeadm v1.18.3")


def test_defaults_warnings_and_unknown_versions(run):
    run("resolve", "--k8s=v1.28").says("means v1.28.15", "amd64 (default", "calico (default", "left out", "haproxy")
    run("resolve", "--k8s=v1.28.15", "--kubesphere=v3.3.1").says("outside the range")
    run("resolve", "--kubesphere=v4.1.3").says("no extension images")
    run("resolve", "--k8s=v1.29.13", code=2).says("not in the catalog", "v1.29.12", "v1.29.14", "--catalog")
    run("resolve", "--k8s=v1.28.15", "--kubekey=v3.1.6", code=2).says("v3.1.7")
    run("resolve", "--kubesphere=v3.4.0", code=2).says("v3.4.1")
    run("resolve", "--k8s=v1.28.15", "--with=haprox", code=2).says("did you mean haproxy?")
    run("resolve", "--k8s=v1.28.15", "--cni=flannel", "--with=typha", code=2).says("needs calico")
    run("versions").says("v1.17", "v1.33", "v3.1.12", "v4.1.3")


def test_several_versions_for_an_upgrade(resolve):
    result = resolve("--k8s=v1.23.17", "--k8s=v1.24.17", "--runtime=containerd")
    assert {"kubesphere/pause:3.6", "kubesphere/pause:3.7"} <= images(result)
    assert [file["version"] for file in result["files"] if file["id"] in ("kubeadm", "etcd")] == [
        "v3.5.24", "v1.23.17", "v1.24.17"]


def test_a_new_patch_release_or_installer_is_only_data(run, resolve):
    rows = "".join(f"{name} v1.28.99 amd64 {'a' * 64}\n" for name in ("kubeadm", "kubelet", "kubectl"))
    run.write("more/new.tsv", "component version arch sha256\n" + rows)
    assert "kubesphere/kube-proxy:v1.28.99" in images(resolve("--k8s=v1.28", "--catalog=more"))
    run.write("more/release.tsv", "kk etcd\nv4.0.6 v3.5.15\n")
    run.write("more/v4.yaml", """format: 1
when: {kubekey: "4"}
variables:
  - {name: known_cni, value: calico}
  - {name: default_cni, value: calico}
  - {name: known_runtime, value: containerd}
  - {name: default_runtime, value: containerd}
images:
  - {id: etcd, image: "registry.k8s.io/etcd:{etcd}", reason: etcd}
""")
    assert images(resolve("--k8s=v1.28.99", "--kubekey=v4.0.6", "--catalog=more")) == {"registry.k8s.io/etcd:v3.5.15"}
    run.write("more/new.tsv", "component version arch sha256\nkubeadm v1.28.99 amd64 abc\n")
    run("resolve", "--k8s=v1.28", "--catalog=more", code=2).says("new.tsv:2", "hex digits")


def test_the_checksum_script_reads_both_of_kubekeys_forms(run):
    def release(tag, path, text):
        run.write(path, text)
        for command in "init -q", "add .", "-c user.name=t -c user.email=t@example.test commit -qm x", f"tag {tag}":
            run.tool("git", *command.split())

    release("v1.0.0", "pkg/files/file.go", f'kubeadm: {{\n amd64: {{\n "v1.18.6": "{"a" * 64}",\n }},\n}},\n')
    listing = {"kubeadm": {"amd64": {"v1.18.6": "a" * 64}, "arm64": {"v1.19.0": "b" * 64}}}
    release("v3.0.0", "version/components.json", json.dumps(listing))
    subprocess.run(["/usr/bin/python3", ROOT / "scripts/update-checksums", run.cwd, "-o", run.home / "t"], check=True)
    assert [list(row.values()) for row in table(run.home / "t")] == [
        ["kubeadm", "v1.18.6", "amd64", "a" * 64, "v1.0.0", "v3.0.0"],
        ["kubeadm", "v1.19.0", "arm64", "b" * 64, "v3.0.0", "v3.0.0"]]


def test_resolve_takes_under_50_ms_of_processor_time(run):
    def once():
        process = run.spawn("resolve", "--k8s=v1.22.12", "--kubesphere=v3.4.1", "--arch=amd64,arm64", "--with=devops")
        _, status, usage = os.wait4(process.pid, 0)
        assert status == 0
        time.sleep(0.05)
        return usage.ru_utime + usage.ru_stime

    assert min(once() for _ in range(7)) < (2 if SANITIZED else 0.05)


@pytest.mark.parametrize("args, wanted", [
    (["--kubesphere=v3.2.1", "--with=ha"], "library/haproxy:2.0.25-alpine"),
    (["--kubesphere=v3.3.1"], "kubesphere/kubectl:v1.22.0"),
    (["--kubesphere=v3.4.1", "--with=logging"], "library/busybox:latest"),
])
def test_images_that_ks_installer_pulls_and_its_own_list_lacks(resolve, args, wanted):
    assert wanted in images(resolve("--k8s=v1.21.5", *args))


def test_an_upgrade_is_told_of_the_steps_between(run):
    run("resolve", "--k8s=v1.22.12,v1.24.17").says("add --k8s v1.23.17", "name it with --runtime")
    run("resolve", "--k8s=v1.22.12,v1.23.17,v1.24.17", "--runtime=docker").omits("warning")


def test_a_release_that_has_no_namespace_override_says_so(run):
    run("resolve", "--k8s=v1.20.4", "--kubekey=v1.2.2", "--registry=h.test", "--namespace=ns").says("has no namespaceO")


def test_an_overlay_as_a_spreadsheet_saves_it(run):
    rows = [("Component", "Version", "Arch", "SHA256")]
    rows += [(name, "v1.33.99", "amd64", "Upstream") for name in ("kubeadm", "kubelet", "kubectl")]
    run.write("mine/NEW.TSV", "".join("\t".join(f'"{cell}"' for cell in row) + "\r\n" for row in rows).encode("utf-16"))
    run("resolve", "--k8s=v1.33.99", "--catalog=mine").says("kube-apiserver:v1.33.99")
    run.write("mine/more.yaml", "")
    run("resolve", "--k8s=v1.33.99", "--catalog=mine", code=2).says("more.yaml", "it is empty")
    run.write("mine/more.yaml", "```yaml\nformat: 1\n```\n")
    run("resolve", "--k8s=v1.33.99", "--catalog=mine", code=2).says("remove the ``` lines")
