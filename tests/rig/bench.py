"""Times bundle beside crane and skopeo: interleaved runs, medians, output synced to disk."""

import argparse
import os
import shutil
import subprocess
import tempfile
from contextlib import ExitStack
from pathlib import Path

from rig import corpus, servers
from rig.measure import Link, Sample, Trial, median, timed
from rig.tokens import TokenService

LINKS = {"loopback": "", "lan": "--rtt 2", "wan": "--rtt 50 --conn-rate 10 --total-rate 50"}
CORPORA = {  # images, bytes outside the bases, base size factor, architectures
    "cluster": (*corpus.PROFILES["cluster"], ["amd64", "arm64"]),
    "many": (*corpus.PROFILES["many"], ["amd64", "arm64"]),
    "many-x10": (4000, 1000 * corpus.MB, 0.02, ["amd64"]),
}
BLOBS = {"blob": 10**9, "blob-x10": 10**10}
SKOPEO = "skopeo --insecure-policy copy -q --src-tls-verify=false --dest-tls-verify=false"
PULL = {
    "crane": "crane pull --platform linux/amd64 --format=oci $R/$0 L/$1",
    "skopeo": SKOPEO + " --override-arch amd64 --preserve-digests docker://$R/$0 oci:L/$1:v",
}
PUSH = {"crane": "crane push U/$1 $R/$0", "skopeo": SKOPEO + " --preserve-digests oci:U/$1 docker://$R/$0"}
DEFAULT_ROWS = """
    build/cluster/loopback build/many/loopback push/cluster/loopback push/many/loopback push/cluster/lan push/many/lan
    build/many/wan push/many/wan repush/many/wan resync/many/wan build/cluster/wan build/blob/wan
    verify/cluster/loopback build/cluster/tls push/cluster/tls build/many/tls push/many/tls
""".split()


class Bench:
    def __init__(self, args: argparse.Namespace, stack: ExitStack) -> None:
        self.args, self.work = args, Path(args.work).resolve()
        self.binary = args.binary.resolve()
        self.source = stack.enter_context(servers.Registry(self.work / "source"))
        self.pki = servers.Pki(self.work / "pki")
        self.tokens = stack.enter_context(TokenService(self.pki))
        tools = Path(servers.tool("crane")).parent
        self.env = {"PATH": f"{tools}:{os.environ['PATH']}", "SSL_CERT_FILE": str(self.pki.ca)}

    def listing(self, name: str) -> Path:
        """Makes the corpus once. Its list has REPOSITORY:TAG NAME lines."""
        path = self.work / f"{name}.list"
        if not path.exists():
            if name in BLOBS:
                self.put_blob_image(name)
                names = [(f"{name}/app", "v1")]
            else:
                count, total, factor, arches = CORPORA[name]
                names = [(f"{name}/app-{i:03}", "v1") for i in range(count)]
                corpus.upload(corpus.Registry(self.source.host), corpus.plan(names, 1, total, factor), arches, True)
            path.write_text("".join(f"{repo}:{tag} {repo.split('/')[1]}\n" for repo, tag in names))
        return path

    def put_blob_image(self, name: str) -> None:
        layer = self.work / "layer.tar"
        script = f"{{ printf '\\037\\213'; openssl enc -aes-128-ctr -K 0 -iv 0 </dev/zero; }} | head -c {BLOBS[name]}"
        subprocess.run(f"{script} >{layer}", shell=True, check=True, stderr=subprocess.DEVNULL)
        digest = "sha256:" + subprocess.check_output(["openssl", "sha256", "-r", layer], text=True).split()[0]
        # Placed straight into the registry's storage: an upload of 10 GB would only add minutes.
        link = self.source.data / f"docker/registry/v2/repositories/{name}/app/_layers/sha256/{digest[7:]}/link"
        for path in link, self.source.blob_file(digest):
            path.parent.mkdir(parents=True, exist_ok=True)
        link.write_text(digest)
        layer.rename(self.source.blob_file(digest))
        image = corpus.Image(f"{name}/app", "v1", corpus.OCI, [corpus.Layer(name, "app", 0)])
        stored = corpus.Stored(image.repo, digest, BLOBS[name], digest)
        corpus.Registry(self.source.host).put_manifest(image, "amd64", [stored], True)

    def pull_script(self, tool: str, name: str, at: servers.Endpoint) -> str:
        listing, (program, _, count) = self.listing(name), tool.partition(" ")
        if program == "bundle":
            return self.with_selection("build", name, at) + f" -o out.tar {count}"
        each = f"mkdir L/$1; ln -s ../blobs L/$1/blobs; {PULL[program]}"
        return (f"export R={at.host}; mkdir -p L/blobs; xargs {count} -L1 sh -ec '{each}' <{listing}; "
                "tar -cf out.tar -C L .; sync out.tar")

    def with_selection(self, command: str, name: str, source: servers.Endpoint) -> str:
        return (f"cut -d' ' -f1 {self.listing(name)} >images; "
                f"{self.binary} {command} -f images --mirror docker.io={source.url}")

    def tarball(self, tool: str, name: str) -> Path:
        """What `push` starts from. skopeo pushes crane's."""
        kind = "bundle" if tool.startswith("bundle") else "crane -P8"
        path = self.work / f"{name}.{kind.split()[0]}"
        if not path.exists():
            with tempfile.TemporaryDirectory(dir=self.work) as folder:
                timed(Trial(self.pull_script(kind, name, self.source), self.source), Path(folder), self.env)
                shutil.move(Path(folder, "out.tar"), path)
        subprocess.run(["cat", path], stdout=subprocess.DEVNULL, check=True)
        return path

    def push_script(self, tool: str, name: str, at: servers.Endpoint) -> str:
        tarball, (program, _, count) = self.tarball(tool, name), tool.partition(" ")
        if program == "bundle":
            return f"{self.binary} push {tarball} --registry {at.url} {count}"
        return (f"export R={at.host}; mkdir U; tar -xf {tarball} -C U; "
                f"xargs {count} -L1 sh -ec '{PUSH[program]}' <{self.listing(name)}")

    def sync_script(self, tool: str, name: str, source: servers.Endpoint, at: servers.Endpoint) -> str:
        listing, (program, _, count) = self.listing(name), tool.partition(" ")
        if program == "bundle":
            return self.with_selection("sync", name, source) + f" --registry {at.url} {count}"
        return f"xargs {count} -L1 sh -ec 'crane copy --platform linux/amd64 {source.host}/$0 {at.host}/$0' <{listing}"

    def registry(self, folder: Path, link: str, stack: ExitStack) -> servers.Registry:
        if link != "tls":
            return stack.enter_context(servers.Registry(folder))
        return stack.enter_context(servers.Registry(folder, self.pki, auth=self.tokens.registry_settings()))

    def once(self, job: str, name: str, link: str, tool: str, seeded: dict[str, servers.Registry]) -> Sample:
        with ExitStack() as stack:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory(dir=self.work)))
            links = []

            def reach(server: servers.Endpoint) -> servers.Endpoint:
                if not LINKS.get(link):
                    return server
                links.append(stack.enter_context(Link(server, LINKS[link], self.work)))
                return links[-1]

            registry = self.source
            if job == "verify":
                script = f"{self.binary} verify {self.tarball(tool, name)}"
            elif job == "build":
                if link == "tls":
                    (folder / "registry").mkdir()
                    (folder / "registry/data").symlink_to(self.source.data)
                    registry = self.registry(folder / "registry", link, stack)
                script = self.pull_script(tool, name, reach(registry))
            elif job == "resync":
                registry = seeded[tool.split()[0]]
                script = self.sync_script(tool, name, reach(self.source), reach(registry))
            else:
                registry = seeded[tool.split()[0]] if seeded else self.registry(folder / "registry", link, stack)
                script = self.push_script(tool, name, reach(registry))
            sample = timed(Trial(script, registry), folder, self.env)
        sample.sent = links[-1].bytes_up() if links else 0
        return sample

    def seed(self, name: str, stack: ExitStack) -> dict[str, servers.Registry]:
        """For each tool, a registry that it has filled."""
        seeded = {}
        for tool in "bundle", "crane -P8":
            home = self.work / f"seeded-{name}-{tool.split()[0]}"
            registry = seeded[tool.split()[0]] = self.registry(home, "", stack)
            if not (home / "usage").exists():
                timed(Trial(self.push_script(tool, name, registry), registry), home, self.env)
        return seeded

    def row(self, row: str) -> None:
        job, name, link = row.split("/")
        self.listing(name)
        alone = self.args.alone or job == "verify" or name not in ("cluster", "many") or row == "build/cluster/wan"
        tools = [f"bundle {self.args.flags}".strip(), *([] if alone else ["crane -P8", "crane -P32"])]
        tools += ["skopeo -P8"] if link == "loopback" and not alone else []
        samples: dict[str, list[Sample]] = {tool: [] for tool in tools}
        with ExitStack() as stack:
            seeded = self.seed(name, stack) if job in ("repush", "resync") else {}
            for _ in range(self.args.runs):
                for tool in samples:
                    samples[tool].append(self.once(job, name, link, tool, seeded))
                if "crane -P8" in samples and "crane -P32" in samples:  # only the faster one goes on
                    del samples[max("crane -P8", "crane -P32", key=lambda tool: samples[tool][0].wall)]
        ours = median(samples[tools[0]])
        for tool, taken in samples.items():
            one = median(taken)
            print(f"{row:26}{tool:12}{one.wall:7.2f} s {one.wall / ours.wall:5.2f}x  cpu {one.cpu:6.2f} s  "
                  f"registry {one.registry_cpu:6.2f} s  peak {one.peak_mb:4.0f} MB"
                  + (f"  sent {one.sent / 1e6:.2f} MB" if one.sent else ""), flush=True)

    def floors(self) -> None:
        cores = os.cpu_count() or 1
        speed = f"openssl speed -seconds 2 -bytes 16384 -multi {cores} -evp sha256 2>/dev/null | tail -1"
        hashed = float(subprocess.check_output(speed, shell=True, text=True).split()[1][:-1]) / 1000
        write = Trial("dd if=/dev/zero of=floor bs=1M count=1000 conv=fsync; rm floor", self.source)
        wall = median([timed(write, self.work, self.env) for _ in range(3)]).wall
        print(f"floors: SHA-256 {hashed:.0f} MB/s on {cores} cores; disk {1048.6 / wall:.0f} MB/s written and synced")
        for path in sorted(self.work.glob("*.bundle")):
            print(f"{path.stem}: the bundle is {path.stat().st_size / 1e6:.2f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, prog="scripts/bench")
    parser.add_argument("rows", nargs="*", default=DEFAULT_ROWS, metavar="JOB/CORPUS/LINK", help=(
        f"build, push, repush, resync or verify; {', '.join([*CORPORA, *BLOBS])}; {', '.join(LINKS)} or tls"))
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--alone", action="store_true", help="time only bundle")
    parser.add_argument("--flags", default="", help="for bundle, such as --jobs=1")
    parser.add_argument("--binary", type=Path, required=True)
    parser.add_argument("--work", type=Path, required=True, help="keeps the corpora between runs")
    args = parser.parse_args()
    with ExitStack() as stack:
        bench = Bench(args, stack)
        for row in args.rows:
            bench.row(row)
        if any(row.startswith("verify") for row in args.rows):
            bench.floors()


if __name__ == "__main__":
    main()
