#pragma once

#include "catalog/catalog.hpp"

namespace bundle {

// Choosing versions. One that is not known is refused with its neighbours, never swapped for another.

/// The KubeKey releases that have checksums for a Kubernetes version, oldest first.
Strings releases_for(const Catalog& catalog, const std::string& kubernetes);

/// A full version as it is; "v1.28" as the newest known patch (of `release`, if given), which it says.
std::string kubernetes_version(const Catalog& catalog, const std::string& typed, const std::string& release);
std::string kubesphere_version(const Catalog& catalog, const std::string& typed);
std::string kubekey_release(const Catalog& catalog, const std::string& typed);

/// The newest release that supports all of the versions; empty if none does.
std::string newest_release_for(const Catalog& catalog, const Strings& kubernetes);

/// The Error for a binary that has no checksum, with the versions that have one.
Error missing_checksum(const Catalog& catalog, const std::string& id, const std::string& version,
                       const std::string& arch, const std::string& release);

}  // namespace bundle
