"""A newcomer's slips, and the commands that the output suggests."""

import os
import pty
import shlex

import pytest
from rig import servers
from support import MAIN, cluster


@pytest.mark.parametrize("words", [
    "build --file=tool -o", "lock --file=tool -o", "export b.tar --format=kubekey -o", "export b.tar --format=zstd -o",
    "export b.tar --format=files -o", "verify b.tar --receipt", "push b.tar --registry=127.0.0.1:1 --receipt",
    "sync --image=a/b:1 --registry=127.0.0.1:1 --metrics"])
def test_no_output_overwrites_a_file_of_another_kind(run, words):
    run("build", "--file", run.write("tool", "x"), "-o", "b.tar")
    run(*words.split(), run.write("notes.txt", "mine"), code=2).says("notes.txt exists and is not")
    assert (run / "notes.txt").read_text() == "mine"


@pytest.mark.parametrize("words, phrase", [
    ("resolve c.yaml", "did you mean -f c.yaml?"), ("config", "one of kubekey, containerd"),
    ("build --with-kubernetes v1.28.15", "did you mean --k8s?"), ("push -u admin", "did you mean --username?"),
    ("push a.tar harbor.local", "for example: bundle push --registry"), ("biuld", "did you mean `bundle build`?"),
    ("verify s.tar", "unfinished"), ("build --image=a/b:1 --sign=key.pub", "is the public key"),
])
def test_a_slip_gets_what_was_meant(run, words, phrase):
    for name in "c.yaml", "s.tar.partial.journal", "key.pub":
        run.write(name, "-----BEGIN PUBLIC KEY-----")
    run(*words.split(), code=2).says(phrase)


def test_the_commands_that_push_suggests_run_as_printed(run, world, start, tmp_path, pki):
    registry = start(servers.Registry(tmp_path / "tls", pki))
    run.write("c.yaml", cluster(f"privateRegistry: '{registry.host}', namespaceOverride: ns"))
    pushed = run("push", world.bundle, "-f", "c.yaml", "--ca-file", pki.ca)
    check, export = [shlex.split(line)[1:] for line in pushed.out.split("Next:\n")[1].splitlines()]
    run(*check, *world.catalog).says("No gaps", "17 images", registry.host)
    run(*export).says("./kk create cluster -f c.yaml", f"imageRegistry={registry.host}/ns")
    run("check", "-f", "c.yaml", "--ca-file", pki.ca).says("not checked: KubeSphere")


def test_flags_or_a_bundle_that_contradict_the_config_are_told(run, world, target):
    run.write("c.yaml", cluster(f"privateRegistry: '{target.host}', namespaceOverride: ns", version="v1.29.15"))
    flags = "--registry", target.url, "--namespace=typo", "--dry-run"
    run("push", world.bundle, "-f", "c.yaml", *flags).says(f"will look under {target.host}/ns")
    run("export", world.bundle, "-f", "c.yaml", "--format=files", "-o", "out").says("wants Kubernetes v1.29.15")


def test_a_missing_volume_is_one_cause_and_a_pattern_names_one_set(run, world):
    run("build", "-f", world.bundle, "--split=200K", "-o", "s.tar")
    run("verify", "s.tar.001", "s.tar.002", "s.tar.sha256")
    (run / "s.tar.003").unlink()
    told = run("verify", "s.tar.001", code=6).says("is missing", "  for docker.io/").omits("is damaged")
    assert told.err.count("error:") == 2 and "--volumes" in told.err.splitlines()[-1]


def test_messages_break_at_spaces_on_a_terminal(run):
    ours, theirs = pty.openpty()
    assert run.spawn("resolve", *MAIN, stderr=theirs).wait(60) == 0
    notes = os.read(ours, 65536).decode().replace("\x1b[1;33m", "").replace("\x1b[0m", "")
    assert "whizard-telemetry" in notes and max(map(len, notes.splitlines())) < 80


def test_kubesphere_without_its_patch_is_the_newest(run):
    run("resolve", "--kubesphere=4.1").says("v4.1 means v4.1.3")
