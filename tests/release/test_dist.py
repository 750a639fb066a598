"""What scripts/release wrote, for each architecture. It runs these itself."""

import os
import re
import shutil
import socket
import threading

import pytest
from rig import content, servers
from support import ROOT, Runner, cluster

DIST = ROOT / "dist"
MACHINES = {"amd64": "x86_64", "arm64": "aarch64"}
ARCHES = [arch for arch in MACHINES if (DIST / f"bundle-linux-{arch}").exists()]
assert ARCHES, "run scripts/release"


def emulator(arch):
    return [] if MACHINES[arch] == os.uname().machine else [servers.tool(f"qemu-{MACHINES[arch]}-static")]


@pytest.fixture
def run(tmp_path):
    return Runner(tmp_path)


@pytest.fixture
def registry(tmp_path):
    pki = servers.Pki(tmp_path / "pki")
    with servers.Registry(tmp_path / "registry", pki) as server:
        content.put_image(server, "team/app:v1")
        server.ca = pki.ca.read_text()
        yield server


@pytest.fixture
def name_server():
    """Gives 127.0.0.1 for every name under example.test."""
    def serve():
        while (asked := udp.recvfrom(512))[0]:
            question = asked[0][12:asked[0].index(0, 12) + 5]
            known, wants_a = b"\7example\4test" in question, question[-4:-2] == b"\0\1"
            answer = b"\xc0\x0c\0\1\0\1\0\0\0\x3c\0\4\x7f\0\0\1" if known and wants_a else b""
            head = asked[0][:2] + bytes([0x81, 0x80 if known else 0x83, 0, 1, 0, bool(answer), 0, 0, 0, 0])
            udp.sendto(head + question + answer, asked[1])

    with socket.socket(type=socket.SOCK_DGRAM) as udp:
        udp.bind(("127.0.0.1", 53))
        thread = threading.Thread(target=serve)
        thread.start()
        yield
        udp.sendto(b"", ("127.0.0.1", 53))
        thread.join()


@pytest.mark.parametrize("names, text", [("hosts", "127.0.0.1 harbor.example.test\n"),
                                         ("resolv.conf", "nameserver 127.0.0.1\n")])
@pytest.mark.parametrize("store", ["ssl/certs/ca-certificates.crt", "pki/tls/certs/ca-bundle.crt"])
@pytest.mark.parametrize("arch", ARCHES)
def test_case_33_the_job_runs_in_an_empty_root(run, registry, request, arch, store, names, text):
    programs = [shutil.copy(path, run.cwd) for path in [*emulator(arch), DIST / f"bundle-linux-{arch}"]]
    inside = ["unshare", "--map-root-user", f"--root={run.cwd}", *("/" + os.path.basename(p) for p in programs)]
    run.tool(*inside, "--version").says("format: 1")
    if names == "resolv.conf":
        request.getfixturevalue("name_server")
    run.write(f"etc/{names}", text)
    host = f"harbor.example.test:{registry.port}"
    build = "build", f"--image={host}/team/app:v1"
    run.tool(*inside, *build, check=False).says("unknown issuer")
    run.write(f"etc/{store}", registry.ca)
    run.tool(*inside, *build)
    run.tool(*inside, "verify", "--deep")
    run.tool(*inside, "push", "--registry", host, "--namespace=site")
    assert content.pull(registry, "site/app", "v1")["amd64"] == content.pull(registry, "team/app", "v1")["amd64"]


@pytest.mark.parametrize("arch", ARCHES)
def test_every_architecture_writes_and_reads_the_same_bytes(run, arch):
    old = ROOT / "testdata/format-1"
    program = *emulator(arch), DIST / f"bundle-linux-{arch}"
    run.tool(*program, "build", "-f", old / "site.lock", "--reuse", old / "site.tar.zst", "-o", "again.tar")
    assert (run / "again.tar").read_bytes() == (old / "site.tar").read_bytes()
    run.tool(*program, "resolve", "-f", run.write("c.yaml", cluster() + "# 注\n")).says("11 images, 10 files")


@pytest.mark.parametrize("arch", ARCHES)
def test_the_packages_hold_the_program_and_its_manuals(run, arch):
    (deb,), (tarball,) = DIST.glob(f"*_{arch}.deb"), DIST.glob(f"*-{arch}.tar.gz")
    listed = run.tool("dpkg-deb", "-c", deb).says(
        "usr/bin/airgap-bundle", "man1/airgap-bundle.1.gz", "completions/airgap-bundle", "/_airgap-bundle").out
    assert not re.search(r"/_?bundle(\.1\.gz)?$", listed, re.M)  # Ruby's Bundler has these names
    run.tool("tar", "-tf", tarball).says("/bin/bundle", "man1/bundle.1", "completions/bundle", "/_bundle", "usb.md")
    run.tool("sh", "-c", f"cd {DIST} && sha256sum --strict -c SHA256SUMS").says(deb.name, tarball.name)
