"""Pushing to Harbor: the stand-in, and the real one that BUNDLE_TEST_HARBOR names."""

import json
import os
import secrets
import time
from urllib.parse import unquote, urlsplit

import pytest
from rig import content, servers
from rig.harbor import ADMIN, Admin, rights
from support import MIB, ROOT, cluster, login, through

REAL = os.environ.get("BUNDLE_TEST_HARBOR")


class Site:
    def __init__(self, run, endpoint, account):
        self.run, self.endpoint, self.account = run, endpoint, account
        self.admin = Admin(endpoint)
        self.name = "t" + secrets.token_hex(4)  # for this test's project and accounts

    def command(self, *args, account=None, namespace=True, **options):
        flags = ["--registry", self.endpoint.url, *(["--namespace", self.name] if namespace else [])]
        trust = ["--insecure-skip-tls-verify"] if self.endpoint.url.startswith("https") else []
        return self.run(*args, *flags, *trust, env=login(*account or self.account), **options)

    def push(self, *args, **options):
        return self.command("push", *args, **options)

    def has_project(self):
        return self.endpoint.call("HEAD", f"/api/v2.0/projects?project_name={self.name}").status == 200

    def stored_bytes(self):
        return self.admin.call("GET", f"projects/{self.name}/summary").json()["quota"]["used"]["storage"]


@pytest.fixture(params=["stand-in", "real"] if REAL else ["stand-in"])
def harbor(request, run, build, source):
    content.put_image(source, "team/app:v1")
    content.put_image(source, "team/other:v1")
    build("team/app:v1", "team/other:v1", "--arch=amd64,arm64")
    if request.param == "stand-in":
        yield Site(run, request.getfixturevalue("stand_in"), ADMIN)
        return
    url = urlsplit(REAL)
    endpoint, account = servers.Endpoint(0), (unquote(url.username), unquote(url.password))
    endpoint.host = url.netloc.split("@")[-1]
    endpoint.url, endpoint.authorization = f"{url.scheme}://{endpoint.host}", servers.basic(*account)
    yield Site(run, endpoint, account)
    Admin(endpoint).configure(read_only=False, project_creation_restriction="everyone")


@pytest.mark.parametrize("flags, public", [([], "false"), (["--public"], "true")])
def test_a_missing_project_is_created(harbor, source, flags, public):
    planned = harbor.push("--dry-run", *flags)
    planned.says("Would create", f"Would add {harbor.endpoint.host}/{harbor.name}/app")
    assert not harbor.has_project()
    done = harbor.push("--json", *flags).json
    assert done["projectsCreated"] == [harbor.name] and done["blobsMounted"] == 2
    planned.says(f"{done['bytesSent'] / 1000:.1f} kB to send")
    assert harbor.admin.call("GET", f"projects/{harbor.name}").json()["metadata"]["public"] == public
    assert content.pull(harbor.endpoint, f"{harbor.name}/app", "v1") == content.pull(source, "team/app", "v1")


def test_the_main_bundle_then_check(run, harbor, world):
    harbor.push(world.bundle).says("18 new")
    user, password = harbor.admin.robot(harbor.name, "project", rights(harbor.name, "repository:pull"))
    registry = f"privateRegistry: '{harbor.endpoint.host}', namespaceOverride: {harbor.name}"
    auths = f", auths: {{'{harbor.endpoint.host}': {{username: '{user}', password: '{password}'}}}}"
    run.write("good.yaml", cluster(registry + auths))
    run.write("anonymous.yaml", cluster(registry))
    harbor.command("check", "-f", "good.yaml", world.bundle, *world.catalog).says("No gaps")
    harbor.command("check", "-f", "anonymous.yaml", code=7).says("it is private", "no login")


def test_case_27_no_project_in_the_name_or_no_right_to_create_one(run, build, source, harbor):
    content.put_image(source, "pause:3.9")
    build("mirror.example.test/pause:3.9", "-o", "flat.tar")
    harbor.push("flat.tar", namespace=False, code=7).says("has no project", "--namespace")
    user = harbor.admin.user(harbor.name)
    harbor.admin.configure(project_creation_restriction="adminonly")
    harbor.push("b.tar", account=user, code=4).says(f'project "{harbor.name}" does not exist', "Only system admin")
    assert not harbor.has_project()


def test_a_wrong_password_and_a_missing_right_are_told_apart(harbor):
    harbor.admin.project(harbor.name)
    user, password = harbor.admin.user(harbor.name)
    harbor.push(account=(user, password), code=4).says("denies push access", user)
    harbor.push(account=(user, "wrong-secret"), code=4).says("refused the login", user).omits("wrong-secret")
    assert harbor.stored_bytes() == 0


def test_case_32_robots(harbor):
    harbor.admin.project(harbor.name)
    reader = harbor.admin.robot("reader", "project", rights(harbor.name, "repository:pull"))
    name, secret = harbor.admin.robot("seed", "project", rights(harbor.name, "repository:push"))
    harbor.push(account=reader, code=4).says("repository:push")
    harbor.push(account=("robot", secret), code=4).says('"robot"', "single quotes").omits(secret)
    harbor.push("--username", name, "--password-stdin", stdin=secret.encode() + b"\r\n").says("quota is not checked")


def test_the_shipped_robot_permissions_are_enough(harbor):
    shipped = json.loads((ROOT / "registry/harbor-robot.json").read_text())
    robot = harbor.admin.robot(harbor.name, shipped["level"], shipped["permissions"])
    harbor.admin.configure(project_creation_restriction="adminonly")
    harbor.push(account=robot).says("Created")
    harbor.name += "q"
    harbor.admin.project(harbor.name, storage_limit=1000)
    harbor.push(account=robot, code=7).says("its quota has 1.0 kB left")


def test_case_28_immutable_tags(build, source, harbor):
    harbor.admin.make_immutable(harbor.admin.project(harbor.name))
    harbor.push()
    harbor.push().says("2 unchanged; 0 B sent")
    old, new = content.digest_of(source, "team/app:v1"), content.put_image(source, "team/app:v1", seed=1)
    build("team/app:v1", "--arch=amd64,arm64")
    harbor.push(code=7).says("immutable", old, new)
    assert content.digest_of(harbor.endpoint, f"{harbor.name}/app:v1") == old


def test_case_30_quota(build, source, harbor):
    content.put_image(source, "team/big:v1", ["amd64"], size=3 * MIB)
    build("team/big:v1")
    harbor.admin.project(harbor.name, storage_limit=MIB)
    harbor.push(code=7).says("1.0 MB left", "3.2 MB are to be added")
    assert harbor.stored_bytes() == 0
    blind = harbor.admin.robot("seed", "project", rights(harbor.name, "repository:push"))
    refused = harbor.push("--verbose", account=blind, code=7)
    refused.says("too little quota", "will exceed the configured upper limit").omits("password", "will retry")


def test_read_only_mode_and_proxy_caches(harbor, source):
    harbor.admin.proxy_cache(harbor.name, source.url)
    harbor.push(code=7).says("proxy-cache project")
    blind = harbor.admin.robot("seed", "project", rights(harbor.name, "repository:pull"))
    harbor.push(account=blind, code=4)
    harbor.name += "r"
    harbor.admin.configure(read_only=True)
    time.sleep(0.1)
    harbor.push(code=7).says("read-only mode")


def test_a_project_that_demands_signatures(build, source, harbor):
    harbor.admin.project(harbor.name, metadata={"public": "false", "enable_content_trust_cosign": "true"})
    harbor.push().says("only signed images", "2 new")
    harbor.push().says("2 unchanged")
    blind = harbor.admin.robot("seed", "project", rights(harbor.name, "repository:push"))
    harbor.push(account=blind, code=7).says("artifact:read")
    build("team/app:v1")
    harbor.push(code=7).says("losing arm64")


def test_a_delta_and_a_sync(run, build, source, harbor):
    content.put_image(source, "team/new:v1")
    build("team/new:v1", "--arch=amd64,arm64", "--since=b.tar", "-o", "delta.tar")
    harbor.push("delta.tar", code=7).says("relies on its base")
    assert not harbor.has_project()
    harbor.push("b.tar")
    assert harbor.push("delta.tar", "--json").json["blobsMounted"] == 2
    sync = ["sync", "--image=team/app:v1", "--image=team/new:v1", "--arch=amd64,arm64", *through(source)]
    harbor.command(*sync).says("2 unchanged")
    harbor.name += "s"
    harbor.command(*sync).says("Created", "2 new")


def test_a_referrer_is_listed_under_its_subject(build, source, harbor):
    subject = content.put_image(source, "team/signed:v1")
    raw = content.get(source, "team/signed", "manifests", subject)
    entry = content.put_platform(source, "team/signed", "unknown", [b"sbom"],
                                 subject=content.describe(content.DOCKER.listing, raw))
    content.put_index(source, "team/signed", subject.replace(":", "-"), [entry])
    build("team/signed:v1", "--signatures")
    harbor.push()
    listing = harbor.endpoint.call("GET", f"/v2/{harbor.name}/signed/referrers/{subject}")
    fallback = f"{harbor.name}/signed", "manifests", subject.replace(":", "-")
    listed = listing.body if listing.status == 200 else content.get(harbor.endpoint, *fallback)
    assert entry["digest"].encode() in listed
