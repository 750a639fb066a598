"""The main job, from a local upstream to a local registry."""

import shlex
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

from rig import content, servers, upstream
from rig.front import FileServer

SELECTION = ["--k8s", "v1.28.15", "--kubesphere", "v4.1.2", "--arch", "amd64,arm64"]


def main(binary: Path) -> None:
    with ExitStack() as stack:
        work = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="bundle-demo-")))
        source = stack.enter_context(servers.Registry(work / "source"))
        target = stack.enter_context(servers.Registry(work / "target"))
        files = stack.enter_context(FileServer(work / "www"))
        print("Every image, binary and chart below is a small stand-in, served from this machine.")
        print("Their checksums come from a --catalog overlay. Nothing is fetched from the internet.")
        flags = upstream.publish(binary, SELECTION, source, files.url, work)

        def bundle(*args: str, hidden: list[str] | None = None) -> None:
            print("\n$ bundle", shlex.join(args), *(["--catalog ... --mirror ..."] if hidden else []), flush=True)
            subprocess.run([binary, *args, *(hidden or [])], cwd=work, check=True)

        bundle("build", *SELECTION, hidden=flags)
        bundle("verify")
        bundle("push", "--registry", target.url, "--namespace", "kubesphereio")
        print(f"\nPulling {target.host}/kubesphereio/pause:3.9")
        pulled = content.pull(target, "kubesphereio/pause", "3.9")
        if pulled != content.pull(source, "kubesphere/pause", "3.9"):
            sys.exit("the image differs from its source")
        for arch, digest in pulled.items():
            print(f"  {arch} {digest[:19]}: every blob checked, same as at the source")
    print("\nThe servers are stopped and the files removed.")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
