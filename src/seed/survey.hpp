#pragma once

#include "registry/registry.hpp"
#include "seed/destinations.hpp"

namespace bundle {

struct TagPolicy {
    bool force = false;       // let a tag lose an architecture
    bool no_clobber = false;  // move no tag at all
};

/// Finds out what the destination's tag holds now. Throws if it would move and must not.
void survey_tag(Registry& registry, Destination& destination, const Manifest& ours, const TagPolicy& policy);

/// Throws unless the registry now holds the destination's digest under its name.
void read_back(Registry& registry, const Destination& destination);

}  // namespace bundle
