"""`config`: settings that parse, and that name what was pushed."""

import json
import tomllib

import pytest
import yaml
from rig import content
from support import cluster, containerd, lock_of

FLAT = ["--registry=harbor.local", "--namespace=kubesphereio"]


@pytest.fixture
def config(run):
    def command(*args, **options):
        result = run("config", *args, "--json", **options)
        parsers = {"yaml": yaml.safe_load, "json": json.loads, "toml": tomllib.loads, "conf": tomllib.loads}
        result.files = {f["path"]: parsers[f["path"].split(".")[-1]](f["text"]) for f in result.json["files"]}
        result.only = next(iter(result.files.values()))
        return result

    return command


def test_the_kubekey_block_makes_check_pass(run, config, world, target):
    where = ["--registry", target.url + "/site", "--namespace=kubesphereio"]
    run("push", world.bundle, *where)
    block = yaml.safe_load(run("config", "kubekey", *where).out)["spec"]["registry"]
    run.write("c.yaml", cluster(json.dumps(block)[1:-1]))
    run("check", "-f", "c.yaml", "--kubesphere=v4.1.2").says("No gaps").omits("warning: c.yaml")


def test_case_13_the_sandbox_image(config):
    result = config("containerd", *FLAT, "--k8s=v1.31.2").says("a mirror cannot rename images")
    old, new = (result.files[f"containerd/config-{major}.x.toml"]["plugins"] for major in (1, 2))
    assert old["io.containerd.grpc.v1.cri"]["sandbox_image"] == "harbor.local/kubesphereio/pause:3.9"
    assert new["io.containerd.cri.v1.images"]["pinned_images"]["sandbox"] == "harbor.local/kubesphereio/pause:3.9"
    assert "containerd/certs.d/docker.io/hosts.toml" not in result.files


def test_case_14_kubesphere_carries_the_same_override(run, config):
    assert "harbor.local/kubesphereio/redis:5.0.14-alpine" in run("resolve", "--image=redis:5.0.14-alpine", *FLAT).out
    assert config("ks-installer", *FLAT).only["spec"] == {
        "local_registry": "harbor.local", "namespace_override": "kubesphereio", "zone": ""}
    assert config("ks-core", *FLAT, "--kubesphere=v4.1.2").only == {
        "global": {"imageRegistry": "harbor.local/kubesphereio"},
        "extension": {"imageRegistry": "harbor.local/kubesphereio"},
        "ksExtensionRepository": {"image": {"tag": "v1.1.2"}}}


def test_crio_maps_every_image_to_its_pushed_name(run, config, world):
    entries = config("crio", world.bundle, *FLAT).only["registry"]
    for image in run("resolve", "-f", world.bundle, *FLAT, "--json").json["images"]:
        fitting = [entry for entry in entries if image["source"].startswith(entry["prefix"] + ":")]
        best = max(fitting, key=lambda entry: len(entry["prefix"]))
        assert image["source"].replace(best["prefix"], best["location"]) == image["target"]


def test_docker_says_what_it_cannot_express(config):
    assert config("docker", "--registry=http://h.test:5000").only == {
        "registry-mirrors": ["http://h.test:5000"], "insecure-registries": ["h.test:5000"]}
    assert config("docker", "--registry=h.test/project").says("cannot mirror").only == {}


def test_kubeadm(config):
    settings = config("kubeadm", "--registry=h.test", "--k8s=v1.28.15", "--with=etcd-kubeadm").only
    assert (settings["imageRepository"], settings["dns"], settings["etcd"]["local"]["imageTag"]) == (
        "h.test/kubesphere", {"imageRepository": "h.test/coredns", "imageTag": "1.9.3"}, "v3.5.24")


def test_values_are_quoted_and_no_password_is_printed(run, config):
    user = "robot$a+b\"#'\\{{host}}"
    run.write("c.yaml", cluster("privateRegistry: h.test, auths: {h.test: {username: x, password: hunter2}}"))
    result = config("kubekey", "-f", "c.yaml", "--username", user, "--namespace=1.10", "--ca-file=ca").omits("hunter2")
    registry = result.only["spec"]["registry"]
    assert registry["namespaceOverride"] == "1.10"
    assert registry["auths"]["h.test"] == {"username": user, "password": "", "certsPath": "/etc/docker/certs.d/h.test"}


def test_addons_get_local_paths(run, config, files):
    run.write(files.root / "nfs-1.0.0.tgz", content.chart("nfs", "1.0.0"))
    run.tool("helm", "repo", "index", files.root)
    addon = f"{{name: store, sources: {{chart: {{name: nfs, repo: '{files.url}'}}}}}}"
    run.write("c.yaml", cluster(more=f"  addons: [{addon}]"))
    run("build", "-f", "c.yaml", "--only=charts", "-o", "b.tar")
    run("export", "--format=files", "-o", "kubekey")
    (addon,) = config("kubekey", "b.tar", *FLAT).only["spec"]["addons"]
    assert addon["name"] == "store" and (run / "{path}/{name}".format(**addon["sources"]["chart"])).is_file()


@pytest.mark.parametrize("path", ["", "/site"])
def test_containerd_pulls_by_the_original_name_with_only_our_hosts_file(run, world, target, path):
    run("push", world.bundle, "--registry", target.url + path)
    run("config", "containerd", world.bundle, "--registry", target.url + path, "-o", "etc")
    pause = lock_of(world.bundle)["images"][-1]
    with containerd(run) as ctr:
        ctr("images", "pull", "--snapshotter=native", "--hosts-dir=etc/containerd/certs.d", pause["source"])
        ctr("images", "ls").says("docker.io/kubesphere/pause:3.9", pause["digest"])


def test_ks_installer_gets_no_empty_override(config):
    assert "namespace_override" not in config("ks-installer", "--registry=harbor.local").only["spec"]
