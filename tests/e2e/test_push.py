"""Tags, and the things that stand between us and a registry."""

import pytest
from rig import content, servers
from rig.front import Front, refusal
from rig.harbor import ADMIN, Admin, Harbor
from rig.servers import Reply
from support import login

pytestmark = pytest.mark.transfer


@pytest.fixture(autouse=True)
def two_arches(build, source):
    content.put_image(source, "team/app:v1")
    build("team/app:v1", "--arch=amd64,arm64")


def test_a_tag_loses_no_architecture_without_force(run, build, gate):
    run("push", "--registry", gate.url)
    build("team/app:v1")
    gate.log.clear()
    run("push", "--registry", gate.url, code=7).says("losing arm64", "--force")
    assert gate.writes() == []
    run("push", "--registry", gate.url, "--force").says("Moved")


def test_a_moved_tag_is_reported_and_no_clobber_refuses_it(run, source, gate, target):
    old = content.put_image(target, "team/app:v1", ["amd64"], index=False, seed=1)
    new = content.digest_of(source, "team/app:v1")
    run("push", "--registry", gate.url, "--no-clobber", code=7).says(old, new)
    run("push", "--registry", gate.url, "--dry-run").says("Would move", old, new)
    assert gate.writes() == []
    (moved,) = run("push", "--registry", gate.url, "--json").json["targets"]
    assert (moved["state"], moved["previous"], moved["digest"]) == ("moved", old, new)


def test_a_tag_that_does_not_read_back_fails(run, gate):
    gate.hook = lambda asked: Reply(201) if asked.is_a("PUT", "/manifests/v1") else None
    run("push", "--registry", gate.url, code=7).says("now shows nothing")


def test_a_registry_that_states_no_digests(run, gate):
    def silent(asked):
        reply = gate.forward(asked)
        reply.headers.pop("Docker-Content-Digest", None)
        return reply

    gate.hook = silent
    run("push", "--registry", gate.url)
    run("push", "--registry", gate.url).says("1 unchanged")


def test_the_login_is_checked_once_and_no_cookie_is_replayed(run, stand_in):
    run("push", "--registry", stand_in.url, code=4).says("takes no push without a login")
    run("push", "--registry", stand_in.url, env=login(*ADMIN))
    assert not any("Cookie" in asked.headers for asked in stand_in.log)
    assert not any(a.headers.get("Authorization", "").startswith("Basic") for a in stand_in.log if "/v2/" in a.path)
    run("push", "--registry", stand_in.url, env=login("admin", "wrong"), code=4)
    assert stand_in.failed_logins == 1


def test_tokens_that_expire_mid_push_are_renewed(run, stand_in, source):
    def expire(asked):
        if len(stand_in.log) % 5 == 0 and stand_in.log[-2].path != "/service/token":
            stand_in.tokens.clear()

    stand_in.hook = expire
    run("push", "--registry", stand_in.url, "--jobs=1", env=login(*ADMIN))
    assert len(stand_in.seen("GET", "/service/token")) > 5
    assert content.pull(stand_in, "team/app", "v1") == content.pull(source, "team/app", "v1")


def test_an_account_that_cannot_ask_about_projects_still_creates_one(run, stand_in):
    stand_in.hook = lambda asked: Reply(401) if asked.is_a("HEAD", "/api/") else None  # as with an OIDC CLI secret
    for expected in "Created", "unchanged":
        run("push", "--registry", stand_in.url, env=login(*ADMIN)).says(expected)


def test_a_refused_mount_becomes_an_upload(run, build, source, stand_in):
    content.put_image(source, "other/app:v1")
    build("team/app:v1", "other/app:v1")
    stand_in.hook = lambda asked: refusal(401, "UNAUTHORIZED", "no") if asked.query("mount") else None
    assert run("push", "--registry", stand_in.url, "--json", env=login(*ADMIN)).json["blobsMounted"] == 0
    assert set(content.pull(stand_in, "other/app", "v1")) == set(content.pull(stand_in, "team/app", "v1"))


@pytest.mark.parametrize("origin, code", [(None, 0), ("", 0), ("http://127.0.0.1", 0), ("http://localhost:1", 4)])
def test_case_29_a_tls_front_end_with_a_wrong_location(run, start, target, pki, origin, code):
    harbor = start(Harbor(target, pki))  # the registry behind it writes http:// into each Location
    Admin(harbor).project("team")

    def relocate(asked):
        reply = harbor.answer(asked)
        if origin is not None and "Location" in reply.headers:
            reply.headers["Location"] = reply.headers["Location"].replace("http://" + harbor.host, origin)
        return reply

    harbor.hook = relocate
    result = run("push", "--registry", harbor.url, "--ca-file", pki.ca, env=login(*ADMIN), code=code)
    result.says("X-Forwarded-Proto" if code else "1 new")


@pytest.mark.parametrize("reply, code, phrases", [
    (Reply(413, b"<html><h1>413 Request Entity Too Large</h1></html>"), 7, ["Entity Too Large", "client_max_body"]),
    (Reply(403, b"<html>Blocked by policy 17</html>"), 7, ["HTTP 403: Blocked by policy 17", "proxy or firewall"]),
    (Reply(405, b"pull only"), 7, ["HTTP 405: pull only", "takes no uploads"]),
    (Reply(400, b'{"errors": 7}'), 7, ["HTTP 400"]),
    (Reply(507, b""), 7, ["out of storage"]),
    (refusal(403, "DENIED", "denied: can not push artifact to a proxy project: p"), 7, ["proxy-cache"]),
    (refusal(403, "DENIED", "no"), 4, ["denied push access to team/app"]),
])
def test_a_refusal_is_shown_with_its_cause_and_not_retried(run, gate, target, reply, code, phrases):
    gate.hook = lambda asked: reply if asked.method == "PUT" else None
    run("push", "--registry", gate.url, "--jobs=1", code=code).says("hint:", *phrases).omits("<html>")
    assert len(gate.seen("PUT")) == 1 and target.tags() == set()


def test_a_web_site_is_not_taken_for_a_registry(run, start):
    site = start(Front())
    site.hook = lambda asked: Reply(200, b"<html>portal</html>", {"Content-Type": "text/html"})
    run("push", "--registry", site.url, code=3).says("web page")
    run("push", "--registry", f"http://127.0.0.1:{servers.free_port()}", code=5).says("cannot reach")


def test_a_tag_that_another_writer_sets_during_the_upload_keeps_its_architecture(run, build, source, gate, target):
    content.put_image(source, "team/app:v1")
    build("team/app:v1")

    def hook(asked):
        if asked.is_a("PUT", "/blobs/") and not target.tags():
            content.put_image(target, "team/app:v1", ["arm64"])

    gate.hook = hook
    run("push", "--registry", gate.url, "--jobs=1", code=7).says("losing arm64")
    assert set(content.pull(target, "team/app", "v1")) == {"arm64"}


@pytest.mark.parametrize("at_site, code, kept", [
    ([b"vendor", b"site"], 0, True), ([b"site"], 7, True), ([], 0, False)])
def test_signatures_made_at_the_site_are_not_overwritten(run, build, source, target, at_site, code, kept):
    tag = content.put_image(source, "team/app:v1", ["amd64"], index=False).replace(":", "-") + ".sig"
    content.put_platform(source, "team/app", "unknown", [b"vendor"], tag=tag)
    before = content.put_platform(target, "team/app", "unknown", at_site, tag=tag)["digest"]
    build("team/app:v1", "--signatures")
    run("push", "--registry", target.url, code=code)
    assert (content.digest_of(target, f"team/app:{tag}") == before) == kept


def test_a_redirect_to_the_registrys_store_is_not_followed(run, build, source, gate, start):
    for seed in 1, 2:
        content.put_image(source, "team/app:v1", seed=seed)
        build("team/app:v1")
        store = start(Front())
        moved = Reply(307, headers={"Location": store.url})
        gate.hook = lambda asked: moved if asked.is_a("HEAD", "/blobs/") and gate.forward(asked).status == 200 else None
        uploaded = run("push", "--registry", gate.url, "--json").json["blobsUploaded"]
    assert store.log == [] and uploaded == 2


def test_a_slow_upload_is_not_taken_for_a_stalled_one(run, build, source, gate):
    content.put_image(source, "team/app:v1", ["amd64"], size=400_000)
    build("team/app:v1")
    gate.read_slowly(100_000)
    run("push", "--registry", gate.url, "--stall-timeout=2", "--retries=0")
