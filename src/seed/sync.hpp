#pragma once

#include "lock/sources.hpp"
#include "seed/push.hpp"

namespace bundle {

/// One of `count` disjoint parts of a mirror. A repository always falls in the same part.
struct Shard {
    /// "I/N", with I from 0.
    static Shard parse(std::string_view text);
    bool covers(const std::string& repository) const;
    std::uint64_t index = 0, count = 1;
};

/// Copies registry to registry with nothing on disk. An unchanged tag costs the source one HEAD.
/// A failed item goes to `problems` and stops no other.
PushReport sync(Lock lock, Sources& sources, Registry& registry, const Target& target, PushOptions options,
                const Shard& shard, bool signatures, Problems& problems);

}  // namespace bundle
