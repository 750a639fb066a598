"""Timing shell commands, and the servers behind them."""

import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Mapping
from dataclasses import dataclass, fields
from pathlib import Path

from rig import servers


@dataclass
class Sample:
    wall: float
    cpu: float
    peak_mb: float  # of the largest process
    registry_cpu: float = 0
    sent: float = 0  # bytes, where a link counted them


@dataclass
class Trial:
    """A command that is ready to be timed."""

    script: str
    registry: servers.Daemon


class Link(servers.Daemon):
    """link.py in front of a server."""

    def __init__(self, server: servers.Endpoint, shape: str, work: Path) -> None:
        super().__init__(servers.free_port(), server.url.startswith("https"))
        self.stats = work / f"link-{self.port}.json"
        words = [str(self.port), str(server.port), *shape.split(), "--stats", str(self.stats)]
        self.start([sys.executable, Path(__file__).with_name("link.py"), *words], work / "link.log")

    def bytes_up(self) -> int:
        """Once it has stopped."""
        return int(json.loads(self.stats.read_text())["bytes_up"])


def cpu_of(server: servers.Daemon) -> float:
    cells = Path(f"/proc/{server.process.pid}/stat").read_text().split()
    return (int(cells[13]) + int(cells[14])) / os.sysconf("SC_CLK_TCK")


def timed(trial: Trial, folder: Path, env: Mapping[str, str]) -> Sample:
    os.sync()
    before, begun = cpu_of(trial.registry), time.monotonic()
    command = [servers.tool("time"), "-f", "%U %S %M", "-o", "usage", "sh", "-ec", trial.script]
    done = subprocess.run(command, cwd=folder, env={**env, "HOME": str(folder)}, capture_output=True, text=True)
    wall = time.monotonic() - begun
    if done.returncode != 0:
        raise OSError(f"{trial.script}\n{done.stderr[-2000:]}")
    user, system, peak = map(float, (folder / "usage").read_text().split())
    return Sample(wall, user + system, peak * 1024 / 1e6, cpu_of(trial.registry) - before)


def median(samples: list[Sample]) -> Sample:
    return Sample(*(statistics.median(getattr(sample, field.name) for sample in samples) for field in fields(Sample)))
