"""What a real KubeKey v3.1.12 listed and wrote, kept in testdata/."""

import pytest
from rig import content
from support import ROOT
from test_resolve import images, table

LISTS = {row["version"]: set(row["images"].split()) for row in table(ROOT / "testdata/kk-v3.1.12-images.tsv")}
EVERY_LIST = LISTS.pop("*")


@pytest.mark.parametrize("version", LISTS)
def test_the_images_are_those_of_kk_create_manifest(run, version):
    def resolve(*args):
        return images(run("resolve", "--k8s", version, "--kubekey=v3.1.12", *args, "--json").json)

    ours = resolve("--runtime=docker", "--with=typha,multus,haproxy,kube-vip,local-storage,nfd")
    for plugin in "flannel", "cilium", "kubeovn", "hybridnet":
        ours |= resolve("--runtime=docker", "--cni", plugin)
    ours |= resolve("--runtime=containerd", "--with=kata") - resolve("--runtime=containerd")
    kubeadms_pause = {"kubesphere/pause:3.10"} if version >= "v1.31" else set()
    assert ours == EVERY_LIST | LISTS[version] | kubeadms_pause


def test_an_artifact_that_kk_wrote_is_read_and_its_relabelled_image_reported(run, target):
    """team/lone had no arm64 image; kk stored the amd64 one under that name."""
    artifact = ROOT / "testdata/kk-v3.1.12-artifact.tar.gz"
    run("build", "-f", artifact, code=3).says("team/lone:v2-rc", "labelled arm64, but its config says amd64")
    run("build", "-f", artifact, "--exclude=lone@arm64")
    run("verify", "--deep").says("3 of 3")
    run("push", "--registry", target.url)
    assert set(content.pull(target, "team/app", "v1")) == {"amd64", "arm64"}
    assert set(content.pull(target, "team/lone", "v2-rc")) == {"amd64"}
