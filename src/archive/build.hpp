#pragma once

#include "archive/reuse.hpp"
#include "lock/sources.hpp"

namespace bundle {

/// Reads an archive from start to end, offering each blob that it holds.
using Sweep = std::function<void(const std::function<void(const Digest&, const ByteReader&)>&)>;

struct BuildOptions {
    Path output;
    std::uint64_t volume_size = 0;
    bool signatures = false;
    Holdings since;
    std::vector<Sweep> sweeps;
};

struct BuildReport {
    Lock lock;
    std::string lock_text;
    std::vector<Path> files;
    std::uint64_t size = 0, reused = 0;  // bytes
};

/// Locks what is not yet pinned, or goes on from the lock of an unfinished build, and writes the bundle.
BuildReport build_bundle(Lock lock, Sources& sources, const Reuse& reuse, const BuildOptions& options);

/// One Error for each failed blob, naming the items that need it.
std::vector<Error> blame(const Lock& lock, const std::map<Digest, Error>& failures);

}  // namespace bundle
