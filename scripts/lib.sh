# shellcheck shell=bash
# Shared by the scripts: where things are, and installing what is missing.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
cache=${XDG_CACHE_HOME:-$HOME/.cache}/bundle
cd "$root" || exit 1
export PYTHONDONTWRITEBYTECODE=1

as_root() {
    if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# apt_install PACKAGE...: only those that are not installed yet.
apt_install() {
    local missing=() package
    for package; do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    echo "installing ${missing[*]}" >&2
    as_root apt-get update -qq
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# The server is unpacked into the cache, not installed: its package would start a registry open to the network.
need_registry() {
    export PATH=$PATH:/usr/sbin:/sbin:$cache/registry/usr/bin
    command -v docker-registry >/dev/null && return
    mkdir -p "$cache/registry"
    as_root apt-get update -qq
    (cd "$cache/registry" && apt-get download -qq docker-registry 2>/dev/null && dpkg-deb -x docker-registry_*.deb .)
}

# helm, crane, cosign and a current skopeo, which Debian 12 lacks, from conda-forge.
need_conda_tools() {
    local prefix=$cache/tools manager
    if [[ ! -e $prefix/complete ]]; then
        manager=$(command -v micromamba || command -v mamba || command -v conda) || {
            echo "helm, crane, cosign and skopeo come from conda-forge: install micromamba (or conda), then run this again" >&2
            return 1
        }
        "$manager" create -y -q -p "$prefix" --override-channels -c conda-forge \
            kubernetes-helm crane 'cosign=3.0' 'skopeo>=1.22' >/dev/null
        touch "$prefix/complete"
    fi
    export BUNDLE_TOOLS=$prefix/bin
}

# loopback_only COMMAND...: in a network namespace with no other interface, so nothing can reach a public host.
loopback_only() {
    local unshare=(unshare --net)
    ((EUID == 0)) || unshare+=(--map-root-user)
    if "${unshare[@]}" true 2>/dev/null; then
        "${unshare[@]}" sh -c 'ip link set lo up && exec "$@"' sh "$@"
    else
        echo "no network namespace can be made here; running without one" >&2
        "$@"
    fi
}

# build_in FOLDER CMAKE_OPTION...
build_in() {
    local folder=$1
    shift
    apt_install g++ cmake ninja-build ccache libcurl4-openssl-dev libssl-dev libarchive-dev libzstd-dev zlib1g-dev \
        nlohmann-json3-dev libyaml-cpp-dev libcli11-dev libboost-dev doctest-dev
    cmake -G Ninja -B "$folder" --log-level=WARNING "$@" >/dev/null
    cmake --build "$folder" --parallel "$(nproc)"
}
