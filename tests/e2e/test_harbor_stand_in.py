"""Replays testdata/harbor-exchanges.jsonl, recorded from Harbor v2.15.2 and v2.9.5, against the stand-in."""

import base64
import json
import re
import time
from urllib.parse import urlsplit

from rig import content
from rig.harbor import ADMIN, Admin, rights
from rig.servers import basic
from support import ROOT

# What the stand-in does not model, because `bundle` never asks for it.
NOT_MODELLED = re.compile(
    r"ping\.no-slash|api\.(ping|v1-path)|project\.list|cookie\.project-create\.with|robot\.(create|users-current)"
    r"|upload\.(post\.no-trailing|put\.transfer)|chunked\.|resume\.|quota\.(chunked|usage)|expiry\.|catalog\."
    r"|repositories\.|referrer|helm\.(api|chartrepo)|tags\.list\."
    r"|manifest\.(delete|put\.plus|put\.image-config-not|put\.foreign)"
)


class Replay:
    def __init__(self, harbor):
        self.harbor, self.admin = harbor, Admin(harbor)
        self.accounts = {"admin": ADMIN, "dev": self.admin.user("dev")}
        self.upload = self.token = ""

    def basic(self, who):
        name = who.split(",")[0]
        wrong = name not in self.accounts or "wrong" in who
        return basic(name, "wrong" if wrong else self.accounts[name][1])

    def authorization(self, text):
        if text.startswith("Basic <"):
            return self.basic(text[7:-1])
        if not (wanted := re.fullmatch(r"Bearer <token of (.*?)(?: for (.*?))?>", text)):
            return "Bearer " + (self.token if "before the project" in text else "garbage")
        login = {"Authorization": "" if wanted[1] == "anonymous" else self.basic(wanted[1])}
        scopes = "".join(f"&scope={scope}" for scope in (wanted[2] or "").split() if ":" in scope)
        reply = self.harbor.call("GET", "/service/token?service=harbor-registry" + scopes, b"", login)
        return "Bearer " + reply.json()["token"]

    def send(self, request):
        headers = {**request["headers"], "Host": request["headers"].get("Host", "harbor.test")}
        headers["Authorization"] = self.authorization(headers["Authorization"]) if "Authorization" in headers else ""
        headers.pop("Content-Length", None)
        path = request["path"]
        if "UUID" in path:
            state = urlsplit(self.upload)
            path = re.sub(r"/v2/.*UUID", state.path, path).replace("_state=STATE-AT-0", state.query)
        reply = self.harbor.call(request["method"], path, request.get("body", "").encode(), headers)
        if reply.status == 202:
            self.upload = reply.headers.get("Location", "")
        return reply


def essentials(status, headers, body, claims):
    code = re.search(r'"code": ?"(\w+)"', body)
    return status, headers.get("Www-Authenticate"), code and code[1], claims


def test_the_stand_in_answers_as_harbor_did(stand_in):
    replay, compared, differences = Replay(stand_in), 0, []
    for line in (ROOT / "testdata/harbor-exchanges.jsonl").read_text().splitlines():
        recorded = json.loads(line)
        name, wanted = recorded["name"], recorded["response"]
        if NOT_MODELLED.match(name):
            continue
        set_up(replay, recorded)
        reply = replay.send(recorded["request"])
        claims = None
        if "token_claims" in wanted and reply.status == 200:
            replay.token = reply.json()["token"]
            claims = json.loads(base64.urlsafe_b64decode(replay.token.split(".")[1] + "=="))
        ours = essentials(reply.status, reply.headers, reply.body.decode(errors="replace"), claims)
        theirs = essentials(wanted["status"], wanted["headers"], wanted["body"], wanted.get("token_claims"))
        compared += 1
        if ours != theirs:
            differences.append(f"{name}: {ours} != {theirs}")
    assert not differences, "\n".join(differences)
    assert compared > 180


def plant(registry, repo, digest, size=10):
    """The recording has the digests of the blobs that its set-up uploaded, not their bytes."""
    link = registry.data / f"docker/registry/v2/repositories/{repo}/_layers/sha256/{digest[7:]}/link"
    for path, data in (link, digest.encode()), (registry.blob_file(digest), bytes(size)):
        path.parent.mkdir(parents=True, exist_ok=True)
        if not path.exists():
            path.write_bytes(data)


def plant_blobs_of(registry, repo, manifest):
    for blob in [manifest["config"], *manifest["layers"]] if "config" in manifest else []:
        plant(registry, repo, blob["digest"])


def set_up(replay, recorded):
    """The calls that the recording leaves out, each before the first exchange that needs it."""
    name, request, admin = recorded["name"], recorded["request"], replay.admin
    projects, backend = replay.harbor.projects, replay.harbor.backend
    repo = re.sub(r"^/v2/|/(manifests|blobs)/.*", "", request["path"])

    def robot(robot_name, level, permissions):
        account = admin.robot(robot_name, level, permissions)
        replay.accounts[account[0]] = account

    if name == "ping.anonymous":
        admin.project("library", public=True)
        admin.project("other")
    elif name == "token.good-password.after-lock":
        time.sleep(1.6)
    elif name == "robot.token":
        for robot_name, action in ("ci", "push"), ("pushonly", "push"), ("pullonly", "pull"):
            robot(robot_name, "project", rights("priv", "repository:" + action))
        robot("all", "system", rights("*", "repository:push"))
        for robot_name in "maker", "makeronly":
            robot(robot_name, "system", rights("/", "project:create"))
    elif name == "quota.blob.put":
        admin.project("small", storage_limit=1000)
        request["body"] = "x" * 2048
    elif name == "quota.mount":
        plant(backend, "priv/app", re.search("sha256:[0-9a-f]+", request["path"])[0], 2048)
    elif name == "quota.manifest":
        projects["small"].sizes["earlier"] = 900
    elif name == "index.put.sparse.child-uploaded-as-blob":
        for child in json.loads(request["body"])["manifests"]:
            plant(backend, repo, child["digest"])
    elif name == "manifest.head.old-digest-after-move":
        old = content.get(backend, "priv/app", "manifests", request["path"].rsplit("/", 1)[1])
        plant_blobs_of(backend, repo, json.loads(old))
        backend.call("PUT", request["path"], old, {"Content-Type": content.OCI.manifest})
    elif name == "immutable.first-put":
        admin.make_immutable(admin.project("imm"))
    elif name == "policy.cosign-required.put":
        admin.project("signed", metadata={"enable_content_trust_cosign": "true"})
    elif name in ("pull.public.no-auth", "policy.prevent-vulnerable.no-scanner.get"):
        projects.setdefault("vul", projects["priv"])
        content.put_image(backend, f"{repo}:v1", ["amd64"], index=False, types=content.OCI)
    admin.configure(read_only=name.startswith("read-only"),
                    project_creation_restriction="adminonly" if name.startswith("adminonly") else "everyone")
    if "UUID" in request["path"] and name not in ("upload.post-put.put", "upload.put.after-wrong-digest"):
        replay.upload = backend.call("POST", f"/v2/{repo}/blobs/uploads/").headers["Location"]
    if request["method"] == "PUT" and "/manifests/" in request["path"] and recorded["response"]["status"] == 201:
        plant_blobs_of(backend, repo, json.loads(request["body"]))
