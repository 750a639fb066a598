"""Real servers as child processes on loopback."""

import base64
import http.client
import json
import os
import random
import shutil
import socket
import ssl
import subprocess
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from types import TracebackType
from typing import Any, Self
from urllib.parse import urlsplit


@dataclass
class Reply:
    status: int = 200
    body: bytes = b""
    headers: dict[str, str] = field(default_factory=dict)
    cut_at: int | None = None  # a front closes the connection after this many bytes of the body
    rate: float = 0  # and sends this many bytes a second

    def json(self) -> Any:
        return json.loads(self.body)


def basic(user: str, password: str) -> str:
    return "Basic " + base64.b64encode(f"{user}:{password}".encode()).decode()


def request(method: str, url: str, body: bytes = b"", headers: Mapping[str, str] | None = None) -> Reply:
    """One exchange, with no redirect. Certificates are not checked: the product's own checks are what is tested."""
    parts = urlsplit(url)
    connection = http.client.HTTPConnection(parts.netloc, timeout=120)
    if parts.scheme == "https":
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
        connection = http.client.HTTPSConnection(parts.netloc, timeout=120, context=context)
    try:
        connection.request(method, url.split(parts.netloc, 1)[1] or "/", body or None, dict(headers or {}))
        reply = connection.getresponse()
        # docker-registry's 416 announces a body and sends none.
        received = b"" if reply.status == 416 else reply.read()
        return Reply(reply.status, received, {name.title(): value for name, value in reply.getheaders()})
    finally:
        connection.close()


def tool(name: str) -> str:
    """A program's path. A missing one is a failure, never a skip."""
    found = shutil.which(name, path=os.environ.get("BUNDLE_TOOLS", "") + os.pathsep + os.environ["PATH"])
    if not found:
        raise FileNotFoundError(f"{name} is not installed; the scripts in scripts/ install it")
    return found


def free_port() -> int:
    """Below the range that outgoing connections use, and in a band of this test worker's own."""
    band = 10000 + 500 * (int(os.environ.get("PYTEST_XDIST_WORKER", "gw0")[2:]) % 40)
    for port in random.SystemRandom().sample(range(band, band + 500), 500):
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) != 0:
                return port
    raise OSError("no free port")


class Stoppable:
    def stop(self) -> None:
        raise NotImplementedError

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        self.stop()


class Endpoint:
    """Something that answers HTTP."""

    def __init__(self, port: int, secure: bool = False) -> None:
        self.port = port
        self.host = f"127.0.0.1:{port}"
        self.url = f"{'https' if secure else 'http'}://{self.host}"
        self.authorization = ""

    def call(self, method: str, path: str, body: bytes = b"", headers: Mapping[str, str] | None = None) -> Reply:
        login = {"Authorization": self.authorization} if self.authorization else {}
        return request(method, self.url + path, body, {**login, **(headers or {})})


class Daemon(Endpoint, Stoppable):
    def start(self, command: Sequence[str | Path], log: Path, env: Mapping[str, str] | None = None) -> None:
        self.command, self.log, self.env = command, log, env
        with log.open("ab") as out:
            self.process = subprocess.Popen(command, stdout=out, stderr=out, stdin=subprocess.DEVNULL, env=env)
        deadline = time.monotonic() + 30
        while self.process.poll() is None and time.monotonic() < deadline:
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", self.port)) == 0:
                    return
            time.sleep(0.01)
        self.stop()
        raise OSError(f"{command[0]} did not start: {log.read_text()}")

    def stop(self) -> None:
        self.process.terminate()
        self.process.wait(30)

    def restart(self) -> None:
        self.process.kill()
        self.process.wait()
        self.start(self.command, self.log, self.env)


class Pki:
    """A private CA, with a certificate for servers and one for a client."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.ca, self.cert, self.key = folder / "ca.crt", folder / "server.crt", folder / "server.key"
        self.client_cert, self.client_key = folder / "client.crt", folder / "client.key"
        leaf = "-CA ca.crt -CAkey ca.key -addext basicConstraints=CA:FALSE -addext "
        leaf += "subjectAltName=IP:127.0.0.1,DNS:localhost,DNS:*.example.test"
        for name, extra in ("ca", ""), ("server", leaf), ("client", leaf):
            words = f"req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test-{name} {extra}"
            files = ["-keyout", f"{name}.key", "-out", f"{name}.crt"]
            subprocess.run([tool("openssl"), *words.split(), *files], cwd=folder, check=True, capture_output=True)


class Registry(Daemon):
    """Debian's docker-registry."""

    def __init__(self, folder: Path, pki: Pki | None = None, login: tuple[str, str] | None = None, **more: Any) -> None:
        super().__init__(free_port(), pki is not None)
        folder.mkdir(parents=True, exist_ok=True)
        self.data = folder / "data"
        config: dict[str, Any] = {
            "version": "0.1",
            "log": {"level": "error", "accesslog": {"disabled": True}},
            "storage": {"filesystem": {"rootdirectory": str(self.data)}, "delete": {"enabled": True}},
            "http": {"addr": self.host, **more.pop("http", {})},
            "validation": {"disabled": True},
            **more,
        }
        if pki:
            config["http"].setdefault("tls", {}).update(certificate=str(pki.cert), key=str(pki.key))
        if login:
            (folder / "users").write_bytes(subprocess.check_output([tool("htpasswd"), "-nbB", "-C4", *login]))
            config["auth"] = {"htpasswd": {"realm": "test", "path": str(folder / "users")}}
            self.authorization = basic(*login)
        (folder / "config.yml").write_text(json.dumps(config))
        self.start([tool("docker-registry"), "serve", folder / "config.yml"], folder / "log")

    def tags(self) -> set[str]:
        """Every REPOSITORY:TAG, read from its storage."""
        base = self.data / "docker/registry/v2/repositories"
        # Unlike a glob, os.walk passes over the folder of an upload that ends meanwhile.
        folders = (Path(folder) for folder, _, files in os.walk(base) if "link" in files)
        links = (str(folder.parent.relative_to(base)) for folder in folders if folder.match("tags/*/current"))
        return {link.replace("/_manifests/tags/", ":") for link in links}

    def is_empty(self) -> bool:
        return not self.data.exists() or not any(self.data.iterdir())

    def blob_file(self, digest: str) -> Path:
        return self.data / "docker/registry/v2/blobs/sha256" / digest[7:9] / digest[7:] / "data"


class Nginx(Daemon):
    """Serves a folder."""

    def __init__(self, folder: Path) -> None:
        super().__init__(free_port())
        self.root = folder
        home = folder.with_name(folder.name + "-nginx")
        for path in folder, home:
            path.mkdir(parents=True, exist_ok=True)
        temp = "".join(f"{kind}_temp_path {home};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
        (home / "conf").write_text(
            f"daemon off; master_process off; user root; pid {home}/pid; events {{}}"
            f"http {{ access_log off; {temp} server {{ listen {self.host}; root {folder}; }} }}"
        )
        self.start([tool("nginx"), "-e", "stderr", "-c", home / "conf"], home / "log")
