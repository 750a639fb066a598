"""Kills, bad links, lying servers and bad disks. Every random choice is seeded."""

import itertools
import os
import random
import signal
import subprocess
import time

import pytest
from rig import content
from rig.front import Front, refusal
from rig.harbor import Admin
from rig.servers import Reply
from support import MIB, SANITIZED, flip, offset_of, through, wait_for

pytestmark = pytest.mark.transfer
SIGNALS = {signal.SIGKILL: -9, signal.SIGINT: 130, signal.SIGTERM: 143}
NAMES = ["team/a:v1", "team/b:v1", "team/c:v1"]
IMAGES = [f"--image={name}" for name in NAMES]


def publish(source, size):
    for name in NAMES:
        content.put_image(source, name, ["amd64"], size=size)


def assert_tags_are_whole(target, source):
    for name in target.tags():
        assert content.pull(target, *name.split(":")) == content.pull(source, *name.split(":"))


def stop(process, number):
    process.send_signal(number)
    assert process.wait(20) in (SIGNALS[number], 0)


def paced(front, rate):
    def hook(asked):
        reply = front.forward(asked)
        reply.rate = rate
        return reply

    return hook


@pytest.mark.parametrize("split", [[], ["--split=5M"]])
@pytest.mark.parametrize("number", SIGNALS)
def test_case_17_a_stopped_build_goes_on_inside_its_blobs(run, build, source, front, number, split):
    publish(source, 4 * MIB)
    build(*NAMES, "-o", "clean/b.tar")
    total, rng = sum(asked.sent for asked in front.log), random.Random(number)
    front.log.clear()
    front.hook = paced(front, 3e6)
    marks = sorted(rng.sample(range(total * 3 // 4), 3))
    for mark in marks:
        process = run.spawn("build", *IMAGES, *through(front), *split, "--jobs=2", "-o", "b.tar")
        seen = len(front.log)
        wait_for(lambda: len(front.log) > seen and sum(asked.sent for asked in front.log) > mark)
        stop(process, number)
        assert all("partial" in name or name == "clean" for name in run.names())
    front.hook = None
    build(*NAMES, *split)
    assert b"".join(path.read_bytes() for path in sorted(run.cwd.glob("b.tar*")) if path.suffix != ".sha256") == (
        run / "clean/b.tar").read_bytes()
    assert sum(asked.sent for asked in front.log) <= total + len(marks) * 2 * MIB
    assert len(front.seen("GET", "/manifests/")) <= 6 + 2 * len(marks)


@pytest.mark.parametrize("command", ["push", "sync"])
@pytest.mark.parametrize("number", SIGNALS)
def test_a_stopped_push_leaves_no_tag_with_a_missing_blob(run, build, source, gate, target, number, command):
    publish(source, 100_000)
    build(*NAMES)
    words = [command, *(IMAGES + through(source) if command == "sync" else []), "--registry", gate.url, "--jobs=2"]
    rng = random.Random(number)
    for _ in range(5):
        mark = len(gate.writes()) + rng.randrange(1, 9)
        process = run.spawn(*words)
        wait_for(lambda: len(gate.writes()) >= mark or process.poll() is not None)
        stop(process, number)
        assert_tags_are_whole(target, source)
    run(*words)
    assert target.tags() == set(NAMES)
    assert_tags_are_whole(target, source)
    assert len(gate.seen("PUT", "/blobs/")) <= 7 + 5 * 2


@pytest.mark.parametrize("form", ["kubekey", "zstd", "files"])
@pytest.mark.parametrize("number", SIGNALS)
def test_a_stopped_export_leaves_nothing_that_looks_finished(run, number, form):
    data = content.noise(1, MIB) * 60
    run("build", f"--file={run.write('big', data)}", "-o", "b.tar")
    words, result = ["export", "b.tar", f"--format={form}", "-o"], "out/files/big" if form == "files" else "out"
    run(*words, "clean")
    partial, mark = run / f"{result}.partial", random.Random(number).randrange(8 * MIB)
    process = run.spawn(*words, "out")
    while process.poll() is None and size(partial) <= mark:
        pass
    stop(process, number)
    expected = (run / result.replace("out", "clean")).read_bytes()
    assert not (run / result).exists() or (run / result).read_bytes() == expected
    run(*words, "out")
    assert (run / result).read_bytes() == expected and not partial.exists()


def size(path):
    try:
        return path.stat().st_size
    except FileNotFoundError:
        return 0


def cut(asked, reply, rng):
    reply.cut_at = rng.randrange(len(reply.body))


def stall(asked, reply, rng):
    reply.rate = 0.3


def trickle(asked, reply, rng):
    reply.rate = 20


def hang_up(asked, reply, rng):
    reply.status = 0


def wrong_bytes(asked, reply, rng):
    reply.body = bytes([reply.body[0] ^ 1]) + reply.body[1:]


def claims_more(asked, reply, rng):
    reply.headers["Content-Length"], reply.cut_at = str(len(reply.body) + 7), len(reply.body)


def claims_less(asked, reply, rng):
    reply.headers["Content-Length"], reply.cut_at = str(len(reply.body) - 7), len(reply.body)


def portal(asked, reply, rng):
    reply.body, reply.headers = b"<html><body>Please sign in</body></html>", {"Content-Type": "text/html"}


def busy(asked, reply, rng):
    reply.status, reply.body, reply.headers = rng.choice([429, 500, 502, 503, 504]), b"busy", {}


def loop(asked, reply, rng):
    reply.status, reply.body, reply.headers = 307, b"", {"Location": asked.target}


def faulty(front, fault, chosen):
    rng = random.Random(fault.__name__)

    def hook(asked):
        reply = front.forward(asked)
        if reply.body and chosen(asked):
            fault(asked, reply, rng)
        return reply

    return hook


def first_time(method):
    seen = set()
    return lambda asked: asked.method == method and asked.path not in seen and not seen.add(asked.path)


@pytest.fixture(params=["build", "sync"])
def copy(request, run, source, front, target):
    """Gets the images into the target through `front`, one way or the other."""
    publish(source, 300_000)

    def command(*flags, code=0):
        flags = [*IMAGES, *through(front), "--stall-timeout=1", *flags]
        if request.param == "sync":
            result = run("sync", *flags, "--registry", target.url, code=code)
        elif (result := run("build", *flags, "-o", "b.tar", code=code)).code == 0:
            run("push", "--registry", target.url)
        assert target.tags() == (set() if code else set(NAMES)) and not (code and "b.tar" in run.names())
        assert_tags_are_whole(target, source)
        return result

    return command


@pytest.mark.parametrize("fault", [cut, stall, trickle, hang_up, wrong_bytes, busy])
def test_a_passing_fault_at_the_source_is_survived(copy, front, fault):
    once = first_time("GET")
    front.hook = faulty(front, fault, lambda asked: asked.path != "/v2/" and once(asked))
    copy()


@pytest.mark.parametrize("fault, code, phrase", [
    (stall, 5, "stalled"), (trickle, 5, "stalled"), (hang_up, 5, "lost the connection"), (busy, 5, "busy"),
    (wrong_bytes, 6, "does not match"), (claims_more, 6, "are expected"), (claims_less, 6, "are expected"),
    (portal, 3, "web page"), (loop, 5, "loop"),
])
def test_a_lasting_fault_is_named_and_a_rerun_finishes(copy, source, front, fault, code, phrase):
    layers = {content.own_layer(source, name)["digest"] for name in NAMES}
    front.hook = faulty(front, fault, lambda asked: asked.path.split("/")[-1] in layers)
    copy("--retries=1", code=code).says(phrase)
    front.hook = None
    copy()


def test_a_portal_in_place_of_manifests(copy, front):
    front.hook = faulty(front, portal, lambda asked: "/manifests/" in asked.path)
    copy(code=3).says("web page")


def test_case_18_a_proxy_that_cuts_every_response(run, build, source, front):
    content.put_image(source, "big/app:v1", ["amd64"], size=27_000_000)

    def cutting(asked):
        reply = front.forward(asked)
        reply.cut_at = 750_000 if len(reply.body) > 750_000 else None
        return reply

    front.hook = cutting
    build("big/app:v1", "--retries=1")
    run("verify")
    assert sum(asked.sent for asked in front.log) < 27_100_000


@pytest.mark.parametrize("jobs", [1, 8])
def test_case_18_a_server_that_ignores_range(run, build, source, front, jobs):
    content.put_image(source, "big/app:v1", ["amd64"], size=20 * MIB)
    once = first_time("GET")
    cutting = faulty(front, cut, lambda asked: "/blobs/" in asked.path and once(asked))
    front.hook = lambda asked: (asked.headers.pop("Range", None), cutting(asked))[1]
    build("big/app:v1", f"--jobs={jobs}")
    run("verify")


def test_a_file_that_changes_during_its_first_download_is_not_pinned(run, files):
    versions = itertools.count()
    files.hook = lambda asked: Reply(200, bytes(9000), {"Etag": str(next(versions))}, cut_at=4000)
    run("lock", f"--file={files.url}/x.iso", code=5).says("may have changed")


def test_expiring_tokens_and_signed_links(run, start, source, stand_in, target):
    Admin(stand_in).project("team", public=True)
    publish(target, 1000)
    store, signatures = start(Front(target)), itertools.count()
    once = first_time("GET")
    store.hook = lambda asked: Reply(403, b"Request has expired") if once(asked) else None

    def hub(asked):
        if len(stand_in.log) % 6 == 0:
            stand_in.tokens.clear()
        if "/blobs/" in asked.path:
            return Reply(307, headers={"Location": f"{store.url}{asked.path}?sig={next(signatures)}"})

    stand_in.hook = hub
    run("build", *IMAGES, *through(stand_in), "--jobs=1")
    assert len({asked.query("sig")[0] for asked in store.log}) == len(store.log) == 14


def test_a_tag_that_moves_during_a_build(run, build, source, front):
    before = content.put_image(source, "team/app:v1")
    moved = []

    def mover(asked):
        if "/manifests/sha256" in asked.path and not moved:
            moved.append(content.put_image(source, "team/app:v1", seed=1))
        if asked.path.endswith(layer) and len(moved) == 1:
            return Reply(0)

    layer, front.hook = content.own_layer(source, "team/app:v1")["digest"], mover
    build("team/app:v1", "--retries=0", code=5)
    moved.append("the link is back")
    build("team/app:v1").says("from the lock that it was begun with")
    assert run("inspect", "--json").json["images"][0]["sourceDigest"] == before


@pytest.mark.parametrize("command", ["push", "sync"])
@pytest.mark.parametrize("fault", ["restart", "busy", "request lost", "reply lost", "bytes altered"])
def test_a_fault_at_the_target_is_survived(run, build, source, gate, target, command, fault):
    publish(source, 100_000)
    build(*NAMES)
    count = itertools.count(1)

    def hook(asked):
        turn = next(count) if asked.method == "PUT" else 1
        if fault == "restart" and turn == 3:
            target.restart()  # with a new secret, so the uploads under way are void
        elif fault == "bytes altered" and turn == 3:
            asked.body = asked.body[::-1]
        elif fault in ("busy", "request lost", "reply lost") and turn % 3 == 0:
            if fault == "reply lost":
                gate.forward(asked)
            return refusal(503, "UNAVAILABLE", "busy") if fault == "busy" else Reply(0)

    gate.hook = hook
    run(command, *(IMAGES + through(source) if command == "sync" else []), "--registry", gate.url, "--jobs=1")
    assert target.tags() == set(NAMES)
    assert_tags_are_whole(target, source)


def test_a_registry_that_is_down_for_a_while_mid_push(run, world, target):
    process = run.spawn("push", world.bundle, "--registry", target.url, "--jobs=2", "--limit-rate=100K")
    wait_for(lambda: not target.is_empty())
    target.process.kill()
    time.sleep(1)
    target.restart()
    assert process.wait(60) == 0 and len(target.tags()) == 18


def test_a_disk_that_fills_midway(run, build, source, front):
    publish(source, 2 * MIB)
    build(*NAMES, "-o", "clean.tar")
    front.hook = paced(front, 4e6)
    script = f"""PATH={os.environ["PATH"]}; mount -t tmpfs -o size=8m none disk && cd disk || exit 1
        "$@" & until [ -s b.tar.partial ]; do sleep 0.01; done; head -c 9M /dev/zero >filler 2>/dev/null
        wait $!; echo "first $? $(ls | xargs)"; rm filler; "$@" && cmp b.tar ../clean.tar"""
    wrap = [*run.on_disk("", "")[:5], script, "sh"]
    build(*NAMES, wrap=wrap).says("No space left", "first 8 b.tar.partial b.tar.partial.journal filler")


@pytest.mark.parametrize("disk", ["size=300k", "ro"])
def test_an_output_that_cannot_be_written(run, world, target, disk):
    commands = [["export", world.bundle, "--format", form, "-o", "out"] for form in ("kubekey", "zstd", "files")]
    commands.append(["build", "-f", world.bundle])
    if disk == "ro":
        commands.append(["push", world.bundle, "--registry", target.url, "--receipt=r"])
        commands.append(["sync", "--image=calico/cni:v3.27.4", *world.flags, "--registry", target.url, "--metrics=m"])
    wrap = run.on_disk(disk, "find . -type f ! -name '*.journal'; exit $code")
    for command in commands:
        assert run(*command, "--quiet", code=8, wrap=wrap).says("hint:").out == ""


def test_a_closed_output_pipe(run, world, target):
    reader, writer = os.pipe()
    os.close(reader)
    for command in ["build", "-f", world.bundle, "-o", "b.tar"], ["push", "--registry", target.url], ["inspect"]:
        assert run.spawn(*command, stdout=writer, stderr=writer).wait() == 8
    assert len(target.tags()) == 18
    with open("/dev/full", "w") as full:
        process = run.spawn("inspect", "--json", stdout=full, stderr=subprocess.PIPE)
        assert b"No space left" in process.communicate()[1] and process.returncode == 8


@pytest.mark.parametrize("damage", ["flip", "cut", "empty", "metadata"])
def test_case_21_a_damaged_earlier_bundle_is_never_trusted(run, build, source, front, damage):
    publish(source, 50_000)
    build(*NAMES, "-o", "old.tar")
    good, layer = (run / "old.tar").read_bytes(), content.own_layer(source, NAMES[0])["digest"]
    if damage in ("cut", "empty"):
        run.write("old.tar", good[:len(good) // 2 if damage == "cut" else 0])
    else:
        flip(run / "old.tar", offset_of(run / "old.tar", layer) if damage == "flip" else good.index(b"pulledAs"))
    front.log.clear()
    build(*NAMES)
    assert (run / "b.tar").read_bytes() == good
    assert damage != "flip" or [asked.path.split("/")[-1] for asked in front.seen("GET", "/blobs/")] == [layer]


@pytest.mark.parametrize("victim", ["b.tar.partial", "b.tar.partial.journal"])
@pytest.mark.parametrize("damage", ["zeros", "noise", "gone"])
def test_the_journal_is_only_a_hint(run, build, source, front, victim, damage):
    publish(source, 600_000)
    build(*NAMES, "-o", "clean/b.tar")
    layer = content.own_layer(source, NAMES[0])["digest"]
    front.hook = lambda asked: Reply(404) if asked.path.endswith(layer) else None
    build(*NAMES, code=3)
    data = (run / victim).read_bytes()
    run.write(victim, data[:999] + (bytes(len(data)) if damage == "zeros" else content.noise(1, len(data)))[999:])
    if damage == "gone":
        (run / victim).unlink()
    front.hook = None
    build(*NAMES)
    assert (run / "b.tar").read_bytes() == (run / "clean/b.tar").read_bytes() and run.names() == ["b.tar", "clean"]


def test_memory_does_not_depend_on_blob_size(run, source, target):
    content.put_image(source, "big/app:v1", ["amd64"], size=100 * MIB)
    image = ["--image=big/app:v1", *through(source)]
    for command in (["build", *image, "-o", "b.tar"], ["verify", "--deep"], ["push", "--registry", target.url],
                    ["sync", *image, "--registry", target.url, "--namespace=s"],
                    ["export", "--format=kubekey", "-o", "a"]):
        assert run.peak_memory(*command)[1] < 40 * MIB or SANITIZED
