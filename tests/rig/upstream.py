"""Stand-ins for everything that a selection names, under their real names and URLs."""

import json
import subprocess
from collections.abc import Sequence
from pathlib import Path

from rig import content
from rig.corpus import DOCKER, OCI
from rig.servers import Endpoint


def publish(binary: Path, selection: Sequence[str], registry: Endpoint, files_url: str, work: Path) -> list[str]:
    """Fills the registry, and `work/www`, which `files_url` serves. Returns the flags that lead there."""
    resolved = subprocess.run([binary, "resolve", "--json", *selection], capture_output=True, check=True)
    plan = json.loads(resolved.stdout)
    mirrors = {}

    def serve(url: str, data: bytes) -> None:
        host, _, path = url.removeprefix("https://").partition("/")
        mirrors[f"https://{host}"] = f"{files_url}/{host}"
        (work / "www" / host / path).parent.mkdir(parents=True, exist_ok=True)
        (work / "www" / host / path).write_bytes(data)

    for number, source in enumerate(sorted({image["source"] for image in plan["images"]})):
        host, _, name = source.partition("/")
        mirrors[host] = registry.url
        arches = ["amd64"] if "-amd64:" in name else ["amd64", "arm64"]
        content.put_image(registry, name, arches, types=DOCKER if number % 3 else OCI)
    rows = ["component\tversion\tarch\tsha256"]
    for file in plan["files"]:
        data = content.noise(file["path"], 20_000)
        rows.append("\t".join([file["id"], file["version"], file["arch"], content.sha256(data)]))
        inside = {f"linux-{file['arch']}/LICENSE": b"stand-in", f"linux-{file['arch']}/helm": data}
        serve(file["url"], content.tgz(inside) if file["id"] == "helm" else data)
    for chart in plan["charts"]:
        if chart["url"].endswith(".tgz"):
            serve(chart["url"], content.chart(chart["name"], chart["version"]))
    (work / "catalog").mkdir(exist_ok=True)
    (work / "catalog/stand-ins.tsv").write_text("\n".join(rows) + "\n")
    return ["--catalog", str(work / "catalog"), *(f"--mirror={name}={to}" for name, to in mirrors.items())]
