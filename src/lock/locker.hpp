#pragma once

#include "lock/lock.hpp"
#include "lock/sources.hpp"
#include "lock/stash.hpp"

namespace bundle {

/// What is at hand already, so that locking asks the sources for less. Every member may be left unset.
struct Known {
    /// The text of a manifest. It is checked against the digest before use.
    std::function<std::optional<std::string>(const Image&, const Digest&)> manifest;

    std::function<void(const Manifest&)> on_fetched;
    std::function<std::optional<std::uint64_t>(const Digest&)> size;
    std::vector<BlobStore*> stores;
};

struct LockContext {
    Sources& sources;
    Stash& stash;
    Known known;
    bool signatures = false;
};

// Each pins the items of `lock.plan` that have no pin yet. An item that fails goes to `problems` and is dropped.

/// Also adds the images that each chart brings. `local_only` leaves charts that need the network as they are.
void pin_charts(Lock& lock, LockContext& context, Problems& problems, bool local_only = false);
/// Charts, then images and files. No large download starts once there is a problem.
void pin_all(Lock& lock, LockContext& context, Problems& problems);

}  // namespace bundle
