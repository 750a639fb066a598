"""A stand-in for Harbor: its tokens, projects and refusals, in front of a real docker-registry.

test_harbor_stand_in.py holds it against recordings of the real thing.
"""

import base64
import json
import re
import secrets
import time
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import unquote

from rig.content import ACCEPT, Json
from rig.corpus import digest
from rig.front import Front, Request, as_json, refusal
from rig.servers import Endpoint, Pki, Reply, basic

ADMIN = ("admin", "stand-in-Admin-1")
READ_ONLY = "The system is in read only mode. Any modification is prohibited."
ROUTE = re.compile(r"/v2/([a-z0-9._/-]+?)/(blobs/uploads|blobs|manifests|tags|referrers)/([^/]*)")


@dataclass
class Project:
    metadata: dict[str, str]
    members: set[str]
    limit: int = -1
    registry_id: int = 0
    immutable: bool = False
    sizes: dict[str, int] = field(default_factory=dict)


@dataclass
class Account:
    password: str
    permissions: list[Json] | None = None  # a robot's
    system: bool = False
    locked_until: float = 0


class Harbor(Front):
    def __init__(self, backend: Endpoint, pki: Pki | None = None) -> None:
        super().__init__(backend, pki)
        self.authorization = basic(*ADMIN)
        self.accounts = {ADMIN[0]: Account(ADMIN[1])}
        self.projects: dict[str, Project] = {}
        self.tokens: dict[str, Json] = {}
        self.settings: Json = {"read_only": False, "project_creation_restriction": "everyone"}
        self.failed_logins = 0

    def answer(self, asked: Request) -> Reply:
        if asked.method == "POST" and "sid=" in asked.headers.get("Cookie", ""):
            reply = refusal(403, "FORBIDDEN", "CSRF token invalid")
        elif asked.path == "/service/token":
            reply = self.token(asked)
        elif asked.path.startswith("/api/v2.0/"):
            reply = self.api(asked, asked.path.removeprefix("/api/v2.0/").split("/"))
        else:
            reply = self.registry(asked)
        reply.headers["Set-Cookie"] = "sid=stand-in; Path=/; HttpOnly"
        return reply

    def user(self, asked: Request) -> str:
        """Who the Basic login proves, if anyone. A wrong password locks a user out for 1.5 s."""
        kind, _, value = asked.headers.get("Authorization", "").partition(" ")
        name, _, password = base64.b64decode(value).decode().partition(":") if kind == "Basic" else ("", "", "")
        account = self.accounts.get(name)
        if account and account.password == password and time.monotonic() > account.locked_until:
            return name
        self.failed_logins += bool(name)
        if account and account.password != password and account.permissions is None:
            account.locked_until = time.monotonic() + 1.5
        return ""

    def may(self, user: str, name: str, resource: str, action: str) -> bool:
        project, account = self.projects.get(name), self.accounts.get(user)
        if not project or (action in ("pull", "read") and project.metadata.get("public") == "true"):
            return bool(project)
        if not account or account.permissions is None:
            return user == "admin" or user in project.members
        rules = [rule for rule in account.permissions if rule["namespace"] in (name, "*")]
        granted = [access for rule in rules for access in rule["access"]]
        actions = (action, "push") if action == "pull" else (action,)
        return any(access["resource"] == resource and access["action"] in actions for access in granted)

    def token(self, asked: Request) -> Reply:
        user, scopes = self.user(asked), " ".join(asked.query("scope")).split()
        if asked.method != "GET":
            return Reply(405, b"Method Not Allowed\n")
        if not user and not scopes:
            return Reply(401)
        access = []
        for name in (scope.split(":")[1] for scope in scopes):
            project = name.split("/")[0] if "/" in name else ""
            actions = [a for a in ("delete", "pull", "push") if self.may(user, project, "repository", a)]
            access.append({"type": "repository", "name": name, "actions": actions})
        claims = {"sub": user, "access": access}
        token = "e30." + base64.urlsafe_b64encode(json.dumps(claims).encode()).decode().rstrip("=")
        token += "." + secrets.token_hex(8)
        self.tokens[token] = claims
        return as_json(200, {"token": token, "access_token": "", "expires_in": 1800})

    def api(self, asked: Request, path: list[str]) -> Reply:
        user = self.user(asked)
        if path == ["systeminfo"]:
            return as_json(200, {"auth_mode": "db_auth", **(self.settings if user else {})})
        if not user:
            return refusal(401, "UNAUTHORIZED", "unauthorized")
        if asked.body and asked.headers.get("Content-Type") != "application/json":
            return refusal(422, "UNPROCESSABLE_ENTITY", "unsupported media type")
        body = json.loads(asked.body or "{}")
        if path == ["projects"] and asked.method == "HEAD":
            return Reply(200 if asked.query("project_name")[0] in self.projects else 404)
        if path == ["projects"]:
            return self.create_project(user, body)
        if asked.method != "GET":
            return self.administer(path, body) if user == "admin" else refusal(403, "FORBIDDEN", "forbidden")
        by_id = path[1].isdigit() and asked.headers.get("X-Is-Resource-Name") != "true"
        project = None if by_id else self.projects.get(path[1])
        if user == "admin" and not project:
            return refusal(404, "NOT_FOUND", f"project {path[1]} not found")
        if not project or not self.may(user, path[1], "artifact" if "artifacts" in path else "project", "read"):
            return refusal(403, "FORBIDDEN", "forbidden")
        if path[2:] == ["summary"]:
            quota = {"hard": {"storage": project.limit}, "used": {"storage": sum(project.sizes.values())}}
            return as_json(200, {"quota": quota} if self.may(user, path[1], "quota", "read") else {})
        if "artifacts" in path:
            return self.artifact(f"{path[1]}/{unquote(unquote(path[3]))}", path[5])
        proxy = {"registry_id": project.registry_id} if project.registry_id else {}
        return as_json(200, {"name": path[1], "metadata": project.metadata, **proxy})

    def stored(self, repo: str, version: str) -> Reply:
        assert self.backend
        return self.backend.call("GET", f"/v2/{repo}/manifests/{version}", headers=ACCEPT)

    def artifact(self, repo: str, tag: str) -> Reply:
        found = self.stored(repo, tag)
        if found.status != 200:
            return refusal(404, "NOT_FOUND", "artifact not found")
        return as_json(200, {"digest": digest(found.body), "references": found.json().get("manifests")})

    def create_project(self, user: str, body: Json) -> Reply:
        name, account = body["project_name"], self.accounts[user]
        metadata = {"public": "true" if body.get("public") else "false", **body.get("metadata", {})}
        may_create = {"resource": "project", "action": "create"}
        privileged = user == "admin" or any(may_create in rule["access"] for rule in account.permissions or [])
        if self.settings["read_only"]:
            return refusal(403, "DENIED", READ_ONLY)
        if not isinstance(metadata["public"], str):
            return refusal(422, "UNPROCESSABLE_ENTITY", "cannot unmarshal bool")
        if account.permissions is not None and not account.system:
            return refusal(403, "FORBIDDEN", "Only system level robot can create project")
        if self.settings["project_creation_restriction"] != "everyone" and not privileged:
            return refusal(403, "FORBIDDEN", "Only system admin can create project")
        if not re.fullmatch(r"[a-z0-9]+([._-][a-z0-9]+)*", name):
            return refusal(400, "BAD_REQUEST", "project name is not in lower case or contains illegal characters")
        project = Project(metadata, {user}, body.get("storage_limit", -1), body.get("registry_id", 0))
        if self.projects.setdefault(name, project) is not project:
            return refusal(409, "CONFLICT", f"The project named {name} already exists")
        return Reply(201)

    def administer(self, path: list[str], body: Json) -> Reply:
        if path == ["users"]:
            self.accounts[body["username"]] = Account(body["password"])
        elif path == ["robots"]:
            system = body["level"] == "system"
            name = "robot$" + ("" if system else body["permissions"][0]["namespace"] + "+") + body["name"]
            self.accounts[name] = Account(secrets.token_hex(12), body["permissions"], system)
            return as_json(201, {"name": name, "secret": self.accounts[name].password})
        elif path == ["registries"]:
            return Reply(201, headers={"Location": "/api/v2.0/registries/1"})
        elif path == ["configurations"]:
            self.settings |= body
        elif path[2:] == ["immutabletagrules"]:
            self.projects[path[1]].immutable = True
        else:
            return refusal(404, "NOT_FOUND", "not modelled")
        return Reply(201)

    def denial(self, asked: Request, needs: list[tuple[str, str]]) -> Reply | None:
        """Only a request with no credentials gets a Bearer challenge."""
        header = asked.headers.get("Authorization", "")
        claims = self.tokens.get(header.removeprefix("Bearer "), {})
        user = claims.get("sub") or self.user(asked)
        scope = " ".join(f"repository:{repo}:pull{',push' * (action == 'push')}" for repo, action in needs)
        origin = self.url.split(":")[0] + "://" + asked.headers["Host"]
        bearer = f'Bearer realm="{origin}/service/token",service="harbor-registry"' + f',scope="{scope}"' * bool(scope)
        challenge = 'Basic realm="harbor"' if header else bearer
        for repo, action in needs:
            name = repo.split("/")[0]
            if "/" not in repo:
                return refusal(400, "BAD_REQUEST", f"bad request: invalid repository name: {repo}")
            if (header or action == "push") and name not in self.projects and repo == needs[0][0]:
                return refusal(401, "UNAUTHORIZED", ": ".join([f"project {name} not found"] * 2), Www_Authenticate="")
            rights = [a for e in claims.get("access", []) if e["name"].split("/")[0] == name for a in e["actions"]]
            if action not in rights and not (header and not claims and self.may(user, name, "repository", action)):
                reason = ": ".join([f"unauthorized to access repository: {repo}, action: {action}"] * 2)
                return refusal(401, "UNAUTHORIZED", reason, Www_Authenticate=challenge)
        if not needs and not user:
            return refusal(401, "UNAUTHORIZED", "unauthorized: unauthorized", Www_Authenticate=challenge)
        return None

    def registry(self, asked: Request) -> Reply:
        if asked.path == "/v2/":
            return self.denial(asked, []) or as_json(200, {})
        if not (route := ROUTE.fullmatch(asked.path)):
            return refusal(401, "UNAUTHORIZED", f"un-recognized request: {asked.path}", Www_Authenticate="")
        repo, kind, version = route.groups()
        writes = asked.method not in ("GET", "HEAD")
        needs = [(repo, "push" if writes or kind == "blobs/uploads" else "pull")]
        if denied := self.denial(asked, needs + [(source, "pull") for source in asked.query("from")]):
            return denied
        project = self.projects[repo.split("/")[0]]
        if writes:
            return self.write(asked, project, repo, kind, version)
        if kind == "manifests" and asked.method == "HEAD":  # answered from its database, whatever is accepted
            asked.headers |= ACCEPT
        reply = self.forward(asked)
        if kind in ("manifests", "tags") and reply.status == 404 and b"accept header" not in reply.body:
            return refusal(404, "NOT_FOUND", f"artifact {repo}:{version} not found")
        demands_signatures = project.metadata.get("enable_content_trust_cosign") == "true"
        if kind == "manifests" and reply.status == 200 and demands_signatures:
            return refusal(412, "PROJECTPOLICYVIOLATION", "The image is not signed by cosign.")
        return reply

    def write(self, asked: Request, project: Project, repo: str, kind: str, version: str) -> Reply:
        assert self.backend
        if self.settings["read_only"]:
            return refusal(403, "DENIED", READ_ONLY)
        if project.registry_id:
            return refusal(403, "DENIED", f"denied: can not push artifact to a proxy project: {repo.split('/')[0]}")
        tagged = kind == "manifests" and asked.method == "PUT" and not version.startswith("sha256:")
        if tagged and project.immutable and self.stored(repo, version).status == 200:
            name = f"{repo.split('/', 1)[1]}:{version}"
            return refusal(412, "PRECONDITION", f"Failed to process request due to '{name}' configured as immutable.")
        added: dict[str, Any] = {digest(asked.body): len(asked.body)} if asked.method == "PUT" else {}
        for mounted, source in zip(asked.query("mount"), asked.query("from")):
            found = self.backend.call("HEAD", f"/v2/{source}/blobs/{mounted}")
            added = {mounted: int(found.headers["Content-Length"])} if found.status == 200 else {}
        if 0 <= project.limit < sum({**project.sizes, **added}.values()):
            return refusal(403, "DENIED", (
                f"adding {sum(added.values())} B of storage resource, which when updated to current usage of "
                f"{sum(project.sizes.values())} B will exceed the configured upper limit of {project.limit} B."))
        reply = self.forward(asked)
        children = json.loads(asked.body).get("manifests", []) if kind == "manifests" and reply.status == 201 else []
        if any(self.stored(repo, child["digest"]).status != 200 for child in children):
            return refusal(404, "NOT_FOUND", "artifact not found")  # the child was uploaded as a mere blob
        if reply.status == 201:
            project.sizes.update(added)
        return reply


class Admin:
    """Sets a Harbor up through its own API, the real one and the stand-in alike."""

    def __init__(self, harbor: Endpoint) -> None:
        self.harbor = harbor

    def call(self, method: str, path: str, body: Json | None = None) -> Reply:
        data = json.dumps(body).encode() if body else b""
        reply = self.harbor.call(method, "/api/v2.0/" + path, data, {"Content-Type": "application/json"})
        assert reply.status < 300, (path, reply)
        return reply

    def project(self, name: str, **settings: Any) -> str:
        self.call("POST", "projects", {"project_name": name, **settings})
        return name

    def user(self, name: str) -> tuple[str, str]:
        password = "Pw1-" + secrets.token_hex(8)
        about = {"email": f"{name}@example.test", "realname": name}
        self.call("POST", "users", {"username": name, "password": password, **about})
        return name, password

    def robot(self, name: str, level: str, permissions: list[Json]) -> tuple[str, str]:
        made = self.call("POST", "robots", {"name": name, "level": level, "duration": -1, "permissions": permissions})
        return made.json()["name"], made.json()["secret"]

    def make_immutable(self, project: str) -> None:
        def everything(how: str) -> list[Json]:
            return [{"kind": "doublestar", "decoration": how, "pattern": "**"}]

        rule = {"tag_selectors": everything("matches"), "scope_selectors": {"repository": everything("repoMatches")}}
        self.call("POST", f"projects/{project}/immutabletagrules", rule)

    def proxy_cache(self, name: str, upstream: str) -> str:
        made = self.call("POST", "registries", {"name": name, "type": "docker-registry", "url": upstream})
        return self.project(name, registry_id=int(made.headers["Location"].rsplit("/", 1)[1]))

    def configure(self, **settings: Any) -> None:
        self.call("PUT", "configurations", settings)


def rights(project: str, *granted: str) -> list[Json]:
    """A robot's permissions, from RESOURCE:ACTION."""
    access = [dict(zip(("resource", "action"), text.split(":"))) for text in granted]
    return [{"kind": "project", "namespace": project, "access": access}]
