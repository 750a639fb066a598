"""Hostile files and replies, and secrets."""

import base64
import gzip
import json
import tarfile

import pytest
from rig import content, servers
from rig.corpus import describe, digest, encode
from rig.front import Front, as_json, refusal
from rig.servers import Reply
from support import INPUTS, MIB, ROOT, SANITIZED, cluster, lock_of, login, through

BOMB = "a0: &a0 [x, x, x, x, x, x, x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 8}]\n" for n in range(12))
LOCK = (ROOT / "testdata/format-1/site.lock").read_text()


@pytest.fixture
def refused(run):
    """The run must end in a refusal with a next step, within 20 s and 400 MB."""

    def command(*args, phrase, code=(2, 6)):
        result, peak = run.peak_memory(*args, code=code, timeout=200 if SANITIZED else 20)
        assert peak < 400 * MIB or SANITIZED
        return result.says(phrase, "hint:")

    return command


def zeros_member(name, size):
    """A tar.gz of one huge file of zeros, made of repeated gzip members."""
    info = tarfile.TarInfo(name)
    info.size = size
    return gzip.compress(info.tobuf()) + gzip.compress(bytes(16 * MIB)) * (size // (16 * MIB))


@pytest.mark.parametrize("text, phrase", [
    ("apiVersion: x\n" + BOMB, "over the limit"),
    ("apiVersion: x\nspec: &a [*a]", "alias refers to the node"),
    ("apiVersion: x\nspec: " + "[" * 3_000_000, "nested over the limit"),
    ("apiVersion: x\nspec:\n" + "- " * 5000, "nested over the limit"),
    ("apiVersion: x\n---\n,\n", "not valid YAML"),
    (cluster().replace("worker: [node1]", "worker: ['n[0:18446744073709551615]']"), "at most 10000 hosts"),
    ('{"kind":"bundle-lock","a":' + "[" * 200_000 + "]" * 200_000 + "}", "over the limit"),
    ("x" * (17 * MIB), "over the limit"),
    (LOCK.replace('"path":"files/tool"', '"path":"files/../../tool"'), "leads out"),
    (LOCK.replace('"path":"files/tool"', '"path":"/etc/tool"'), "leads out"),
    (LOCK.replace('"name":"web"', '"name":"../web"'), "not usable"),
    (LOCK.replace('"size":10,', '"size":9223372036854775807,'), "over the limit"),
    (LOCK.replace('"size":10,', '"size":-1,'), "whole number"),
    (LOCK.replace('schemaVersion\\":2', 'schemaVersion\\": 2'), "does not match its digest"),
], ids=range(14))
def test_hostile_text_files(run, refused, text, phrase):
    refused("resolve", "-f", run.write("input", text), phrase=phrase)


@pytest.mark.parametrize("make, phrase", [
    (lambda: content.tgz({"../../escape": b"x"}), "leads out"),
    (lambda: content.tgz({"kube/link": "/etc/passwd"}), "link or special file"),
    (lambda: content.tgz([("kube/a", b"1"), ("kube/a", b"2")]), "twice"),
    (lambda: content.tgz({"images/blobs/sha256/" + "0" * 64: b"x"}), "does not match its name"),
    (lambda: content.tgz({"kube/a": content.noise(1, 9000)})[:-3000], "cut short"),
    (lambda: content.tgz({"kube/a": b"1"})[:-8] + bytes(8), "damaged"),
    (lambda: content.tgz({"readme": b"1"}), "neither a KubeKey artifact"),
    (lambda: zeros_member("kube/a", 64 << 30)[:3 * MIB], "unpacks to over the limit"),
], ids=range(8))
def test_hostile_artifacts(run, refused, make, phrase):
    refused("build", "-f", run.write("a.tar.gz", make()), phrase=phrase)
    assert run.names() == ["a.tar.gz"]


def nested_chart():
    packed = content.chart("web", "1.0.0")
    for _ in range(12):
        packed = content.chart("web", "1.0.0", more={"charts/web.tgz": packed})
    return packed


@pytest.mark.parametrize("make, phrase", [
    (lambda: content.chart("web", "1.0.0", BOMB), "over the limit"),
    (lambda: zeros_member("web/big", 4 << 30), "over the limit"),
    (nested_chart, "over the limit"),
    (lambda: content.chart("web", "1.0.0", more={"../x": b""}), "leads out"),
    (lambda: content.tgz([("web/Chart.yaml", b"name: a"), ("web/Chart.yaml", b"name: b")]), "twice"),
    (lambda: content.tgz({"web/Chart.yaml": b"name: ../../x\nversion: 1.0.0"}), "not usable"),
], ids=range(6))
def test_hostile_charts(run, refused, make, phrase):
    refused("resolve", "--chart", run.write("c.tgz", make()), phrase=phrase)


@pytest.mark.parametrize("name, value", [("../escape", b"x"), ("link", "/etc/passwd"), ("index.json", b"{}")])
def test_a_member_added_to_a_bundle(run, refused, name, value):
    good = (ROOT / "testdata/format-1/site.tar").read_bytes()
    for bad in good[:-1024] + content.tar({name: value}), good[:1024] + content.tar({name: value})[:1024] + good[1024:]:
        run.write("b.tar", bad)
        refused("export", "b.tar", "--format=files", "-o", "out", phrase="b.tar", code=6)
    assert run.names() == ["b.tar"]


def test_a_layer_that_is_a_bomb(run, build, refused, source):
    bomb = zeros_member("app", 64 << 30)[:3 * MIB]
    config = encode({"os": "linux", "architecture": "amd64", "rootfs": {"diff_ids": [digest(b"")]}})
    for data in bomb, config:
        content.put_blob(source, "team/app", data)
    content.put_manifest(source, "team/app", "v1", {
        "schemaVersion": 2, "mediaType": content.OCI.manifest, "config": describe(content.OCI.config, config),
        "layers": [describe(content.OCI.layer, bomb)]})
    build("team/app:v1")
    refused("verify", "--deep", phrase="unpacks to over the limit")


def index_of(*bodies):
    return encode({"schemaVersion": 2, "manifests": [describe(content.OCI.listing, body) for body in bodies]})


def tower(height, width):
    bodies = [index_of()]
    for _ in range(height):
        bodies.append(index_of(*[bodies[-1]] * width))
    return {digest(body): body for body in bodies} | {"v1": bodies[-1]}


def with_config(size):
    return {"v1": encode({"schemaVersion": 2, "config": describe(content.OCI.config, b"") | {"size": size}})}


@pytest.mark.parametrize("make, phrase", [
    (lambda: dict.fromkeys(["v1", digest(b"x")], index_of(b"x")), "does not match"),  # the only way to a cycle
    (lambda: tower(20, 1), "nested over the limit"),
    (lambda: tower(6, 50), "over the limit"),
    (lambda: {"v1": b"[" * 200_000 + b"]" * 200_000}, "over the limit"),
    (lambda: {"v1": b" " * (5 * MIB)}, "over the limit"),
    (lambda: with_config(1 << 62), "over the limit"),
    (lambda: with_config(1 << 30), "over the limit"),
    (lambda: with_config(-1), "whole number"),
    (lambda: with_config(1.9), "whole number"),
], ids=range(9))
def test_hostile_manifests(start, refused, make, phrase):
    registry, bodies = start(Front()), make()
    registry.hook = lambda asked: Reply(200, bodies.get(asked.path.split("/")[-1], b"{}"))
    refused("lock", "--image=team/app:v1", *through(registry), phrase=phrase)


def test_text_from_a_server_or_a_file_stays_text(run, start, target):
    nasty = '\x1b]0;owned\x07\x1b[2J\r\nfake_metric 1\u202e\x9b"\\'
    registry = start(Front())
    registry.hook = lambda asked: refusal(400, "BAD", nasty)
    lock = json.loads(LOCK)
    lock["selection"]["kubernetes"] = lock["images"][0]["reasons"] = [nasty]
    run.write("x.lock", json.dumps(lock))
    run.write(name := "a\x1b[2J\nb\".txt", "Bad:")
    sync = ["sync", *through(registry), "--registry", target.url, "--metrics=m"]
    results = [run(*sync, "--image=a/b:1", code=7), run("inspect", "x.lock"), run("resolve", "-f", "x.lock"),
               run(*sync, "-f", name, code=2)]
    for text in *(result.text for result in results), (run / "m").read_text():
        assert not set(text) & set("\x1b\x07\r\u202e\x9b") and "\nfake_metric" not in text and '\nb"' not in text


def test_no_credentials_go_over_a_downgrade_or_to_another_host(run, start, world, pki):
    registry, plain, other = start(Front(None, pki)), start(Front()), start(Front(None, pki))
    plain.hook = other.hook = lambda asked: Reply(404)
    push = ["push", world.bundle, "--registry", registry.url, "--ca-file", pki.ca, "--retries=0"]
    challenge = f'Bearer realm="http://localhost:{plain.port}/token"'
    registry.hook = lambda asked: refusal(401, "UNAUTHORIZED", "no", Www_Authenticate=challenge)
    run(*push, env=login("u", "secret"), code=4).says("plain HTTP")

    def redirecting(to):
        def hook(asked):
            if "Authorization" not in asked.headers:
                return refusal(401, "UNAUTHORIZED", "no", Www_Authenticate="Basic realm=x")
            status = 202 if asked.method == "POST" else 307
            return Reply() if asked.path == "/v2/" else Reply(status, headers={"Location": to + asked.path})

        return hook

    registry.hook = redirecting(f"http://localhost:{plain.port}")
    run(*push, env=login("u", "secret"), code=4).says("plain HTTP")
    registry.hook = redirecting(other.url)
    run(*push, env=login("u", "secret"), code=7)
    assert plain.log == [] and other.seen("PUT") and not any("Authorization" in asked.headers for asked in other.log)


def test_a_planted_secret_appears_nowhere(run, start, tmp_path, files):
    secret = "s3cr3t-planted"
    encoded = base64.b64encode(f"u:{secret}".encode()).decode()
    registry = start(servers.Registry(tmp_path / "r", login=("u", secret)))
    content.put_image(registry, "team/app:v1")
    run.write(files.root / "tool", "x")
    run.write(files.root / "web.tgz", content.chart("web", "1.0.0", more={"templates/x": b"{{ fail .Values.pw }}"}))
    echo = start(Front())
    echo.hook = lambda asked: (
        as_json(200, {"token": secret + "-token"}) if asked.path == "/token" else
        refusal(401 if asked.path == "/v2/" else 403, "DENIED", f"{asked.target} {asked.headers} {secret}",
                Www_Authenticate=f'Bearer realm="{echo.url}/token"'))
    given = tmp_path / "given"
    auths = f"auths: {{'{registry.host}': {{username: u, password: {secret}, plainHTTP: true}}}}"
    text = cluster(f"privateRegistry: '{registry.host}', {auths}").replace("ssh-pw", secret)
    config, values = run.write(given / "c.yaml", text), run.write(given / "v", f"pw: {secret}")
    spec = f"images: [{registry.host}/team/app:v1], registry: {{{auths}}}"
    manifest = run.write(given / "m.yaml", f"kind: Manifest\nspec: {{{spec}}}")
    broken = run.write(given / "x.yaml", (INPUTS / "cluster-forum-paste.yaml").read_text().replace("fake-", secret))
    run.write(given / "config.json", json.dumps({"auths": {registry.host: {"auth": encoded}}}))
    run.write(given / "bad/config.json", f'{{"auths": {{"{registry.host}": {{"password": {secret}')
    run.write(given / "docker-credential-x", f"#!/bin/sh\necho {secret}; echo {secret} >&2; exit 1").chmod(0o755)
    run.write(given / "helped/config.json", '{"credsStore": "x"}')
    with_login, app = files.url.replace("//", f"//u:{secret}@"), ["--image=team/app:v1"]
    helm = servers.tool("helm").removesuffix("/helm")
    runs = [
        (["build", "-f", manifest, "-o", "b.tar", f"--file={with_login}/tool?token={secret}"], {}, 0),
        (["lock", f"--chart={with_login}/web.tgz", "--values", values], {"PATH": helm}, 0),
        (["lock", *app, f"--mirror=docker.io=http://u:{secret}@{registry.host}"], {}, 0),
        (["lock", *app, f"--mirror=docker.io=http://u:{secret}@bad host:x"], {}, 2),
        (["lock", *app, *through(registry)], {"DOCKER_CONFIG": str(given)}, 0),
        (["lock", *app, *through(registry)], {"DOCKER_CONFIG": str(given / "bad")}, 2),
        (["lock", *app, *through(registry)], {"DOCKER_CONFIG": str(given / "helped"), "PATH": str(given)}, 4),
        (["lock", *app, *through(registry)], {"http_proxy": f"http://u:{secret}@127.0.0.1:x"}, 5),
        (["lock", f"--file={echo.url}/x?X-Amz-Signature={secret}"], {}, 4),
        (["resolve", "-f", config, f"--file={with_login}/tool?token={secret}"], {}, 0),
        (["resolve", "-f", broken], {}, 2),
        (["push", "b.tar", "-f", config, "--namespace=n", "--receipt=r"], {}, 0),
        (["push", "b.tar", "--registry", echo.url, "--username=u", "--password-stdin"], {}, 4),
        (["push", "b.tar", "--registry", f"http://u:{secret}@{registry.host}"], {}, 2),
        (["push", "b.tar", "--registry", registry.url, "--password", secret], {}, 2),
        (["push", "b.tar", "--registry", registry.url, f"--username=u:{secret}"], {}, 2),
        (["sync", "-f", manifest, "--registry", echo.url, "--metrics=m"], login("u", secret), 4),
        (["check", "-f", config], {}, 7),
        (["config", "kubekey", "-f", config, "-o", "etc"], login("u", secret), 0),
        (["export", "b.tar", "--format=kubekey", "-f", config, "-o", "a.tar.gz"], {}, 0),
    ]
    for args, env, code in runs:
        for form in "--verbose", "--json":
            run(*args, form, "--retries=0", env=env, code=code, stdin=secret.encode()).omits(secret, encoded)
    written = [path.read_bytes() for folder in (run.cwd, run.home) for path in folder.rglob("*") if path.is_file()]
    assert len(written) > 5 and not any(secret.encode() in data or encoded.encode() in data for data in written)
    assert lock_of(run / "b.tar")["files"][0]["url"] == f"{files.url}/tool"
    assert files.seen("GET", "/tool")[0].headers["Authorization"] == "Basic " + encoded
