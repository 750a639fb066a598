"""`serve`, with real clients."""

import http.client
import shutil
import signal
import socket
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from rig import content, servers
from support import MIB, SANITIZED, containerd, flip, lock_of, login, offset_of

pytestmark = pytest.mark.transfer


@pytest.fixture
def served(run, start, world):
    return start(run.serve(world.bundle, "--namespace=ns"))


def test_containerd_skopeo_crane_and_helm_pull(run, served, world):
    pause, name = lock_of(world.bundle)["images"][-1]["digest"], f"{served.host}/ns/pause:3.9"
    with containerd(run) as ctr:
        ctr("images", "pull", "--plain-http", "--snapshotter=native", "--all-platforms", name).says(pause)
    run.tool("skopeo", "--insecure-policy", "copy", "--all", "--src-tls-verify=false", f"docker://{name}", "dir:copy")
    assert content.sha256((run / "copy/manifest.json").read_bytes()) == pause[7:]
    run.tool("crane", "validate", "--remote", name).says("PASS")
    run.tool("helm", "pull", f"oci://{served.host}/ns/ks-core", "--plain-http")
    run.tool("helm", "pull", "--repo", f"{served.url}/charts", "ks-core", "--untar")
    assert (run / "ks-core-1.1.3.tgz").read_bytes() == content.chart("ks-core", "1.1.3")
    assert (run / "ks-core/Chart.yaml").is_file()


def test_the_names_are_those_of_a_push(run, served, world, target):
    run("push", world.bundle, "--registry", target.url, "--namespace=ns")
    repositories = served.call("GET", "/v2/_catalog").json()["repositories"]
    assert target.tags() == {
        f"{repo}:{tag}" for repo in repositories for tag in served.call("GET", f"/v2/{repo}/tags/list").json()["tags"]}


def test_paging_ranges_and_refusals(served):
    first = served.call("GET", "/v2/ns/kubesphere/ks-extensions-museum/tags/list?n=1")
    second = served.call("GET", first.headers["Link"][1:].split(">")[0])
    assert (first.json()["tags"], second.json()["tags"], second.headers.get("Link")) == (["latest"], ["v1.1.2"], None)
    path = "kube/v1.28.15/amd64/kubeadm"
    data = content.noise(path, 20_000)
    for header, status, body in [("", 200, data), ("bytes=5-9", 206, data[5:10]), ("bytes=-3", 206, data[-3:]),
                                 ("bytes=19990-99999", 206, data[19990:]), ("bytes=0-", 206, data)]:
        reply = served.call("GET", "/files/" + path, headers={"Range": header})
        assert (reply.status, reply.body) == (status, body)
    assert served.call("HEAD", "/files/" + path).headers["Content-Length"] == "20000"
    assert served.call("GET", "/files/" + path, headers={"Range": "bytes=20000-"}).status == 416
    for missing in "/files/../bundle.lock.json", "/v2/ns/pause/manifests/9", "/v2/no/tags/list", "/v2/ns/pause/blobs/x":
        assert served.call("GET", missing).status == 404
    assert served.call("POST", "/v2/ns/pause/blobs/uploads/").status == 405
    assert served.call("GET", "/v2/", headers={"X-Long": "x" * 17_000}).status == 431


def test_tls_and_a_login(run, start, world, pki):
    tls = "--tls-cert", pki.cert, "--tls-key", pki.key
    server = start(run.serve(world.bundle, *tls, secure=True, env=login("u", "p")))
    server.authorization = servers.basic("u", "wrong")
    assert {server.call("GET", path).status for path in ("/v2/", "/files/SHA256SUMS", "/charts/index.yaml")} == {401}
    run.write("certs/ca.crt", pki.ca.read_bytes())
    run.tool("skopeo", "inspect", "--cert-dir=certs", "--creds=u:p", f"docker://{server.host}/kubesphere/pause:3.9")


def test_fifty_clients_get_the_right_bytes_with_memory_flat(run, build, start, source):
    content.put_image(source, "big/app:v1", ["amd64"], size=12 * MIB)
    build("big/app:v1")
    server = start(run.serve(run / "b.tar"))
    with ThreadPoolExecutor(50) as pool:
        pulled = list(pool.map(lambda _: content.pull(server, "big/app", "v1"), range(50)))
    assert pulled == [content.pull(source, "big/app", "v1")] * 50
    peak = Path(f"/proc/{server.process.pid}/status").read_text().split("VmHWM:")[1].split()[0]
    assert SANITIZED or int(peak) * 1024 < 32 * MIB


def test_connections_are_bounded_and_sigterm_stops_it_cleanly(served):
    idle = [socket.create_connection(("127.0.0.1", served.port)) for _ in range(280)]
    idle[-1].sendall(b"GET /v2/ HTTP/1.1\r\nHost: x\r\n\r\n")
    idle[-1].settimeout(1)
    with pytest.raises(TimeoutError):
        idle[-1].recv(1)
    for connection in idle[:100]:
        connection.close()
    idle[-1].settimeout(20)
    assert idle[-1].recv(12) == b"HTTP/1.1 200"
    served.process.send_signal(signal.SIGTERM)
    assert served.process.wait(10) == 0


@pytest.mark.parametrize("headers", [{}, {"Range": "bytes=0-9"}])
def test_a_damaged_blob_is_never_served_as_good(run, start, world, headers):
    file = lock_of(world.bundle)["files"][0]
    flip(shutil.copy(world.bundle, run / "b.tar"), offset_of(world.bundle, "sha256:" + file["sha256"]) + 5)
    server = start(run.serve(run / "b.tar"))
    if not headers:
        with pytest.raises(http.client.IncompleteRead):
            server.call("GET", "/files/" + file["path"])
    assert server.call("GET", "/files/" + file["path"], headers=headers).status == 500
