"""`check`: the config's traps, and gaps in a bundle or a registry."""

import pytest
from rig import content
from support import cluster, through

PRIVATE = "privateRegistry: harbor.example.test"
KUBESPHERE = "---\nkind: ClusterConfiguration\nmetadata: {labels: {version: v3.4.1}}\nspec: {%s}\n"


@pytest.fixture
def check(run, world):
    def command(config, *args, **options):
        run.write("c.yaml", config)
        return run("check", "-f", "c.yaml", *args, *world.catalog, **options).omits("ssh-pw")

    return command


def gaps(result):
    return {error["item"]: error["message"] + " | " + error["hint"] for error in result.json["errors"]}


def test_a_whole_bundle_passes_offline_and_says_what_was_not_checked(check, world):
    check(cluster(PRIVATE, arch="arm64"), world.bundle).says("No gaps", "17 images", "not checked: the registry")


def test_case_1_a_bundle_without_runc_fails(run, check, world):
    run("build", "-f", world.bundle, "--exclude=runc@arm64", "-o", "less.tar")
    check(cluster(PRIVATE), "less.tar").says("leaves out runc v1.1.12 arm64")
    found = gaps(check(cluster(PRIVATE, arch="arm64"), "less.tar", "--json", code=7))
    assert list(found) == ["runc v1.1.12 arm64"] and "--exclude runc@arm64" in found["runc v1.1.12 arm64"]


def test_case_2_one_run_names_every_wrong_tag(check, world):
    found = gaps(check(cluster(PRIVATE, "v1.21.5"), world.bundle, "--only=images", "--json", code=7))
    kube = {f"kubesphere/kube-{name}:v1.21.5" for name in ("apiserver", "controller-manager", "scheduler", "proxy")}
    assert set(found) == {"docker.io/" + name for name in kube | {"kubesphere/pause:3.4.1", "coredns/coredns:1.8.0"}}
    assert "it has kubesphere/pause:3.9" in found["docker.io/kubesphere/pause:3.4.1"]


def test_a_binary_that_kubekey_would_delete_is_a_gap(run, world):
    run.write("c.yaml", cluster(PRIVATE))
    run("check", "-f", "c.yaml", world.bundle, code=7).says("kubeadm does not have the checksum that KubeKey expects")


def test_case_13_the_registry_has_it_under_another_name(run, check, world, gate, target):
    run("push", world.bundle, "--registry", gate.url, "--namespace=kubesphereio")
    gate.log.clear()
    here = f"privateRegistry: '{gate.host}', auths: {{'{gate.host}': {{plainHTTP: true}}}}"
    check(cluster(here + ", namespaceOverride: kubesphereio")).says("No gaps", "insecureRegistries")
    found = gaps(check(cluster(here), "--json", code=7))
    assert len(found) == 11 and "has it as kubesphereio/pause:3.9" in found[f"{gate.host}/kubesphere/pause:3.9"]
    check(cluster(here), world.bundle, "--namespace=kubesphereio", code=7).says(
        f"would pull {gate.host}/kubesphere/pause:3.9", f"pushed as {gate.host}/kubesphereio/pause:3.9")
    assert gate.writes() == []
    content.put_image(target, "kubesphereio/pause:3.9", ["amd64"], index=False)
    check(cluster(here + ", namespaceOverride: kubesphereio", arch="arm64"), code=7).says("arm64, needed by node1")


@pytest.mark.parametrize("registry, more, flags, phrase", [
    ("namespaceOverride: ns", "", [], "redirect nothing"),
    ("auths: {h.test: {username: u, password: ssh-pw}}", "", [], "privateRegistry: h.test"),
    ("privateRegistry: 'https://h.test'", "", [], "a scheme or a final / is invalid"),
    (PRIVATE + ", namespaceOverride: ns", KUBESPHERE % "local_registry: ''", [], "no namespace_override line"),
    (PRIVATE + ", namespaceOverride: ns", "", ["--kubesphere=v3.4.1"], "template for KubeSphere v3.4.1 has no"),
    (PRIVATE, KUBESPHERE % "zone: ''", [], "no local_registry line"),
    (PRIVATE, KUBESPHERE % "local_registry: '', zone: cn", [], "`zone: cn` is left set"),
    (PRIVATE, "  addons: [{name: a, sources: {chart: {name: a, repo: 'https://c.test'}}}]", [], "from https://c.test"),
    (PRIVATE, "  network: {plugin: Calico}", [], "deploys no network plugin"),
    (PRIVATE, "  controlPlaneEndpoint: {internalLoadbalancer: haproxy, address: lb}", [], "KubeKey quits"),
    (PRIVATE + ", namespaceRewrite: {policy: changePrefix, dest: b}", "", ["--kubekey=v3.1.7"], "no namespaceRewrite"),
    (PRIVATE, "  network: {kubePodsCIDR: 10.233.0.0/16}", [], "overlaps kubeServiceCIDR 10.233.0.0/18"),
    (PRIVATE, "  network: {kubeServiceCIDR: '192.168.0.0/16,fd00::/108'}", [], "contains node1"),
    (PRIVATE + ", namespaceOverride: a, namespaceRewrite: {policy: changePrefix, dest: b}", "", [], "disagree"),
])
def test_config_traps(check, world, registry, more, flags, phrase):
    found = check(cluster(registry, more=more), world.bundle, *flags, "--json", code=7).json["errors"]
    assert [error for error in found if phrase in error["message"] + error["hint"]]


def test_kkzone_left_set(check, world):
    config = cluster(PRIVATE, more=KUBESPHERE % "local_registry: ''")
    check(config, world.bundle, code=7, env={"KKZONE": "cn"}).says("unset KKZONE")
    check(config, world.bundle, code=7).omits("KKZONE")


def test_an_addons_images_are_checked_too(run, check, world, source):
    run.write("web.tgz", content.chart("web", "1.0.0", "image: team/web:1"))
    config = cluster(PRIVATE, more="  addons: [{name: web, sources: {chart: {path: ., name: web.tgz}}}]")
    assert list(gaps(check(config, world.bundle, "--json", code=7))) == ["docker.io/team/web:1"]
    content.put_image(source, "team/web:1")
    run("build", "-f", world.bundle, "--chart=web.tgz", *through(source), "-o", "more.tar")
    check(config, "more.tar")


def test_a_registry_that_is_down_does_not_hide_the_other_gaps(check):
    found = check(cluster("privateRegistry: '127.0.0.1:1'", more="  network: {kubePodsCIDR: 192.168.0.0/16}"), code=7)
    found.says("cannot reach", "contains node1")
