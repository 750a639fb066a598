"""The manual's commands, run as they are written, and its generated parts."""

import os
import re
import shlex

import pytest
from rig import content, upstream
from rig.harbor import ADMIN
from support import BINARY, INPUTS, ROOT, cluster, login

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])


@pytest.mark.parametrize("page", ["walk-through", "usb", "refresh"])
def test_every_sh_block_of_a_guide_runs(run, page, source, files, stand_in, tmp_path):
    """The public hosts are stand-ins, harbor.local is a stand-in, and /media/usb is a folder."""
    selection = ["--k8s=v1.28.15", "--k8s=v1.29.15", "--kubesphere=v4.1.2", "--arch=amd64,arm64"]
    flags = upstream.publish(BINARY, selection, source, files.url, tmp_path)
    content.put_image(source, "library/redis:7")
    host = stand_in.host
    auth = f"'{host}': {{username: {ADMIN[0]}, password: {ADMIN[1]}, plainHTTP: true}}"
    run.write("cluster.yaml", cluster(f"privateRegistry: '{host}', namespaceOverride: kubesphereio, auths: {{{auth}}}"))
    run.write("images.txt", "redis:7\nkubesphere/pause:3.9\n")
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / f"docs/{page}.md").read_text(), re.S)
    script = "".join(blocks).replace("/media/usb", "usb").replace("harbor.local", stand_in.url)
    shim = f"""bundle() {{
        case $1 in
            resolve | lock | build | sync) {BINARY} "$@" {shlex.join(flags)} ;;
            check | export) {BINARY} "$@" {shlex.join(flags[:2])} ;;
            *) {BINARY} "$@" ;;
        esac
    }}\n"""
    assert script.count("bundle ") >= 3
    run.tool("bash", "-eu", "-o", "pipefail", "-c", shim + script, env=login(*ADMIN))
    assert content.pull(stand_in, "kubesphereio/pause", "3.9")


def test_the_command_reference_is_current(run):
    assert (ROOT / "docs/commands.md").read_text() == run("manual", "markdown").out


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere_and_options_exist(run, page):
    text = page.read_text()
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", text):
        linked = (page.parent / path if path else page).resolve()
        assert linked.exists(), path
        titles = re.findall(r"^#+ (.*)", linked.read_text(), re.M) if anchor else [""]
        assert anchor in [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles]
    for command, rest in re.findall(r"(?:^|`|\$ )bundle (?!in )([a-z]+)( [^`\n|>]*)", text, re.M):
        known = run(command, "--help").out
        assert [option for option in re.findall(r" (--[a-z0-9-]+)", rest) if option not in known + "--help"] == []


def test_every_help_has_an_example_and_fits_80_columns(run):
    overview = run("--help").says("Examples:\n  bundle build").out
    commands = re.findall(r"^  ([a-z]+) {2,}", overview, re.M)
    assert len(commands) == 14
    for command in commands:
        text = run(command, "--help").out
        assert re.search(f"Examples?:\n  bundle {command}", text)
        assert max(map(len, (text + overview).splitlines())) <= 80


def test_the_version_names_the_catalog_and_the_format(run):
    assert re.fullmatch(r"bundle [\d.]+\ncatalog: Kubernetes v1\.\S+ to v1\.\S+, .*\nformat: 1\n", run("--version").out)


def test_the_completions_and_the_man_page_work(run):
    script = run.write("completion", run("manual", "bash").out)
    ask = f'. {script}; COMP_WORDS=(bundle push --nam); COMP_CWORD=2; _airgap_bundle; echo "${{COMPREPLY[@]}}"'
    assert run.tool("bash", "-c", ask).out == "--namespace\n"
    run.tool("zsh", "-n", run.write("_bundle", run("manual", "zsh").out))
    page = run.tool("groff", "-man", "-Tascii", "-ww", "-P-cbou", run.write("bundle.1", run("manual", "man").out))
    assert page.says("--namespace NAME", "Exit codes").err == ""


def test_installed_under_another_name_it_suggests_commands_of_that_name(run, world, target):
    (run / "airgap-bundle").symlink_to(BINARY)
    lines = [
        ["--help"], ["push", "--help"], ["manual", "man"], ["biuld"], ["diff"], ["export"], ["verify"],
        ["lock", "--file", run.write("tool", "x"), "-o", "a.lock"], ["build", "-f", "a.lock", "-o", "a.tar"],
        ["push", world.bundle, "--registry", target.url], ["check", "-f", INPUTS / "cluster-mixed-arch.yaml", "a.tar"]]
    for words in lines:
        text = run.tool("env", "./airgap-bundle", *words, check=False).text.replace("\\-", "-")
        named = re.findall(r"([a-z-]*bundle) (?:build|verify|push|export|config|diff march)\b", text)
        assert set(named) == {"airgap-bundle"}, text


def test_self_copies_the_static_binary_and_no_other(run):
    words = "build", f"--file={run.write('tool', 'x')}", "--self", "-o", "usb/"
    if b"libcurl.so" in BINARY.read_bytes():
        run(*words, code=2).says("needs the static binary")
    else:
        run(*words).says("  usb/bundle verify usb/")
        assert (run / "usb/bundle").read_bytes() == BINARY.read_bytes() and os.access(run / "usb/bundle", os.X_OK)
