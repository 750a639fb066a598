#pragma once

#include "input/auths.hpp"
#include "input/kubesphere_config.hpp"
#include "input/requests.hpp"
#include "oci/platform.hpp"

namespace bundle {

struct Host {
    std::string name;
    Strings addresses;
    Platform arch;
    bool arch_assumed = false;
};

/// KubeKey's `namespaceRewrite` with the policy changePrefix.
struct NamespaceRewrite {
    Strings from;
    std::string to;
};

struct ClusterRegistry {
    std::string private_registry, namespace_override;
    std::optional<NamespaceRewrite> rewrite;
    RegistryAuths auths;
    Strings insecure, mirrors;
    std::string where;
};

struct Addon {
    std::string name;
    std::optional<ChartRequest> chart;  // its location is the repository, or else the local path
    Strings yaml_paths;
    Yaml yaml_values;
    std::string where;
};

/// KubeKey's Cluster, v1alpha1 or v1alpha2, with KubeKey's defaults filled in.
struct Cluster {
    std::string file;  // its name alone
    std::vector<Host> hosts;
    std::optional<Platform> registry_arch;  // of the host that gets a registry installed
    std::size_t control_planes = 0;
    std::string kubernetes;  // empty: KubeKey's default
    std::string runtime, cni;
    std::set<std::string> features;  // the catalog's names
    std::string dpdk_version;
    std::string pod_ranges, service_ranges;
    ClusterRegistry registry;
    std::vector<Addon> addons;
    std::optional<KubesphereConfig> kubesphere;
    std::vector<Error> obstacles;  // what we could read, and KubeKey cannot
};

Cluster read_cluster(const Yaml& document, const Fields& fields);

/// Refuses, by name, an architecture that KubeKey has no binaries for.
Platform read_arch(const Yaml& node, const Fields& fields);

}  // namespace bundle
