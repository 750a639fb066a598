"""The cron job."""

import json
import re
import shlex
import signal
import sys
import time

import pytest
import yaml
from rig import content, servers
from rig.front import refusal
from support import ROOT, through, wait_for

pytestmark = pytest.mark.transfer
NAMES = [f"team/app{number}:v1" for number in range(6)]


@pytest.fixture
def sync(run, source, front, gate):
    for name in NAMES:
        content.put_image(source, name)
    run.write("list.txt", "\n".join(NAMES))
    words = ["sync", "-f", "list.txt", *through(front), "--registry", gate.url]

    def command(*args, **options):
        return run(*words, *args, **options)

    command.words = words
    return command


def metrics(path):
    lines = [line for line in path.read_text().splitlines() if line[0] != "#"]
    assert all(re.fullmatch(r'\w+\{(\w+="(\\.|[^"\\])*",?)+\} [\d.]+', line) for line in lines)
    return {re.sub(r'target="[^"]*",shard="[^"]*",?|\{\}', "", line.rsplit(" ", 1)[0]).replace("{}", ""):
            float(line.rsplit(" ", 1)[1]) for line in lines}


@pytest.mark.parametrize("arch", ["amd64", "amd64,arm64", "all"])
def test_an_unchanged_tag_costs_one_head(run, build, sync, front, gate, target, arch):
    assert sync("--arch", arch, "--quiet").text == "" and run.names() == ["list.txt"]
    build("-f", "list.txt", "--arch", arch)
    run("push", "--registry", target.url).says("6 unchanged")  # sync and build agree on every digest
    front.log.clear()
    gate.log.clear()
    sync("--arch", arch).says("6 unchanged")
    assert sorted(asked.method for asked in front.log if asked.path != "/v2/") == ["HEAD"] * 6 and gate.writes() == []


def test_a_changed_tag_or_a_new_architecture_is_noticed(sync, source, target):
    sync()
    content.put_image(source, NAMES[0], seed=1)
    sync().says("1 moved, 5 unchanged")
    sync("--arch=amd64,arm64").says("6 moved")
    assert content.digest_of(target, NAMES[0]) == content.digest_of(source, NAMES[0])
    sync(code=7).says("losing arm64")


def test_an_idle_sync_of_400_images_moves_under_1_kb_each(run, start, source, target):
    content.put_image(source, "team/app:v0")
    index = json.loads(content.get(source, "team/app", "manifests", "v0"))
    for number in range(400):
        content.put_manifest(source, "team/app", f"v{number}", index)
    run.write("list.txt", "".join(f"team/app:v{number}\n" for number in range(400)))
    run("sync", "-f", "list.txt", *through(source), "--registry", target.url)
    link = servers.Daemon(servers.free_port())
    link.start([sys.executable, ROOT / "tests/rig/link.py", str(link.port), str(source.port), "--stats", run / "stats"],
               run / "log")
    with link:
        run("sync", "-f", "list.txt", *through(link), "--registry", target.url).says("400 unchanged")
    stats = json.loads((run / "stats").read_text())
    assert stats["bytes_down"] + stats["bytes_up"] < 400 * 1000


def test_one_failed_image_stops_no_other(run, sync, source, target):
    sync("--metrics=m.prom", "--exclude=app[1-5]")
    good = metrics(run / "m.prom")
    assert good["bundle_sync_success"] == good['bundle_sync_tags{state="new"}'] == 1
    source.blob_file(content.own_layer(source, NAMES[1])["digest"]).unlink()
    sync("--image=team/absent:v1", "--metrics=m.prom", "--quiet", code=3).says("team/absent", "team/app1")
    assert target.tags() == set(NAMES) - {NAMES[1]}
    bad = metrics(run / "m.prom")
    assert (bad["bundle_sync_success"], bad["bundle_sync_errors"]) == (0, 2)
    assert bad["bundle_sync_last_success_timestamp_seconds"] == good["bundle_sync_last_success_timestamp_seconds"]


def test_case_20_a_pull_quota(sync, source, front, target):
    sync()
    for name in NAMES[:3]:
        content.put_image(source, name, seed=1)
    front.log.clear()

    def quota(asked):
        if asked.is_a("GET", "/manifests/") and "app0" not in asked.path:
            return refusal(429, "TOOMANYREQUESTS", "You have reached your pull rate limit", Retry_After="1")

    front.hook, begun = quota, time.monotonic()
    sync("--max-wait=2", code=5).says("rate limited", "1 moved, 3 unchanged")
    assert 2 <= time.monotonic() - begun < 15
    assert {asked.path.split("/")[3] for asked in front.seen("GET", "/manifests/")} == {"app0", "app1", "app2"}
    assert target.tags() == set(NAMES)


def test_limit_rate(sync, source):
    content.put_image(source, "team/big:v1", ["amd64"], size=600_000)
    begun = time.monotonic()
    sync("--image=team/big:v1", "--limit-rate=400KB")
    assert time.monotonic() - begun > 1.4


@pytest.mark.parametrize("command", ["sync", "build"])
def test_a_second_run_on_one_output_says_so_and_exits(run, sync, front, command):
    words = sync.words if command == "sync" else ["build", "-f", "list.txt", *through(front)]
    first = run.spawn(*words)
    wait_for(lambda: front.log and not first.send_signal(signal.SIGSTOP))
    try:
        run(*words, code=7).says("another run is already writing")
    finally:
        first.send_signal(signal.SIGCONT)
    assert first.wait() == 0


def test_shards_are_disjoint_cover_everything_and_run_at_once(run, sync, gate, target):
    shards = [run.spawn(*sync.words, f"--shard={index}/3") for index in range(3)]
    assert [shard.wait() for shard in shards] == [0, 0, 0]
    assert target.tags() == set(NAMES) and len(gate.seen("PUT", "/manifests/v1")) == 6
    sync("--shard=3/3", code=2)


def test_the_shipped_timer_and_cronjob_run_as_written(run, sync, front, gate, target):
    job = yaml.safe_load((ROOT / "registry/sync-cronjob.yaml").read_text())["spec"]["jobTemplate"]["spec"]
    arguments = shlex.join(job["template"]["spec"]["containers"][0]["args"])
    unit = (ROOT / "registry/bundle-sync.service").read_text().replace("\\\n", "")
    service = re.search(r"ExecStart=\S+ (.*)", unit)[1]
    shards = [arguments.replace("$(JOB_COMPLETION_INDEX)", str(index)) for index in range(job["completions"])]
    for line in *shards, service:
        local = line.replace("/etc/bundle/images.txt", "list.txt").replace("harbor.example.com", gate.url)
        run(*shlex.split(local.replace("/var/lib/prometheus/node-exporter/", "")), *through(front))
        assert line != shards[-1] or len(target.tags()) == 6
    assert job["completionMode"] == "Indexed"
    assert metrics(run / "bundle.prom")['bundle_sync_tags{state="unchanged"}'] == 6


def test_a_repository_that_refuses_a_shared_layer_keeps_it_from_no_other(sync, gate, target):
    full = refusal(403, "DENIED", "will exceed the configured upper limit")
    gate.hook = lambda asked: full if asked.method == "POST" and re.match("/v2/team/app[03]/", asked.path) else None
    sync(code=7)
    assert target.tags() == set(NAMES) - {NAMES[0], NAMES[3]}


def test_looking_for_new_signatures_downloads_no_manifest(sync, source, front, target):
    sync("--signatures")
    front.log.clear()
    sync("--signatures").says("6 unchanged")
    assert front.seen("GET", "/manifests/") == front.seen("GET", "/blobs/") == []
    tag = content.digest_of(source, NAMES[0]).replace(":", "-") + ".sig"
    content.put_platform(source, "team/app0", "unknown", [b"signature"], tag=tag)
    sync("--signatures")
    assert f"team/app0:{tag}" in target.tags()
