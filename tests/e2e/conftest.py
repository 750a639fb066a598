from contextlib import ExitStack

import pytest
from rig import servers, upstream
from rig.front import FileServer, Front
from rig.harbor import Harbor
from support import BINARY, MAIN, Runner, through


@pytest.fixture
def start():
    """Takes a server, and stops it when the test ends."""
    with ExitStack() as stack:
        yield stack.enter_context


@pytest.fixture
def run(tmp_path):
    return Runner(tmp_path)


@pytest.fixture(scope="session")
def pki(tmp_path_factory):
    return servers.Pki(tmp_path_factory.mktemp("pki"))


@pytest.fixture
def source(start, tmp_path):
    return start(servers.Registry(tmp_path / "source"))


@pytest.fixture
def target(start, tmp_path):
    return start(servers.Registry(tmp_path / "target"))


@pytest.fixture
def front(start, source):
    return start(Front(source))


@pytest.fixture
def gate(start, target):
    """A front before the target."""
    return start(Front(target))


@pytest.fixture
def stand_in(start, target):
    return start(Harbor(target))


@pytest.fixture
def files(start, tmp_path):
    return start(FileServer(tmp_path / "www"))


@pytest.fixture
def build(run, front):
    """Builds the named images into b.tar, or what -o says, through `front`."""

    def command(*args, **options):
        words = [f"--image={a}" if isinstance(a, str) and ":" in a and a[0] != "-" else a for a in args]
        return run("build", *words, *([] if "-o" in args else ["-o", "b.tar"]), *through(front), **options)

    return command


class World:
    """The main selection: its upstream, and the bundle built from it. Tests leave both unchanged."""

    def __init__(self, work, stack):
        self.source = stack.enter_context(servers.Registry(work / "source"))
        self.files = stack.enter_context(servers.Nginx(work / "www"))
        self.flags = upstream.publish(BINARY, MAIN, self.source, self.files.url, work)
        self.catalog = self.flags[:2]
        run = Runner(work)
        self.built = run("build", *MAIN, *self.flags)
        (self.bundle,) = run.cwd.iterdir()


@pytest.fixture(scope="session")
def world(tmp_path_factory):
    with ExitStack() as stack:
        yield World(tmp_path_factory.mktemp("world"), stack)
