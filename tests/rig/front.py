"""A programmable HTTP front: it logs, forwards, and misbehaves on request."""

import json
import re
import socket
import ssl
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, unquote, urlsplit

from rig.servers import Endpoint, Pki, Reply, Stoppable, request


@dataclass
class Request:
    method: str
    target: str
    headers: dict[str, str]
    body: bytes
    sent: int = 0  # bytes of the reply's body that went out

    @property
    def path(self) -> str:
        return urlsplit(self.target).path

    def query(self, name: str) -> list[str]:
        return parse_qs(urlsplit(self.target).query).get(name, [])

    def is_a(self, method: str, part: str) -> bool:
        return self.method == method and part in self.path


def as_json(status: int, value: Any, **headers: str) -> Reply:
    named = {name.replace("_", "-"): text for name, text in headers.items()}
    return Reply(status, json.dumps(value).encode(), {"Content-Type": "application/json", **named})


def refusal(status: int, code: str, message: str, **headers: str) -> Reply:
    return as_json(status, {"errors": [{"code": code, "message": message}]}, **headers)


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    front: "Front"

    def log_message(self, format: str, *args: Any) -> None:
        pass

    def handle(self) -> None:
        self.front.connections += 1
        try:
            super().handle()
        except OSError:
            pass  # the client has gone

    def receive(self, length: int) -> bytes:
        if not self.front.read_rate:
            return self.rfile.read(length)
        received = b""
        while part := self.rfile.read(min(4096, length - len(received))):
            received += part
            time.sleep(len(part) / self.front.read_rate)
        return received

    def exchange(self) -> None:
        length = int(self.headers.get("Content-Length", 0))
        headers = {name.title(): value for name, value in self.headers.items()}
        asked = Request(self.command, self.path, headers, self.receive(length))
        self.front.log.append(asked)
        if len(asked.body) < length:
            raise OSError("cut short")
        reply = (self.front.hook and self.front.hook(asked)) or self.front.answer(asked)
        if reply.status == 0:
            raise OSError("hanging up, as told")
        self.send_response_only(reply.status)
        for name, value in {"Content-Length": str(len(reply.body)), **reply.headers}.items():
            if value is not None and name not in ("Transfer-Encoding", "Connection"):
                self.send_header(name, value)
        self.end_headers()
        body = b"" if self.command == "HEAD" else reply.body[: reply.cut_at]
        step = max(1, min(65536, int(reply.rate / 20))) if reply.rate else 1 << 20
        for at in range(0, len(body), step):
            asked.sent += self.wfile.write(body[at:at + step])
            if reply.rate:
                time.sleep(step / reply.rate)
        self.close_connection = reply.cut_at is not None

    do_GET = do_HEAD = do_PUT = do_POST = do_PATCH = do_DELETE = exchange

    def do_CONNECT(self) -> None:
        """As a proxy that alone knows the names in `tunnels`."""
        self.front.log.append(Request("CONNECT", self.path, dict(self.headers), b""))
        with socket.create_connection(("127.0.0.1", self.front.tunnels[self.path])) as far:
            self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
            threading.Thread(target=pump, args=(far, self.connection), daemon=True).start()
            pump(self.connection, far)
        self.close_connection = True


def pump(source: socket.socket, sink: socket.socket) -> None:
    try:
        while data := source.recv(65536):
            sink.sendall(data)
        sink.shutdown(socket.SHUT_WR)
    except OSError:
        pass  # either end has gone


class Server(ThreadingHTTPServer):
    request_queue_size = 256


class Front(Endpoint, Stoppable):
    """`hook` may answer a request itself; a reply with status 0 hangs up."""

    def __init__(self, backend: Endpoint | None = None, pki: Pki | None = None) -> None:
        self.backend = backend
        self.log: list[Request] = []
        self.hook: Callable[[Request], Reply | None] | None = None
        self.tunnels: dict[str, int] = {}
        self.connections = self.read_rate = 0
        self.server = Server(("127.0.0.1", 0), type("Bound", (Handler,), {"front": self}))
        if pki:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(pki.cert, pki.key)
            self.server.socket = context.wrap_socket(self.server.socket, True, do_handshake_on_connect=False)
        super().__init__(self.server.server_port, pki is not None)
        threading.Thread(target=self.server.serve_forever, args=(0.02,), daemon=True).start()

    def stop(self) -> None:
        self.server.shutdown()
        self.server.server_close()

    def read_slowly(self, rate: int) -> None:
        """With a small window, so that what is not yet read waits at the sender, as on a slow link."""
        self.read_rate = rate
        self.server.socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)

    def answer(self, asked: Request) -> Reply:
        return self.forward(asked)

    def forward(self, asked: Request) -> Reply:
        assert self.backend
        headers = {name: value for name, value in asked.headers.items() if name not in ("Expect", "Authorization")}
        reply = request(asked.method, self.backend.url + asked.target, asked.body, headers)
        reply.cut_at = 0 if reply.status == 416 else None
        return reply

    def seen(self, method: str, part: str = "") -> list[Request]:
        return [asked for asked in self.log if asked.is_a(method, part)]

    def writes(self) -> list[Request]:
        return [asked for asked in self.log if asked.method not in ("GET", "HEAD")]


class FileServer(Front):
    """Serves a folder, with ranges."""

    def __init__(self, folder: Path, pki: Pki | None = None) -> None:
        self.root = folder
        folder.mkdir(parents=True, exist_ok=True)
        super().__init__(None, pki)

    def answer(self, asked: Request) -> Reply:
        path = self.root / unquote(asked.path).lstrip("/")
        if not path.is_file():
            return Reply(404, b"not found")
        data = path.read_bytes()
        if wanted := re.fullmatch(r"bytes=(\d+)-(\d*)", asked.headers.get("Range", "")):
            first, last = int(wanted[1]), min(int(wanted[2] or len(data)), len(data) - 1)
            part = Reply(206, data[first:last + 1], {"Content-Range": f"bytes {first}-{last}/{len(data)}"})
            return part if first <= last else Reply(416)
        return Reply(200, data)
