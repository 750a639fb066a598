"""Work that a stopped or failed run has done is not done again, and a half is never taken for the whole."""

import json
import signal

import pytest
from rig import content
from rig.front import refusal
from rig.servers import Reply
from support import MIB, lock_of, through, wait_for

pytestmark = pytest.mark.transfer


def sent(server):
    return sum(asked.sent for asked in server.log)


def versioned(files, version, rate=0):
    def hook(asked):
        reply = files.answer(asked)
        reply.headers["Etag"], reply.rate = version, rate
        return reply

    return hook


def stop_after(run, words, server, count):
    process = run.spawn(*words)
    wait_for(lambda: sent(server) > count)
    process.send_signal(signal.SIGKILL)
    process.wait()


@pytest.mark.parametrize("changed", [False, True])
def test_a_file_with_no_checksum_resumes_unless_it_has_changed(run, files, changed):
    (files.root / "os.iso").write_bytes(content.noise(1, 6 * MIB))
    words = "build", f"--file={files.url}/os.iso", "-o", "b.tar"
    files.hook = versioned(files, "1", rate=4e6)
    stop_after(run, words, files, 3 * MIB)
    data = content.noise(2 if changed else 1, 6 * MIB)
    (files.root / "os.iso").write_bytes(data)
    files.hook = versioned(files, "2" if changed else "1")
    run(*words)
    assert lock_of(run / "b.tar")["files"][0]["sha256"] == content.sha256(data)
    assert run.names() == ["b.tar"] and (changed or sent(files) < 7 * MIB)


def test_a_file_fetched_to_be_pinned_outlasts_a_later_kill(run, files, source, front):
    (files.root / "os.iso").write_bytes(content.noise(1, 2 * MIB))
    content.put_image(source, "team/big:v1", ["amd64"], size=4 * MIB)
    words = "build", f"--file={files.url}/os.iso", "--image=team/big:v1", *through(front), "--jobs=1", "-o", "b.tar"
    front.hook = versioned(front, "1", rate=4e6)
    stop_after(run, words, front, MIB)
    front.hook = None
    files.log.clear()
    run(*words)
    assert files.log == [] and run.names() == ["b.tar"]


def test_a_reply_with_no_length_that_is_cut_is_not_taken_for_the_file(run, files):
    data = content.noise(1, 2 * MIB)
    (files.root / "os.iso").write_bytes(data)
    cut = Reply(200, data, {"Content-Length": None}, cut_at=750_000)
    files.hook = lambda asked: None if "Range" in asked.headers else cut
    run("build", f"--file={files.url}/os.iso", "-o", "b.tar")
    assert lock_of(run / "b.tar")["files"][0]["sha256"] == content.sha256(data)


@pytest.mark.parametrize("split", [[], ["--split=1M"]])
def test_a_changed_selection_keeps_what_was_fetched(run, build, source, front, split):
    content.put_image(source, "team/big:v1", ["amd64"], size=3 * MIB)
    content.put_image(source, "team/gone:v1", ["amd64"])
    gone = content.own_layer(source, "team/gone:v1")["digest"]
    front.hook = lambda asked: refusal(404, "BLOB_UNKNOWN", "gone") if gone in asked.path else None
    build("team/big:v1", "team/gone:v1", *split, code=3)
    front.log.clear()
    build("team/big:v1", "team/gone:v1", "--exclude=gone")
    assert sent(front) < 10_000 and run.names() == ["b.tar"]
    run("verify")


def test_a_lock_gets_past_a_pull_quota_in_several_runs(run, source, front):
    names = [f"team/app{number}:v1" for number in range(3)]
    for name in names:
        content.put_image(source, name)
    spent = refusal(429, "TOOMANYREQUESTS", "quota")
    front.hook = lambda a: spent if a.is_a("GET", "/manifests/") and len(front.seen("GET", "/manifests/")) > 4 else None
    words = "lock", *(f"--image={name}" for name in names), *through(front), "--retries=0", "--jobs=1", "-o", "l"
    run(*words, code=5)
    front.log.clear()
    run(*words)
    assert run.names() == ["l"]


def test_a_signed_chart_link_that_the_lock_lacks_does_not_block_every_rerun(build, source, front, files):
    (files.root / "web.tgz").write_bytes(content.chart("web", "1.0.0"))
    entry = {"version": "1.0.0", "urls": [f"{files.url}/web.tgz?token=abcdefghij"]}
    (files.root / "index.yaml").write_text(json.dumps({"entries": {"web": [entry]}}))
    files.hook = lambda asked: Reply(403) if asked.path.endswith(".tgz") and not asked.query("token") else None
    content.put_image(source, "team/big:v1", ["amd64"], size=100_000)
    big = content.own_layer(source, "team/big:v1")["digest"]
    front.hook = lambda asked: Reply(503) if big in asked.path else None
    words = "team/big:v1", f"--chart={files.url}#web", "--jobs=1", "--retries=0"
    build(*words, code=5)
    front.hook = None
    build(*words, code=(0, 4))
    build(*words)
