"""Runs the real binary, with no helper program on its PATH and an empty home."""

import json
import os
import subprocess
import tarfile
import time
from contextlib import contextmanager
from pathlib import Path

from rig import servers

ROOT = Path(__file__).resolve().parents[2]
INPUTS = ROOT / "testdata/inputs"
BINARY = Path(os.environ.get("BUNDLE_BINARY", ROOT / "build/bundle"))
SANITIZED = bool(os.environ.get("BUNDLE_SANITIZED"))
MAIN = ["--k8s", "v1.28.15", "--kubesphere", "v4.1.2", "--arch", "amd64,arm64"]
MIB = 1 << 20


def through(endpoint):
    hosts = "docker.io", "mirror.example.test", "mirror.example.test:5000", "cloud.example.test"
    return [f"--mirror={host}={endpoint.url}" for host in hosts]


def login(user, password):
    return {"BUNDLE_USERNAME": user, "BUNDLE_PASSWORD": password}


class Result:
    def __init__(self, done):
        self.code = done.returncode
        self.out, self.err = done.stdout.decode(), done.stderr.decode()
        self.text = self.out + self.err

    @property
    def json(self):
        return json.loads(self.out)

    def says(self, *phrases):
        for phrase in phrases:
            assert str(phrase) in self.text
        return self

    def omits(self, *phrases):
        for phrase in phrases:
            assert str(phrase) not in self.text
        return self


class Runner:
    def __init__(self, folder):
        self.cwd, self.home = folder / "cwd", folder / "home"
        self.cwd.mkdir()
        self.home.mkdir()
        sanitizers = {f"{name}SAN_OPTIONS": "exitcode=99:halt_on_error=1" for name in ("A", "UB", "T")}
        self.env = {"HOME": str(self.home), "PATH": "/nonexistent", **sanitizers}

    def __call__(self, *args, code=0, env=None, stdin=b"", wrap=(), timeout=120):
        command = [*wrap, BINARY, *map(str, args)]
        result = Result(subprocess.run(
            command, cwd=self.cwd, env=self.env | (env or {}), input=stdin, capture_output=True, timeout=timeout))
        assert result.code in (code if isinstance(code, tuple) else (code,)), result.text
        return result

    def __truediv__(self, name):
        return self.cwd / name

    def spawn(self, *args, **streams):
        streams = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, **streams}
        return subprocess.Popen([BINARY, *map(str, args)], cwd=self.cwd, env=self.env, **streams)

    def write(self, name, data):
        path = self.cwd / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data.encode() if isinstance(data, str) else data)
        return path

    def names(self):
        return sorted(path.name for path in self.cwd.iterdir())

    def tool(self, name, *args, env=None, check=True):
        """Another program, in the same folder and home."""
        environment = {"HOME": str(self.home), "PATH": os.environ["PATH"], **(env or {})}
        result = Result(subprocess.run(
            [servers.tool(name), *map(str, args)], cwd=self.cwd, env=environment, capture_output=True, timeout=120))
        assert not check or result.code == 0, result.text
        return result

    def peak_memory(self, *args, **options):
        """The result, and the most memory that the run held, in bytes."""
        result = self(*args, wrap=[servers.tool("time"), "-f", "%M", "-o", self.home / "peak"], **options)
        return result, int((self.home / "peak").read_text().split()[-1]) * 1024

    def on_disk(self, options, script):
        """A wrapper that runs the command in a tmpfs of its own, then `script` with the exit code in $code."""
        (self / "disk").mkdir(exist_ok=True)
        shell = f'PATH={os.environ["PATH"]}; mount -t tmpfs -o {options} none disk && cd disk && "$@"; code=$?; '
        return [servers.tool("unshare"), "--map-root-user", "--mount", "/bin/sh", "-c", f"{shell}{script}", "sh"]

    def serve(self, *args, secure=False, env=None):
        server = servers.Daemon(servers.free_port(), secure)
        command = [BINARY, "serve", "--listen", server.host, *map(str, args)]
        server.start(command, self.home / f"serve-{server.port}.log", self.env | (env or {}))
        return server


def wait_for(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.005)


def member(bundle, name):
    with tarfile.open(bundle) as archive:
        return archive.extractfile(name).read()


def lock_of(bundle):
    return json.loads(member(bundle, "bundle.lock.json"))


def offset_of(bundle, digest):
    with tarfile.open(bundle) as archive:
        return archive.getmember("blobs/sha256/" + digest[7:]).offset_data


def flip(path, offset, bit=0):
    with open(path, "r+b") as file:
        file.seek(offset)
        byte = file.read(1)[0]
        file.seek(offset)
        file.write(bytes([byte ^ 1 << bit]))


def cluster(registry="", version="v1.28.15", arch="amd64", more=""):
    """A one-host KubeKey Cluster; `registry` is the inside of that block."""
    return f"""apiVersion: kubekey.kubesphere.io/v1alpha2
kind: Cluster
metadata: {{name: test}}
spec:
  hosts:
  - {{name: node1, address: 192.168.1.10, internalAddress: 192.168.1.10, user: root, password: ssh-pw, arch: {arch}}}
  roleGroups: {{etcd: [node1], control-plane: [node1], worker: [node1]}}
  kubernetes: {{version: {version}, containerManager: containerd}}
  registry: {{{registry}}}
{more}"""


@contextmanager
def containerd(run):
    """A private containerd; yields a function that runs `ctr` against it."""
    home = run.home / "containerd"
    home.mkdir()
    # A socket's path must be short.
    socket = Path(f"/tmp/bundle-test-{os.getpid()}.sock")
    (home / "config.toml").write_text(
        f'version = 2\nroot = "{home}/root"\nstate = "{home}/state"\n'
        'disabled_plugins = ["io.containerd.grpc.v1.cri", "io.containerd.internal.v1.opt"]\n'
        f'[grpc]\naddress = "{socket}"\n')
    with (home / "log").open("w") as log:
        daemon = subprocess.Popen([servers.tool("containerd"), "-c", home / "config.toml"], stdout=log, stderr=log)
    try:
        wait_for(socket.exists)
        yield lambda *args: run.tool("ctr", "-a", socket, *args)
    finally:
        daemon.terminate()
        daemon.wait(30)
        for path in socket, socket.with_suffix(".sock.ttrpc"):
            path.unlink(missing_ok=True)
