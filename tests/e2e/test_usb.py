"""Volumes, signatures, deltas and the inventory."""

import json
import shutil
import signal
import tarfile

import pytest
from rig import content, servers
from support import MIB, cluster, flip, lock_of, member, offset_of, through, wait_for


@pytest.fixture
def volumes(run, world):
    run("build", "-f", world.bundle, "--split=200K", "-o", "usb/s.tar").says("in 4 volumes")
    return [run / f"usb/s.tar.00{number}" for number in (1, 2, 3, 4)]


def test_volumes_joined_are_the_bundle(run, world, volumes):
    assert b"".join(path.read_bytes() for path in volumes) == world.bundle.read_bytes()
    assert sorted((run / "usb").iterdir()) == [*volumes, run / "usb/s.tar.sha256"]
    run.tool("sh", "-c", "cd usb && sha256sum --strict -c s.tar.sha256").says("s.tar.004: OK")


def test_every_command_reads_a_set_from_any_volume_and_several_folders(run, start, world, volumes, target):
    (run / "second").mkdir()
    shutil.move(volumes[0], run / "second")
    named = [volumes[2], "--volumes", run / "second"]
    run.write("c.yaml", cluster("privateRegistry: h.test"))
    for command in (["verify"], ["inspect"], ["push", "--registry", target.url], ["diff", world.bundle],
                    ["export", "--format=files", "-o", "out"], ["check", "-f", "c.yaml", *world.catalog]):
        run(*command, *named)
    assert len(content.pull(start(run.serve(*named)), "kubesphere/pause", "3.9")) == 2


@pytest.mark.parametrize("with_list", [True, False])
@pytest.mark.parametrize("fault", ["missing", "first missing", "short", "swapped", "foreign"])
def test_a_bad_volume_is_named_before_anything_else(run, world, volumes, gate, fault, with_list):
    bad = volumes[0 if fault == "first missing" else 1]
    if "missing" in fault:
        bad.unlink()
    elif fault == "short":
        bad.write_bytes(bad.read_bytes()[:-1])
    elif fault == "swapped":
        second, third = bad.read_bytes(), volumes[2].read_bytes()
        bad.write_bytes(third)
        volumes[2].write_bytes(second)
    else:
        run("build", "-f", world.bundle, "--exclude=pause", "--split=200K", "-o", "other/s.tar")
        shutil.copy(run / "other" / bad.name, bad)
    if not with_list:
        (run / "usb/s.tar.sha256").unlink()
    words = {"swapped": "is swapped", "foreign": "another set"} if with_list else {"swapped": "", "foreign": ""}
    run("push", volumes[3], "--registry", gate.url, code=6).says(bad.name, words.get(fault, fault.split()[-1]))
    assert gate.log == []


def test_a_set_is_replaced_whole_or_not_at_all(run, world, volumes):
    old = [path.read_bytes() for path in volumes]
    run("build", "--image=a/b:1", "--mirror=docker.io=http://127.0.0.1:1", "--split=200K", "-o", "usb/s.tar", code=5)
    assert [path.read_bytes() for path in volumes] == old
    # As a kill between the renames leaves it: the new list is committed, and one new volume is in place.
    smaller = ["build", "-f", world.bundle, "--only=images", "--split=200K"]
    run(*smaller, "-o", "new/s.tar").says("in 2 volumes")
    for name, left_as in ("001", "001"), ("002", "002.partial"), ("sha256", "sha256.new"):
        shutil.copy(run / f"new/s.tar.{name}", run / f"usb/s.tar.{left_as}")
    run("verify", "usb/s.tar").says("17 images, 0 files")
    run(*smaller, "-o", "usb/s.tar")
    assert sorted(path.name for path in (run / "usb").iterdir()) == ["s.tar.001", "s.tar.002", "s.tar.sha256"]


def test_case_23_a_dropped_session_leaves_the_volumes_unchanged(run, volumes, gate, target):
    before = [path.read_bytes() for path in volumes]
    push = ["push", volumes[0], "--registry", gate.url, "--jobs=1"]
    process = run.spawn(*push)
    wait_for(lambda: len(gate.seen("PUT")) > 10)
    process.send_signal(signal.SIGHUP)
    assert process.wait() == 129 and [path.read_bytes() for path in volumes] == before
    run(*push)
    assert len(target.tags()) == 18


def test_the_second_trip_carries_only_the_damage(run, world, volumes, target):
    layer = content.own_layer(world.source, "kubesphere/pause:3.9")
    number, inside = divmod(offset_of(world.bundle, layer["digest"]), 200 * 1024)
    flip(volumes[number], inside)
    run("verify", volumes[0], "--receipt=good.json", code=6).says(volumes[number].name, "kubesphere/pause:3.9")
    run("build", "-f", world.bundle, "--since=good.json", "-o", "fix.tar")
    assert carried(run / "fix.tar") == {layer["digest"]}
    run("push", "fix.tar", "--reuse", volumes[0], "--registry", target.url)
    assert content.pull(target, "kubesphere/pause", "3.9") == content.pull(world.source, "kubesphere/pause", "3.9")


@pytest.mark.parametrize("algorithm, check", [
    ("-algorithm ed25519", "pkeyutl -verify -pubin -inkey key.pub -rawin -in lock -sigfile s.tar.sig"),
    ("-algorithm ec -pkeyopt ec_paramgen_curve:P-256", "dgst -sha256 -verify key.pub -signature s.tar.sig lock"),
])
def test_signatures(run, world, gate, algorithm, check):
    for name in "key", "other":
        run.tool("openssl", "genpkey", *algorithm.split(), "-out", f"{name}.pem")
        run.tool("openssl", "pkey", "-in", f"{name}.pem", "-pubout", "-out", f"{name}.pub")
    run("build", "-f", world.bundle, "--sign=key.pub", "-o", "s.tar", code=2).says("give the private one")
    run("build", "-f", world.bundle, "--sign=key.pem", "-o", "s.tar")
    run("verify", "s.tar", "--key=key.pub").says("signed by key.pub")
    run.write("lock", member(run / "s.tar", "bundle.lock.json"))
    run.tool("openssl", *check.split())

    push = ["push", "--registry", gate.url, "--key"]
    run(*push, "other.pub", "s.tar", code=6).says("does not match")
    run(*push, "key.pub", world.bundle, code=6).says("not signed")
    run.write("renamed.lock", (run / "lock").read_text().replace('"pulledAs":"calico/cni"', '"pulledAs":"calico/x"'))
    run("build", "-f", "renamed.lock", "-o", "renamed.tar")
    shutil.copy(run / "s.tar.sig", run / "renamed.tar.sig")
    run(*push, "key.pub", "renamed.tar", code=6).says("does not match")
    flip(run / "s.tar", offset_of(run / "s.tar", "sha256:" + lock_of(run / "s.tar")["files"][0]["sha256"]))
    run(*push, "key.pub", "s.tar", code=6)
    assert gate.log == []


@pytest.mark.parametrize("new_format", ["true", "false"])
def test_case_12_cosign_verifies_at_the_target(run, build, source, gate, target, new_format):
    signed = content.put_image(source, "team/app:v1")
    quiet = {"COSIGN_PASSWORD": ""}
    offline = ["--key=cosign.key", "--yes", "--tlog-upload=false", "--use-signing-config=false"]
    offline += [f"--new-bundle-format={new_format}", f"{source.host}/team/app@{signed}"]
    run.tool("cosign", "generate-key-pair", env=quiet)
    run.tool("cosign", "sign", *offline, env=quiet)
    run.tool("cosign", "attest", "--predicate", run.write("claim.json", "{}"), *offline, env=quiet)
    build(f"team/app:v1@{signed}", "team/app:v1", "--signatures").says("keeps all its platforms")
    gate.hook = lambda asked: servers.Reply(400) if asked.is_a("PUT", "/manifests/sha256-") else None
    run("push", "--registry", gate.url, "--namespace=site", code=7)
    gate.hook = None
    run("push", "--registry", gate.url, "--namespace=site")
    run("sync", "--image=team/app:v1", "--signatures", *through(source), "--registry", target.url, "--namespace=synced")
    for name in "site/app:v1", "synced/app:v1":
        assert content.digest_of(target, name) == signed
        for command in "verify", "verify-attestation":
            run.tool("cosign", command, "--key=cosign.pub", "--insecure-ignore-tlog", "--trusted-root",
                     run.write("root", '{"mediaType":"application/vnd.dev.sigstore.trustedroot+json;version=0.1"}'),
                     f"--new-bundle-format={new_format}", f"{target.host}/{name}")
    gate.log.clear()
    run("push", "--registry", gate.url, "--namespace=site")
    assert gate.writes() == []


def test_the_inventory(run, world):
    inventory = run("inspect", world.bundle, "--format=cyclonedx").json
    assert (inventory["bomFormat"], inventory["specVersion"]) == ("CycloneDX", "1.5")
    assert len({component["bom-ref"] for component in inventory["components"]}) == 17 + 20 + 1
    pause = inventory["components"][16]
    digest = content.digest_of(world.source, "kubesphere/pause:3.9")
    assert pause["purl"].startswith("pkg:oci/pause@sha256%3A" + digest[7:])


def test_the_zstd_form(run, build, start, source, target):
    content.put_image(source, "team/app:v1", ["amd64"], size=3 * MIB)
    build("team/app:v1", f"--file={run.write('bare', bytes(5 * MIB))}")
    run("export", "--format=zstd", "-o", "b.tar.zst")
    assert (run / "b.tar.zst").stat().st_size < 4 * MIB
    run.tool("zstd", "-d", "b.tar.zst", "-o", "plain")
    assert (run / "plain").read_bytes() == (run / "b.tar").read_bytes()
    run("verify", "b.tar.zst", "--deep")
    run("push", "b.tar.zst", "--registry", target.url)
    for registry in target, start(run.serve(run / "b.tar.zst")):
        assert content.pull(registry, "team/app", "v1") == content.pull(source, "team/app", "v1")


def carried(bundle):
    """The blobs in a bundle, manifests aside."""
    with tarfile.open(bundle) as archive:
        return {"sha256:" + name.split("/")[-1] for name in archive.getnames()[3:]} - set(lock_of(bundle)["manifests"])


@pytest.fixture
def months(run, build, source):
    """February's whole bundle, and deltas for March and April."""
    names = ["team/app:v1", "team/same:v1"]
    for name in names:
        content.put_image(source, name, ["amd64"], size=300_000)
    flags = [*names, f"--file={run.write('tool', content.noise(0, 300_000))}"]
    build(*flags, "-o", "feb.tar")
    content.put_image(source, "team/app:v1", ["amd64"], size=300_000, seed="march")
    build(*flags, "--since=feb.tar", "-o", "mar.tar")
    content.put_image(source, "team/new:v1", ["amd64"])
    build(*flags, "team/new:v1", "--since=mar.tar", "-o", "apr.tar")
    return flags


def test_a_delta_is_the_changed_layer_plus_metadata(run, build, source, target, months):
    layer = content.own_layer(source, "team/app:v1")
    assert len(carried(run / "mar.tar") - {layer["digest"]}) == 1  # and its config
    assert layer["size"] < (run / "mar.tar").stat().st_size < layer["size"] + 20_000
    run("push", "feb.tar", "--registry", target.url, "--receipt=site.json")
    for number, base in enumerate(["site.json", run.write("feb.lock", member(run / "feb.tar", "bundle.lock.json"))]):
        build(*months, f"--since={base}", "-o", f"{number}.tar")
        assert (run / f"{number}.tar").read_bytes() == (run / "mar.tar").read_bytes()
    changes = run("diff", "feb.tar", "apr.tar", "--json").json
    assert [[c["name"] for c in changes[key]] for key in ("added", "changed", "removed")] == [
        ["docker.io/team/new:v1"], ["docker.io/team/app:v1"], []]


def test_case_25_repeated_and_skipped_deltas(run, source, gate, target, months):
    run("push", "feb.tar", "--registry", gate.url)
    gate.log.clear()
    run("push", "apr.tar", "--registry", gate.url, code=7).says("base bundle, whose docker.io/team/app:v1")
    assert gate.writes() == []
    run("push", "mar.tar", "--registry", gate.url)
    gate.log.clear()
    run("push", "mar.tar", "--registry", gate.url)
    assert gate.writes() == []
    assert run("push", "apr.tar", "--registry", gate.url, "--json").json["blobsMounted"] == 1
    for repo in "team/app", "team/new":
        assert content.pull(target, repo, "v1") == content.pull(source, repo, "v1")


def test_a_delta_exports_and_serves_with_its_base(run, start, source, months):
    run("export", "mar.tar", "--format=kubekey", "-o", "a.tar.gz", code=7).says("--reuse")
    run("serve", "mar.tar", code=7).says("--reuse")
    run("export", "mar.tar", "--reuse=feb.tar", "--format=kubekey", "-o", "a.tar.gz")
    assert member(run / "a.tar.gz", "files/tool") == (run / "tool").read_bytes()
    assert json.loads(member(run / "a.tar.gz", "images/index.json"))["manifests"]
    server = start(run.serve(run / "mar.tar", "--reuse", run / "feb.tar"))
    assert content.pull(server, "team/app", "v1") == content.pull(source, "team/app", "v1")
