"""What sources offer, and how we reach them."""

import base64
import json

import pytest
from rig import content, servers
from rig.front import Front, as_json, refusal
from rig.harbor import ADMIN, Admin
from rig.servers import Reply
from support import MAIN, lock_of, login, through


def layers_fetched(front):
    return [asked for asked in front.seen("GET", "/blobs/") if asked.sent > 1000]


def test_case_3_all_missing_tags_are_reported_before_any_layer(run, build, source, front):
    content.put_image(source, "team/app:v0")
    index = json.loads(content.get(source, "team/app", "manifests", "v0"))
    for number in set(range(1, 121)) - {40, 90}:
        content.put_manifest(source, "team/app", f"v{number}", index)
    run.write("list.txt", "".join(f"team/app:v{number}\n" for number in range(1, 121)))
    errors = build("-f", "list.txt", "--json", code=3).json["errors"]
    assert [(e["kind"], e["item"][-3:]) for e in errors] == [("not_found", "v40"), ("not_found", "v90")]
    assert layers_fetched(front) == [] and run.names() == ["b.tar.partial.journal", "list.txt"]


def test_case_7_a_lone_amd64_manifest_is_never_relabelled(run, build, source):
    only = content.put_image(source, "team/old:v1", ["amd64"], index=False)
    content.put_image(source, "team/new:v1")
    for arches in "arm64", "amd64,arm64":
        build("team/old:v1", "--arch", arches, code=3).says("team/old:v1", "wanted arm64", "only for amd64")
    build("team/old:v1", "team/new:v1", "--arch=amd64,arm64", "--exclude=team/old@arm64")
    assert lock_of(run / "b.tar")["images"][1]["digest"] == only
    run("inspect").says("Left out", "docker.io/team/old:v1 for arm64")


def test_an_index_that_contradicts_its_config_is_refused(build, source):
    entry = content.put_platform(source, "team/app", "amd64", [content.tar({})])
    content.put_index(source, "team/app", "v1", [entry | {"platform": {"os": "linux", "architecture": "arm64"}}])
    build("team/app:v1", "--arch=arm64", code=3).says("labelled arm64", "config says amd64")


@pytest.mark.parametrize("arch, kept, whole", [
    ("amd64", {"amd64"}, False),
    ("aarch64", {"arm64/v8"}, False),
    ("arm/v7", {"arm/v7"}, False),
    ("amd64,arm64,arm", {"amd64", "arm64/v8", "arm/v6", "arm/v7", "unknown"}, True),
    ("all", {"amd64", "arm64/v8", "arm/v6", "arm/v7", "unknown"}, True),
])
def test_variants_and_attestations(run, build, source, target, arch, kept, whole):
    original = content.put_image(source, "team/app:v1", ["amd64", "arm64/v8", "arm/v6", "arm/v7", "unknown"])
    build("team/app:v1", "--arch", arch)
    run("push", "--registry", target.url)
    assert content.pull(target, "team/app", "v1") == {
        name: digest for name, digest in content.pull(source, "team/app", "v1").items() if name in kept}
    assert (content.digest_of(target, "team/app:v1") == original) == whole
    assert whole or original.encode() in content.get(target, "team/app", "manifests", "v1")


def test_a_nested_index_and_an_entry_with_no_platform_are_followed(run, build, source):
    entries = [content.put_platform(source, "team/app", arch, [content.tar({})]) for arch in ("amd64", "arm64")]
    del entries[1]["platform"]
    content.put_index(source, "team/app", "v1", [content.put_index(source, "team/app", None, entries)])
    build("team/app:v1", "--arch=arm64")
    assert run("inspect", "--json").json["images"][0]["platforms"] == ["arm64"]


def test_cases_10_and_11_a_digest_still_pulls(run, build, source, target):
    pinned = content.put_image(source, "tools/web:2")
    build(f"tools/web@{pinned}", f"tools/web:2@{pinned}", "tools/web:2").says("keeps all its platforms", "kB more")
    run("inspect").says(f"docker.io/tools/web@{pinned}")
    run("push", "--registry", target.url)
    assert set(content.pull(target, "tools/web", pinned)) == {"amd64", "arm64"}
    assert target.tags() == {"tools/web:2", f"tools/web:digest-{pinned[7:]}"}


def test_schema_1_and_foreign_layers_are_refused_by_name(build, source, front):
    kind = {"Content-Type": "application/vnd.docker.distribution.manifest.v1+prettyjws"}
    front.hook = lambda asked: Reply(200, b'{"schemaVersion":1}', kind) if "/old/" in asked.path else None
    content.put_image(source, "team/far:v1", ["amd64"], index=False)
    manifest = json.loads(content.get(source, "team/far", "manifests", "v1"))
    foreign = "application/vnd.docker.image.rootfs.foreign.diff.tar.gzip"
    manifest["layers"][0] |= {"mediaType": foreign, "urls": ["https://files.example.test/layer"]}
    content.put_manifest(source, "team/far", "v1", manifest)
    build("team/old:v1", "team/far:v1", code=3).says("schema 1", "foreign layers")


def test_kubesphere_4_errors_lead_to_mirror(run, world, source, files):
    (files.root / "main").mkdir()
    (files.root / "main/ks-core-1.1.3.tgz").write_text("<!DOCTYPE html><html>We have moved</html>")
    gone = [f"--mirror=docker.io={source.url}", f"--mirror=https://charts.kubesphere.io={files.url}"]
    errors = run("build", "--kubesphere=v4.1.2", *gone, "--json", code=3).json["errors"]
    assert len(errors) == 7 and all("reported gone" in e["hint"] and "--mirror" in e["hint"] for e in errors)
    assert "web page" in errors[0]["message"]


def test_kubeadms_pause_comes_from_its_fallback_and_says_so(run, build, source, target):
    content.put_image(source, "pause:3.10")
    others = [f"--exclude={name}" for name in ("kube-*", "calico/*", "*dns*", "pause:3.9")]
    build("--k8s=v1.31.2", "--only=images", *others, f"--mirror=registry.k8s.io={source.url}").says(
        "registry.k8s.io/pause:3.10 is taken under that name")
    run("push", "--registry", target.url)
    assert target.tags() == {"kubesphere/pause:3.10"}


def test_the_longest_mirror_wins_and_nothing_falls_back(run, build, source, target):
    content.put_image(source, "calico/node:v1")
    content.put_image(target, "deep/copy/node:v1", seed=1)
    build("calico/node:v1", f"--mirror=docker.io/calico={target.url}/deep/copy")
    assert lock_of(run / "b.tar")["images"][0]["sourceDigest"] == content.digest_of(target, "deep/copy/node:v1")
    build("calico/node:v1", f"--mirror=docker.io/calico={target.url}", code=3)
    build("calico/node:v1", f"--mirror=docker.io/cal={target.url}")


def test_zone_cn_fetches_the_same_bundle_from_other_places(run, world, source, files):
    resolved = run("resolve", *MAIN, "--zone=cn", *world.catalog, "--json").json
    for image in resolved["images"]:
        origin = f"docker://{world.source.host}/{image['source'].removeprefix('docker.io/')}"
        copy = f"docker://{source.host}/{image['from'].split('/', 1)[1]}:{image['source'].split(':')[1]}"
        flags = ["--all", "--preserve-digests", "--src-tls-verify=false", "--dest-tls-verify=false"]
        run.tool("skopeo", "--insecure-policy", "copy", *flags, origin, copy)
    hosts = {f"--mirror={image['from'].split('/')[0]}={source.url}" for image in resolved["images"]}
    for file in resolved["files"]:
        run.write(files.root / file["from"].removeprefix("https://"), content.noise(file["path"], 20_000))
        hosts.add("--mirror=https://{0}={1}/{0}".format(file["from"].split("/")[2], files.url))
    hosts.add(f"--mirror=https://charts.kubesphere.com.cn={world.files.url}/charts.kubesphere.io")
    run("build", *MAIN, "--zone=cn", *world.catalog, *hosts, "-o", "cn.tar")
    assert (run / "cn.tar").read_bytes() == world.bundle.read_bytes()


def test_files_are_checked_or_pinned_and_the_output_says_which(run, files):
    data = b"#!/bin/sh\n"
    run.write(files.root / "tool", data)
    run("build", f"--file={files.url}/tool", "-o", "a/x.tar").says("first download", content.sha256(data))
    assert len([asked for asked in files.log if "Range" not in asked.headers]) == 1
    run("build", f"--file={files.url}/tool#sha256={content.sha256(data)}", "-o", "b/x.tar").omits("first download")
    run("build", f"--file={files.url}/tool#sha256={'0' * 64}", "-o", "c/x.tar", code=6).says("does not match")
    run("build", f"--file={files.url}/no1", f"--file={files.url}/no2", code=3).says("no1", "no2")


def test_an_iso_takes_its_checksum_from_the_upstreams_list(run, files):
    flags = ["--with=iso-ubuntu-22.04", f"--mirror=https://github.com/kubesphere/kubekey/releases/download={files.url}"]
    run.write(files.root / "v3.1.12/ubuntu-22.04-debs-amd64.iso", b"iso")
    sums = files.root / "v3.1.12/ubuntu-22.04-debs.iso.sha256sum.txt"
    sums.write_text(f"{'1' * 64}  ubuntu-22.04-debs-amd64.iso\n")
    run("build", *flags, "-o", "x.tar", code=6)
    sums.write_text(f"{'1' * 64}  ubuntu-22.04-debs-arm64.iso\n{content.sha256(b'iso')}  ubuntu-22.04-debs-amd64.iso\n")
    run("build", *flags, "-o", "x.tar")
    run("inspect").says("repository/amd64/ubuntu/22.04/ubuntu-22.04-amd64.iso", "checksum: upstream")


def test_earlier_bundles_are_the_cache(run, build, source, front):
    for name in "team/a:v1", "team/b:v1":
        content.put_image(source, name)
    build("team/a:v1", "-o", "old/a.tar")
    for flags, layers in (["-o", "old/b.tar"], 1), (["-o", "x/b.tar", "--reuse=old/a.tar"], 1), (
            ["-o", "old/c.tar", "--no-reuse"], 3):
        front.log.clear()
        build("team/a:v1", "team/b:v1", *flags)
        assert len(layers_fetched(front)) == layers
        assert bool(front.seen("GET", "team/a/manifests")) == (layers == 3)
    assert (run / "old/b.tar").read_bytes() == (run / "old/c.tar").read_bytes()


def test_a_redirect_to_another_host_gets_no_credentials(run, start, source, stand_in, target):
    Admin(stand_in).project("team")
    content.put_image(target, "team/app:v1")
    store = start(Front(target))
    redirect = lambda asked: Reply(307, headers={"Location": store.url + asked.path + "?sig=1"})  # noqa: E731
    stand_in.hook = lambda asked: redirect(asked) if "/blobs/" in asked.path else None
    auth = base64.b64encode(":".join(ADMIN).encode()).decode()
    run("build", "--image=team/app:v1", *through(stand_in), code=4).says("docker login")
    run.write(run.home / ".docker/config.json", json.dumps({"auths": {f"http://{stand_in.host}/v1/": {"auth": auth}}}))
    run("build", "--image=team/app:v1", *through(stand_in))
    assert store.log and not any("Authorization" in asked.headers for asked in store.log)


def test_a_credential_helper_and_an_identity_token(run, source, front):
    content.put_image(source, "team/app:v1")
    helper = run.write("bin/docker-credential-vault", (
        f'#!/bin/sh\nread -r host; [ "$1 $host" = "get {front.host}" ] || exit 1\n'
        'echo \'{"Username":"<token>","Secret":"refresh-1"}\'\n'))
    helper.chmod(0o755)
    run.write("docker/config.json", json.dumps({"credHelpers": {front.host: "vault"}}))

    def oauth(asked):
        if asked.path == "/token":
            return as_json(200, {"access_token": "good"}) if b"refresh_token=refresh-1" in asked.body else Reply(401)
        if asked.headers.get("Authorization") != "Bearer good":
            return refusal(401, "UNAUTHORIZED", "no", Www_Authenticate=f'Bearer realm="{front.url}/token"')

    front.hook = oauth
    run("build", "--image=team/app:v1", *through(front), code=4, env={"DOCKER_CONFIG": "docker"}).says("not on PATH")
    run("build", "--image=team/app:v1", *through(front), env={"DOCKER_CONFIG": "docker", "PATH": str(helper.parent)})


@pytest.mark.parametrize("manner", ["refuses a batch", "grants only the first"])
def test_a_token_service_that_dislikes_batches(build, source, front, manner):
    names = [f"team/app{i}:v1" for i in range(4)]
    for name in names:
        content.put_image(source, name)

    def picky(asked):
        if asked.path == "/token":
            scopes = asked.query("scope")
            refused = len(scopes) > 1 and manner == "refuses a batch"
            return Reply(400) if refused else as_json(200, {"token": scopes[0].split(":")[1]})
        if f"/v2/{asked.headers.get('Authorization', '')[7:]}/" not in asked.path:
            return refusal(401, "UNAUTHORIZED", "no", Www_Authenticate=f'Bearer realm="{front.url}/token"')

    front.hook = picky
    build(*names).says("4 images")


def test_case_31_a_private_ca(run, start, tmp_path, pki):
    registry = start(servers.Registry(tmp_path / "tls", pki))
    content.put_image(registry, "team/app:v1")
    flags = ["lock", "--image=team/app:v1", *through(registry)]
    run(*flags, code=4).says("unknown issuer", "--ca-file").omits("insecure")
    run(*flags, "--ca-file", pki.ca)
    run(*flags, "--insecure-skip-tls-verify")
    run(*flags, env={"SSL_CERT_FILE": str(pki.ca)})
    run.write(run.home / f".config/containers/certs.d/{registry.host}/ca.crt", pki.ca.read_bytes())
    run(*flags)


def test_a_client_certificate(run, start, tmp_path, pki, world):
    registry = start(servers.Registry(tmp_path / "mtls", pki, http={"tls": {"clientcas": [str(pki.ca)]}}))
    push = ["push", world.bundle, "--registry", registry.url, "--ca-file", pki.ca]
    run(*push, code=4).says("client certificate")
    run(*push, "--cert-file", pki.client_cert, "--key-file", pki.client_key)
    for name, path in ("client.cert", pki.client_cert), ("client.key", pki.client_key):
        run.write(run.home / f".config/containers/certs.d/{registry.host}/{name}", path.read_bytes())
    run(*push).says("18 unchanged")


def test_https_to_a_plain_registry_says_what_to_write(run, world, target):
    run("push", world.bundle, "--registry", target.host, code=4).says(f"http://{target.host}")


def test_case_19_only_the_proxy_leads_out(run, start, source, pki, stand_in):
    content.put_image(source, "team/app:v1")
    registry, tokens, store = (start(Front(source, pki)) for _ in range(3))
    proxy = start(Front())
    proxy.tunnels = {f"{name}.example.test:443": server.port
                     for name, server in (("hub", registry), ("auth", tokens), ("cdn", store))}
    tokens.hook = lambda asked: as_json(200, {"token": "good"})

    def hub(asked):
        if "Authorization" not in asked.headers:
            return refusal(401, "UNAUTHORIZED", "no", Www_Authenticate='Bearer realm="https://auth.example.test/t"')
        if "/blobs/" in asked.path:
            return Reply(307, headers={"Location": "https://cdn.example.test" + asked.path})

    registry.hook = hub
    env = {"HTTPS_PROXY": proxy.url, "HTTP_PROXY": proxy.url, "NO_PROXY": "127.0.0.1", **login(*ADMIN)}
    run("sync", "--image=hub.example.test/team/app:v1", "--registry", stand_in.url, "--ca-file", pki.ca, env=env)
    assert {asked.target for asked in proxy.log} == set(proxy.tunnels)
    assert set(content.pull(stand_in, "team/app", "v1")) == {"amd64"}


def test_an_earlier_bundle_cannot_lend_its_image_to_another_name(run, build, source):
    good, other = content.put_image(source, "team/good:v1"), content.put_image(source, "team/other:v1")
    run("lock", "--image=team/other:v1", *through(source), "-o", "l")
    forged = json.loads((run / "l").read_text())
    assert forged["images"][0]["sourceDigest"] == other
    forged["images"][0]["sourceDigest"] = good
    build("-f", run.write("l", json.dumps(forged)), "-o", "old.tar", code=2).says("source index does not match")
    del forged["images"][0]["sourceIndex"]
    build("-f", run.write("l", json.dumps(forged)), "-o", "old.tar")
    build("team/good:v1")
    assert content.pull(source, "team/good", "v1")["amd64"] in lock_of(run / "b.tar")["manifests"]


def test_a_query_stays_out_of_the_lock_and_cannot_merge_two_files(run, files):
    (files.root / "get").write_bytes(b"x")
    run("build", f"--file={files.url}/get?key=a", f"--file={files.url}/get?key=b", code=2).says("only in their query")
    run("lock", f"--file={files.url}/get?jwt=planted&version=2&code=planted", "-o", "l").omits("planted")
    assert json.loads((run / "l").read_text())["files"][0]["url"] == f"{files.url}/get?version=2"


def test_a_token_service_on_the_same_host_keeps_its_own_port(build, source, front):
    """GitLab's layout. A realm on port 80 is reached through a proxy here, which needs no privilege."""
    content.put_image(source, "team/app:v1")

    def hook(asked):
        if asked.target.startswith("http://127.0.0.1/jwt/auth"):
            return as_json(200, {"token": "granted"})
        asked.target = asked.target.removeprefix(front.url)
        challenge = 'Bearer realm="http://127.0.0.1/jwt/auth",service="container_registry"'
        return None if "Authorization" in asked.headers else refusal(401, "DENIED", "", Www_Authenticate=challenge)

    front.hook = hook
    build("team/app:v1", env={"http_proxy": front.url})
