#pragma once

#include "seed/survey.hpp"
#include "transfer/source_chain.hpp"

namespace bundle {

struct PushOptions {
    TagPolicy tags;
    bool dry_run = false;
    bool make_public = false;
    /// Push what can be pushed. Otherwise any problem found before the tags stops all of them.
    bool keep_going = false;
};

struct PushReport {
    std::vector<Destination> destinations;
    Strings projects_created;
    std::uint64_t bytes_sent = 0;  // in a dry run: to be sent
    std::uint64_t blobs_uploaded = 0, blobs_mounted = 0;
};

/// Checks all that can be checked, then writes blobs, then manifests, then tags, and reads each tag back.
/// What fails for one destination goes to `problems`; what fails for the whole registry is thrown.
PushReport push(const Lock& lock, BlobStore& source, Registry& registry, const Target& target,
                const PushOptions& options, Problems& problems);

}  // namespace bundle
