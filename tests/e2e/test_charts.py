"""Charts from each kind of place, and the images that they bring."""

import os

import pytest
from rig import content, servers
from support import cluster, lock_of, through

POD = b"""apiVersion: v1
kind: Pod
metadata: {name: x}
spec:
  containers:
  - {name: a, image: "{{ .Values.image.repository }}:{{ .Values.image.tag }}"}
  - {name: b, image: "team/hidden:{{ .Chart.AppVersion }}", args: ["--helper-image=team/helper:1"]}
"""
VALUES = "image: {repository: team/app, tag: '1.10'}\n"


def found(result):
    return {image["source"].removeprefix("docker.io/"): image["reason"] for image in result.json["images"]}


@pytest.mark.parametrize("wanted, version", [("", "2.0.0"), ("@1.2.0", "1.2.0"), ("@^1.2", "1.10.0"),
                                             ("@~1.2", "1.2.0"), ("@>=3.0.0-0", "3.0.0-rc.1")])
def test_a_helm_repository(run, files, wanted, version):
    for each in "1.2.0", "1.10.0", "2.0.0", "3.0.0-rc.1":
        run.write(files.root / f"repo/pkgs/web-{each}.tgz", content.chart("web", each))
    run.tool("helm", "repo", "index", files.root / "repo")
    built = run("build", f"--chart={files.url}/repo#web{wanted}", "-o", "b.tar")
    built.says("no image was found").omits("first download")
    assert [chart["version"] for chart in lock_of(run / "b.tar")["charts"]] == [version]


def test_a_repository_that_lacks_it_or_lies(run, files):
    run.write(files.root / "web-1.0.0.tgz", content.chart("web", "1.0.0"))
    run.tool("helm", "repo", "index", files.root)
    run("lock", f"--chart={files.url}#wbe", code=3).says("did you mean web?")
    run("lock", f"--chart={files.url}/web@2.x", code=3).says("the newest are 1.0.0")
    run.write(files.root / "web-1.0.0.tgz", content.chart("web", "1.0.0", "changed: true"))
    run("lock", f"--chart={files.url}#web", code=6).says("does not match")
    run.write(files.root / "web-1.0.0.tgz", "\n<html><body>Sign in</body></html>")
    run("lock", f"--chart={files.url}/web-1.0.0.tgz", code=3).says("web page")


def test_case_5_an_oci_chart_needs_no_helm(run, source, target):
    for version in "1.0.0", "1.1.0+b":
        packed = run.write("web.tgz", content.chart("web", version, VALUES))
        run.tool("helm", "push", packed, f"oci://{source.host}/team", "--plain-http")
    content.put_image(source, "team/app:1.10")
    run("build", "--chart=oci://mirror.example.test/team/web:1.x", *through(source)).says("1 image, 0 files, 1 chart")
    run("push", "--registry", target.url)
    assert content.digest_of(target, "charts/web:1.1.0_b") == content.digest_of(source, "team/web:1.1.0_b")


def test_case_6_the_output_says_how_each_image_was_found(run):
    run.write("web.tgz", content.chart("web", "1.0.0", VALUES, {"templates/pod.yaml": POD}, "appVersion: '7'"))
    run.write("site.yaml", "image: {tag: site}")
    args = ["resolve", "--chart=web.tgz", "--values=site.yaml", "--json"]
    without = run(*args, "--image=team/hidden:7").says("without helm")
    assert found(without) == {"team/app:site": "chart web 1.0.0: values image", "team/hidden:7": "named with --image"}
    rendered = found(run(*args, env={"PATH": os.path.dirname(servers.tool("helm"))}))
    assert rendered == dict.fromkeys(
        ["team/app:site", "team/hidden:7", "team/helper:1"], "chart web 1.0.0: rendered by helm template")


def test_values_annotations_and_subcharts_without_helm(run):
    packed = content.chart("db", "1.0.0", "image: {registry: quay.io, repository: team/db}", meta="appVersion: '16'")
    meta = """annotations:
  artifacthub.io/images: |
    - {name: job, image: "team/job:2"}
dependencies:
- {name: db, alias: store}
- {name: cache, condition: cache.enabled}
"""
    values = "sidecar: {image: 'team/side:3'}\nstore: {image: {tag: '17'}}\ncache: {enabled: false}\n"
    run.write("web.tgz", content.chart("web", "1.0.0", values, meta=meta, more={
        "charts/db-1.0.0.tgz": packed,
        "charts/cache/Chart.yaml": b"name: cache\nversion: 1.0.0",
        "charts/cache/values.yaml": b"image: redis:7",
        "charts/log/Chart.yaml": b"name: log\nversion: 1.0.0",
        "charts/log/values.yaml": b"image: team/log\nimageTag: v4"}))
    assert {name: how.split(": ")[1] for name, how in found(run("resolve", "--chart=web.tgz", "--json")).items()} == {
        "team/job:2": "annotation artifacthub.io/images", "team/side:3": "values sidecar.image",
        "quay.io/team/db:17": "values store.image", "team/log:v4": "values log.image"}


def test_addons_bring_their_images(run):
    run.write("charts/web.tgz", content.chart("web", "1.0.0", VALUES))
    run.write("pod.yaml", "kind: Pod\nspec: {containers: [{image: 'team/plain:1'}]}")
    run.write("c.yaml", cluster(more="""  addons:
  - {name: web, sources: {chart: {path: charts, name: web.tgz, values: [image.tag=set]}}}
  - {name: plain, sources: {yaml: {path: [pod.yaml, "https://files.example.test/far.yaml"]}}}
"""))
    result = run("resolve", "-f", "c.yaml", "--json").says("far.yaml is not a file on this machine")
    assert {"team/app:set", "team/plain:1"} <= set(found(result))


def test_an_addon_chart_in_a_folder_is_packed(run, source):
    content.put_image(source, "team/app:1.10")
    run.write("charts/web/Chart.yaml", "apiVersion: v2\nname: web\nversion: 1.0.0\n")
    run.write("charts/web/values.yaml", VALUES)
    run.write("charts/web/.git/config", "left out")
    run.write("c.yaml", cluster(more="  addons: [{name: web, sources: {chart: {name: web, path: charts}}}]"))
    assert "team/app:1.10" in found(run("resolve", "-f", "c.yaml", "--json"))
    run("lock", "--chart=charts/web", *through(source), "-o", "l")
    run("build", "-f", "l", *through(source))
    run("export", "--format=files", "-o", "out")
    run.tool("helm", "show", "values", "out/charts/web-1.0.0.tgz").says("team/app")
    assert b"left out" not in (run / "out/charts/web-1.0.0.tgz").read_bytes()


def test_an_addon_that_is_not_at_hand_is_recorded_and_said_even_with_quiet(run):
    run.write("c.yaml", cluster(more="  addons: [{name: nfs, sources: {chart: {name: nfs.tgz, path: /absent}}}]"))
    chart = run.write("web.tgz", content.chart("web", "1.0.0"))
    run("build", "-f", "c.yaml", "--chart", chart, "--only=charts", "--quiet").says("addon nfs cannot be included")
    run("inspect").says("Left out", "of addon nfs")


def test_an_addons_yaml_is_filled_in_with_its_values(run):
    run.write("c.yaml", cluster(more="  addons: [{name: a, sources: {yaml: {path: [a.yaml], values: {a: {v: 7}}}}}]"))
    run.write("a.yaml", "kind: Pod\nimage: team/app:{{ .a.v }}\n")
    assert "team/app:7" in found(run("resolve", "-f", "c.yaml", "--json"))
    run.write("a.yaml", "kind: Pod\nimage: {{ .a.v | quote }}\n")
    run("resolve", "-f", "c.yaml", "--quiet").says("some images of addon a cannot be included")
