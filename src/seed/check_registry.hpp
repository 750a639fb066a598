#pragma once

#include "registry/registry.hpp"
#include "seed/site.hpp"

namespace bundle {

/// Looks up every name that the nodes will pull, and tries the login that they will have. With a bundle's `lock`
/// it also says where the registry holds something else.
void check_registry(Site& site, Registry& registry, const Lock* lock);

}  // namespace bundle
