"""Small images and charts, made to order, and an independent client that pulls and checks them."""

import gzip
import hashlib
import io
import json
import random
import tarfile
from collections.abc import Iterable, Mapping, Sequence
from typing import Any
from urllib.parse import urlsplit

from rig.corpus import DOCKER, OCI, MediaTypes, describe, digest, elf_header, encode
from rig.servers import Endpoint

ACCEPT = {"Accept": ", ".join([DOCKER.listing, DOCKER.manifest, OCI.listing, OCI.manifest])}
Json = dict[str, Any]
Members = Mapping[str, bytes | str] | Sequence[tuple[str, bytes | str]]


def noise(seed: object, size: int) -> bytes:
    return random.Random(str(seed)).randbytes(size)


def sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def tar(members: Members) -> bytes:
    """Bytes make a file; a string makes a symlink to it."""
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w") as archive:
        for name, value in members.items() if isinstance(members, Mapping) else members:
            info = tarfile.TarInfo(name)
            info.mode = 0o755
            if isinstance(value, str):
                info.type, info.linkname = tarfile.SYMTYPE, value
                archive.addfile(info)
            else:
                info.size = len(value)
                archive.addfile(info, io.BytesIO(value))
    return out.getvalue()


def tgz(members: Members) -> bytes:
    return gzip.compress(tar(members), 1, mtime=0)


def chart(name: str, version: str, values: str = "", more: Mapping[str, bytes] | None = None, meta: str = "") -> bytes:
    about = f"apiVersion: v2\nname: {name}\nversion: {version}\n{meta}"
    files = {"Chart.yaml": about.encode(), "values.yaml": values.encode(), **(more or {})}
    return tgz({f"{name}/{path}": data for path, data in files.items()})


def put_blob(registry: Endpoint, repo: str, data: bytes) -> None:
    location = urlsplit(registry.call("POST", f"/v2/{repo}/blobs/uploads/").headers["Location"])
    reply = registry.call("PUT", f"{location.path}?{location.query}&digest={digest(data)}", data)
    assert reply.status == 201, reply


def put_manifest(registry: Endpoint, repo: str, tag: str | None, document: Json) -> Json:
    body = encode(document)
    path = f"/v2/{repo}/manifests/{tag or digest(body)}"
    reply = registry.call("PUT", path, body, {"Content-Type": document["mediaType"]})
    assert reply.status == 201, reply
    return describe(document["mediaType"], body)


def put_index(registry: Endpoint, repo: str, tag: str | None, entries: list[Json], types: MediaTypes = OCI) -> Json:
    return put_manifest(registry, repo, tag, {"schemaVersion": 2, "mediaType": types.listing, "manifests": entries})


def put_platform(
    registry: Endpoint, repo: str, platform: str, layers: Iterable[bytes], *, tag: str | None = None,
    types: MediaTypes = OCI, config: Json | None = None, **more: Any,
) -> Json:
    """One manifest from uncompressed layers. Returns its entry for an index."""
    arch, _, variant = platform.partition("/")
    label = {"architecture": arch, "os": "unknown" if arch == "unknown" else "linux"}
    label |= {"variant": variant} if variant else {}
    plain = list(layers)
    rootfs = {"type": "layers", "diff_ids": [digest(layer) for layer in plain]}
    settings = encode({**label, "config": {"Entrypoint": ["/app"]}, "rootfs": rootfs, **(config or {})})
    packed = [gzip.compress(layer, 1, mtime=0) for layer in plain]
    for data in settings, *packed:
        put_blob(registry, repo, data)
    document = {"schemaVersion": 2, "mediaType": types.manifest, "config": describe(types.config, settings)}
    document |= {"layers": [describe(types.layer, data) for data in packed], **more}
    return put_manifest(registry, repo, tag, document) | {"platform": label}


def put_image(
    registry: Endpoint, name: str, arches: Sequence[str] = ("amd64", "arm64"), *, size: int = 2000, seed: object = 0,
    index: bool = True, types: MediaTypes = DOCKER,
) -> str:
    """REPOSITORY:TAG with a base layer that all images share, and one of its own. Returns its digest."""
    repo, tag = name.split(":")
    entries = []
    for arch in arches:
        program = elf_header("arm64" if arch.startswith("arm") else "amd64") + noise((name, arch, seed), size)
        layers = [tar({"lib/base": noise(arch, 3000)}), tar({"app": program})]
        entries.append(put_platform(registry, repo, arch, layers, tag=None if index else tag, types=types))
    return str((put_index(registry, repo, tag, entries, types) if index else entries[0])["digest"])


def get(registry: Endpoint, repo: str, kind: str, version: str) -> bytes:
    reply = registry.call("GET", f"/v2/{repo}/{kind}/{version}", headers=ACCEPT)
    assert reply.status == 200, f"{repo} {version}: {reply.status} {reply.body!r}"
    assert not version.startswith("sha256:") or digest(reply.body) == version
    return reply.body


def digest_of(registry: Endpoint, name: str) -> str:
    repo, tag = name.split(":")
    return digest(get(registry, repo, "manifests", tag))


def pull(registry: Endpoint, repo: str, version: str) -> dict[str, str]:
    """Fetches and checks every blob. Returns each platform's manifest digest."""
    raw = get(registry, repo, "manifests", version)
    document = json.loads(raw)
    if "manifests" in document:
        return {k: v for entry in document["manifests"] for k, v in pull(registry, repo, entry["digest"]).items()}
    config, *_ = [get(registry, repo, "blobs", blob["digest"]) for blob in [document["config"], *document["layers"]]]
    settings = json.loads(config)
    return {"/".join(filter(None, [settings.get("architecture", "none"), settings.get("variant")])): digest(raw)}


def own_layer(registry: Endpoint, name: str) -> Json:
    """The descriptor of the last layer of an image's first platform."""
    repo, tag = name.split(":")
    manifest = next(iter(pull(registry, repo, tag).values()))
    return dict(json.loads(get(registry, repo, "manifests", manifest))["layers"][-1])
