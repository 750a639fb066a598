#pragma once

#include <optional>
#include <set>

#include "input/fields.hpp"

namespace bundle {

/// ks-installer's ClusterConfiguration.
struct KubesphereConfig {
    std::string version;
    std::set<std::string> components;  // the catalog's names
    /// Absent if the file has no such line. KubeKey only edits lines that are there.
    std::optional<std::string> local_registry, namespace_override, zone;
    std::string where;
};

/// Reads a ClusterConfiguration, or the ConfigMap that older installers used.
KubesphereConfig read_kubesphere_config(const Yaml& document, const Fields& fields);

}  // namespace bundle
