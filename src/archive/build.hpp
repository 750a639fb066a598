#pragma once

#include "archive/journal.hpp"
#include "archive/reuse.hpp"
#include "lock/locker.hpp"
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

/// What earlier bundles and an unfinished run have fetched. Both must outlive the result.
Known known_from(const Reuse& reuse, Journal& journal);

}  // namespace bundle
