"""`verify`, and what damage does to every command."""

import random
import shutil

import pytest
from rig import content
from rig.corpus import describe, digest, elf_header, encode
from support import ROOT, flip, offset_of

X86, ARM = elf_header("amd64"), elf_header("arm64")


@pytest.mark.parametrize("layers, config, code, phrase", [
    ([{"app": X86}], {}, 0, "right in 1 of 1"),
    ([{"app": ARM}], {}, 6, "the index says amd64, the config says amd64, and /app is a program for arm64"),
    ([{"app": b""}], {}, 6, "/app is an empty file"),
    ([{"app": ARM}, {"app": X86}], {}, 0, "right in 1 of 1"),
    ([{"usr/bin/real": ARM, "bin": "usr/bin", "app": "../bin/./real"}], {}, 6, "program for arm64"),
    ([{"app": b"#!/bin/sh -e\n", "bin/sh": "busybox", "bin/busybox": ARM}], {}, 6, "/bin/sh is a program for arm64"),
    ([{"app": b"#!/usr/bin/env python\n", "opt/python": ARM}], {"Env": ["PATH=/opt"]}, 6, "/opt/python is a"),
    ([{"app": b"#!/usr/bin/python3\n"}], {}, 0, "not checked: the script's interpreter"),
    ([{"app": ARM}, {".wh.app": b""}], {}, 0, "/app is not in the image"),
    ([{"a/run": ARM, "b/run": X86}, {"a/.wh..wh..opq": b""}],
     {"Env": ["PATH=/a:/b"], "Entrypoint": ["run"]}, 0, "1 of 1"),
    ([{"app": "app"}], {}, 0, "not checked"),
])
def test_case_9_deep(run, build, source, layers, config, code, phrase):
    settings = {"config": {"Entrypoint": ["/app"], **config}}
    entry = content.put_platform(source, "team/app", "amd64", map(content.tar, layers), config=settings)
    content.put_index(source, "team/app", "v1", [entry])
    build("team/app:v1")
    run("verify")
    run("verify", "--deep", code=code).says(phrase)


@pytest.mark.parametrize("honest", [True, False])
def test_deep_checks_the_diff_id_of_a_zstd_layer(run, build, source, honest):
    layer = content.tar({"app": X86})
    run.tool("zstd", run.write("layer", layer))
    packed = (run / "layer.zst").read_bytes()
    config = encode({"os": "linux", "architecture": "amd64", "config": {"Cmd": ["/app"]},
                     "rootfs": {"diff_ids": [digest(layer if honest else b"other")]}})
    for data in packed, config:
        content.put_blob(source, "team/app", data)
    content.put_manifest(source, "team/app", "v1", {
        "schemaVersion": 2, "mediaType": content.OCI.manifest, "config": describe(content.OCI.config, config),
        "layers": [describe("application/vnd.oci.image.layer.v1.tar+zstd", packed)]})
    build("team/app:v1")
    run("verify", "--deep", code=0 if honest else 6).says("1 of 1" if honest else "not to its diff_id")


@pytest.fixture
def small(run, build, source, files):
    content.put_image(source, "team/app:v1")
    build("team/app:v1", f"--file={run.write('tool', b'x' * 700)}")
    return run / "b.tar"


@pytest.mark.parametrize("form", ["tar", "zstd"])
def test_a_flipped_bit_or_a_cut_anywhere_is_detected(run, small, form):
    if form == "zstd":
        run("export", "--format=zstd", "-o", "b.zst")
    good, rng = (run / "b.zst" if form == "zstd" else small).read_bytes(), random.Random(8)
    for offset in [*range(0, 12), *range(12, len(good), 101), *range(len(good) - 40, len(good))]:
        flip(run.write("bad", good), offset, rng.randrange(8))
        run("verify", "bad", code=6)
    for length in [0, 1, 511, 512, 1024, len(good) - 1024, len(good) - 1, *rng.sample(range(len(good)), 25)]:
        run("verify", run.write("bad", good[:length]), code=(2, 6) if length == 1 else 6)
    run("verify", run.write("bad", good + bytes(512)), code=6)


def test_case_24_a_cut_copy_is_named_before_the_registry_is_touched(run, small, gate):
    size = small.stat().st_size
    small.write_bytes(small.read_bytes()[:size - 5000])
    for command in ["verify"], ["push", "--registry", gate.url], ["export", "--format=files", "-o", "x"], ["serve"]:
        run(*command, code=6).says(f"cut short: expected {size} bytes, found {size - 5000}")
    assert gate.log == []


def test_a_damaged_blob_is_never_passed_on(run, small, source, target):
    layer = content.own_layer(source, "team/app:v1")
    flip(small, offset_of(small, layer["digest"]) + layer["size"] - 1)
    flip(small, offset_of(small, digest(b"x" * 700)))
    errors = run("verify", "--json", code=6).json["errors"]
    assert sorted(error["item"] for error in errors) == ["docker.io/team/app:v1", "file files/tool"]
    run("push", "--registry", target.url, code=6).says("team/app:v1")
    assert target.tags() == set() and not target.blob_file(layer["digest"]).exists()
    for form in "kubekey", "zstd", "files":
        run("export", f"--format={form}", "-o", "out/" if form == "files" else "out", code=6)
    assert {path.name for path in run.cwd.rglob("*") if path.is_file()} == {"b.tar", "tool"}


def test_format_1_opens_whole(run, target):
    for path in (ROOT / "testdata/format-1").iterdir():
        if path.is_file():
            shutil.copy(path, run.cwd)
    run("verify", "site.tar", "--deep", "--key=key.pub").says("2 images, 1 file, 1 chart")
    run("verify", "site.tar.zst")
    run("diff", "site.lock", "site.tar").says("0 changes")
    run("build", "-f", "site.lock", "--reuse=site.tar", "-o", "again/site.tar")
    run("build", "-f", "next.lock", "--since=site.receipt", "--reuse=delta.tar", "-o", "again/delta.tar")
    for name in "site.tar", "delta.tar":
        assert (run / "again" / name).read_bytes() == (run / name).read_bytes()
        run("push", name, "--registry", target.url)
    assert target.tags() == {"team/app:v1", "team/app:v2", "team/other:v1", "charts/web:1.0.0"}
    run("resolve", "--k8s=v1.28.99", "--catalog", ROOT / "testdata/format-1/catalog").says("team/extra:v1.28.99")


@pytest.mark.parametrize("name, flag", [("site.lock", "-f"), ("site.receipt", "--since")])
def test_a_newer_format_is_refused_by_name(run, name, flag):
    run.write(name, (ROOT / "testdata/format-1" / name).read_text().replace('"format": 1', '"format": 2'))
    run("build", "--image=a/b:1", flag, name, code=2).says("has format 2", "newer release")
