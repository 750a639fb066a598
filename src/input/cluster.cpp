#include "input/cluster.hpp"

#include "base/limits.hpp"
#include "base/version.hpp"
#include "net/url.hpp"

namespace bundle {
namespace {

/// "node[1:3]" as node1, node2, node3.
Strings expand_range(const std::string& entry) {
    const auto [prefix, range] = cut(entry, "[");
    if (!range.ends_with(']')) return {entry};
    const auto [from, to] = cut(range.substr(0, range.size() - 1), ":");
    const auto first = parse_number(from), last = parse_number(to);
    if (!first || !last || *last < *first || *last - *first >= limits::hosts) {
        throw Error(Kind::input, cat(entry, " is not a range of at most ", limits::hosts, " hosts"),
                    "write NAME[FIRST:LAST], as node[1:3]");
    }
    Strings names;
    for (std::uint64_t step = 0; step <= *last - *first; ++step) names.push_back(cat(prefix, *first + step));
    return names;
}

class ClusterReader {
public:
    explicit ClusterReader(const Fields& fields) : fields_(fields) { cluster_.file = fields.file_name(); }

    Cluster read(const Yaml& document) {
        fields_.section(document, "apiVersion kind metadata spec status");
        const auto& spec = fields_.section(document["spec"],
                                           "hosts roleGroups controlPlaneEndpoint system etcd dns kubernetes "
                                           "network storage registry addons kubesphere");
        if (fields_.word(document.at("metadata.name")).empty())
            fields_.warn(document, "KubeKey needs metadata.name");
        for (const auto& host : fields_.list(spec["hosts"])) read_host(host);
        if (cluster_.hosts.empty())
            fields_.fail(spec["hosts"].present() ? spec["hosts"] : document, "the Cluster has no spec.hosts",
                         "list the hosts, and check the indentation of spec");
        read_kubernetes(spec["kubernetes"]);
        read_network(spec["network"]);
        read_endpoint(spec["controlPlaneEndpoint"]);
        want(fields_.choice(spec.at("etcd.type"), {"kubekey", "kubeadm", "external"}, "kubekey") == "kubeadm",
             "etcd-kubeadm");
        read_registry(spec["registry"]);
        read_roles(spec["roleGroups"], spec.at("registry.type"));
        read_kubesphere(spec["kubesphere"]);
        for (const auto& addon : fields_.list(spec["addons"])) read_addon(addon);
        cluster_.obstacles = fields_.obstacles();
        return std::move(cluster_);
    }

private:
    void want(bool wanted, const char* feature) {
        if (wanted) cluster_.features.insert(feature);
    }

    void read_host(const Yaml& node) {
        fields_.section(
            node, "name address internalAddress port user password privateKey privateKeyPath arch timeout labels");
        Host host{.name = fields_.word(node["name"]),
                  .arch = read_arch(node["arch"], fields_),
                  .arch_assumed = node["arch"].text.empty()};
        for (const auto* key : {"address", "internalAddress"}) {
            for (const auto& address : words(fields_.text(node[key]), ",")) add_once(host.addresses, address);
        }
        fields_.text(node["password"]);
        if (host.name.empty() && node.type == Yaml::Type::map)
            fields_.fail(node, "this host has no name", "add `name:`");
        arches_.emplace(host.name, host.arch);
        cluster_.hosts.push_back(std::move(host));
    }

    std::set<std::string> members_of(const Yaml& role) const {
        std::set<std::string> members;
        for (const auto& entry : fields_.list(role)) {
            fields_.attempt(entry, [&] {
                for (const auto& name : expand_range(fields_.word(entry))) {
                    if (name.empty()) continue;
                    if (!arches_.contains(name))
                        throw Error(Kind::input, cat(role.key, " names ", name, ", which is not under spec.hosts"),
                                    "add the host, or correct the name");
                    members.insert(name);
                }
            });
        }
        return members;
    }

    void read_kubesphere(const Yaml& node) {
        if (!fields_.flag(node["enabled"])) return;
        cluster_.kubesphere = {.version = with_v(fields_.word(node["version"])), .where = fields_.where(node)};
        fields_.attempt(node, [&] {
            for (const auto& document : parse_yaml(node["configurations"].text, fields_.where(node))) {
                if (document["kind"].text == "ClusterConfiguration")
                    cluster_.kubesphere = read_kubesphere_config(document, fields_);
            }
        });
    }

    void read_roles(const Yaml& roles, const Yaml& registry_type) {
        fields_.section(roles, "etcd master control-plane worker registry");
        members_of(roles["etcd"]);
        auto nodes = members_of(roles["control-plane"]);
        nodes.merge(members_of(roles["master"]));
        cluster_.control_planes = nodes.size();
        nodes.merge(members_of(roles["worker"]));
        want(nodes.size() > 50, "typha");
        if (const auto hosts = members_of(roles["registry"]); !hosts.empty()) {
            cluster_.registry_arch = arches_.at(*hosts.begin());
            const auto type = fields_.word(registry_type);
            const bool like_harbor = lower(type).starts_with("harbor");
            want(like_harbor, "harbor");
            want(type != "harbor", "registry");
            if (like_harbor && type != "harbor")
                fields_.warn(
                    registry_type,
                    "KubeKey fetches Harbor only for the exact type \"harbor\"; both installers are included");
        }
    }

    void read_kubernetes(const Yaml& node) {
        fields_.section(node,
                        "type version clusterName dnsDomain disableKubeProxy masqueradeAll maxPods podPidsLimit "
                        "nodeCidrMaskSize nodeCidrMaskSizeIPv6 "
                        "apiserverCertExtraSans proxyMode autoRenewCerts nodelocaldns containerManager "
                        "containerRuntimeEndpoint nodeFeatureDiscovery kata "
                        "apiserverArgs controllerManagerArgs schedulerArgs kubeletArgs kubeProxyArgs featureGates "
                        "kubeletConfiguration kubeProxyConfiguration "
                        "audit nvidiaRuntime imageRepo");
        const auto typed = fields_.word(node["version"]);
        const auto version = Version::parse(typed);
        const auto type = fields_.word(node["type"]);
        if ((version && !version->prerelease.empty()) || (!type.empty() && type != "kubernetes")) {
            fields_.fail(node["version"], "only plain Kubernetes is in the catalog, not k3s or k8e",
                         "list their images and files with --image and --file");
        } else if (!typed.empty() && (!version || version->given < 2)) {
            fields_.fail(node["version"],
                         cat('"', typed, "\" is not a version; KubeKey would silently install its default"),
                         "write it in full, as v1.28.15");
        } else if (version && version->given == 2) {
            fields_.warn(node["version"], cat("KubeKey silently replaces ", typed,
                                              " by its default version; write the patch number too"));
        }
        cluster_.kubernetes = with_v(typed);
        cluster_.runtime =
            fields_.choice(node["containerManager"], {"docker", "containerd", "crio", "isula"}, "docker");
        want(fields_.flag(node["disableKubeProxy"]), "no-kube-proxy");
        want(!fields_.flag(node["nodelocaldns"], true), "no-nodelocaldns");
        want(fields_.flag(fields_.section(node["kata"], "enabled")["enabled"]), "kata");
        want(fields_.flag(fields_.section(node["nodeFeatureDiscovery"], "enabled")["enabled"]), "nfd");
    }

    void read_network(const Yaml& node) {
        fields_.section(node, "plugin kubePodsCIDR kubeServiceCIDR calico flannel kubeovn multusCNI hybridnet");
        const Strings plugins = {"calico", "flannel", "cilium", "kubeovn", "hybridnet", "none"};
        const auto typed = fields_.word(node["plugin"]);
        cluster_.cni = typed.empty() ? "calico" : replace_all(lower(typed), "-", "");
        if (!has(plugins, cluster_.cni)) {
            const auto guess = nearest(typed, plugins);
            fields_.warn(node["plugin"],
                         cat("KubeKey deploys no network plugin for \"", typed, "\", so none is included",
                             guess ? cat("; did you mean ", *guess, '?') : ""));
            cluster_.cni = "none";
        } else if (!typed.empty() && typed != cluster_.cni) {
            fields_.choke(node["plugin"], cat("KubeKey deploys no network plugin for \"", typed,
                                              "\"; it is read as ", cluster_.cni, ", so write that"));
        }
        want(fields_.flag(fields_.section(node["multusCNI"], "enabled")["enabled"]), "multus");
        // The second is its name from v3.1.0 to v3.1.7.
        want(fields_.flag(node.at("calico.typha.enabled")) || fields_.flag(node.at("calico.enableTypha")), "typha");
        want(fields_.flag(node.at("kubeovn.dpdk.dpdkMode")), "dpdk");
        cluster_.dpdk_version = fields_.word(node.at("kubeovn.dpdk.dpdkVersion"));
        const auto ranges = [&](const char* key, const char* otherwise) {
            return node[key].text.empty() ? otherwise : fields_.text(node[key]);
        };
        cluster_.pod_ranges = ranges("kubePodsCIDR", "10.233.64.0/18");
        cluster_.service_ranges = ranges("kubeServiceCIDR", "10.233.0.0/18");
    }

    void read_endpoint(const Yaml& node) {
        fields_.section(node, "internalLoadbalancer domain externalDNS address port kubevip");
        const auto balancer = fields_.choice(node["internalLoadbalancer"], {"haproxy", "kube-vip"}, "");
        want(!balancer.empty(), balancer.c_str());
        if (balancer == "haproxy" && !fields_.word(node["address"]).empty()) {
            fields_.choke(
                node["address"],
                "KubeKey quits when internalLoadbalancer is haproxy and address is set; empty the address");
        }
    }

    void read_registry(const Yaml& node) {
        fields_.section(
            node,
            "type registryMirrors insecureRegistries privateRegistry containerdDataDir dockerDataDir "
            "registryDataDir namespaceOverride bridgeIP auths namespaceRewrite remoteMirrors plainHTTP");
        auto& registry = cluster_.registry;
        registry.where = fields_.where(node);
        registry.private_registry = fields_.word(node["privateRegistry"]);
        if (is_url(registry.private_registry) || registry.private_registry.ends_with('/')) {
            fields_.warn(
                node["privateRegistry"],
                "KubeKey pastes privateRegistry into image names, so it must have no scheme and no final /");
        }
        registry.namespace_override = fields_.word(node["namespaceOverride"]);
        registry.auths = read_auths(node["auths"], fields_);
        registry.insecure = fields_.texts(node["insecureRegistries"]);
        registry.mirrors = fields_.texts(node["registryMirrors"]);
        const auto& rewrite = fields_.section(node["namespaceRewrite"], "policy src dest");
        if (fields_.word(rewrite["policy"]) == "changePrefix")
            registry.rewrite = {fields_.texts(rewrite["src"]), fields_.word(rewrite["dest"])};
    }

    void read_addon(const Yaml& node) {
        fields_.section(node, "name namespace preInstall sources postInstall retries delay");
        Addon addon{.name = fields_.word(node["name"]), .where = fields_.where(node)};
        const auto& sources = fields_.section(node["sources"], "chart yaml");
        for (const auto& path : fields_.texts(sources.at("yaml.path")))
            addon.yaml_paths.push_back(is_url(path) ? path : fields_.locate(path).string());
        addon.yaml_values = sources.at("yaml.values");
        const auto& chart = fields_.section(sources["chart"], "name repo path version valuesFile values wait");
        if (const auto name = fields_.word(chart["name"]); !name.empty()) {
            ChartRequest request{.location = fields_.word(chart["repo"]), .name = name};
            if (is_url(name) || is_oci_url(name)) {
                fields_.attempt(chart, [&] { request = ChartRequest::parse(name); });
            } else if (request.location.empty()) {
                request = {.location = fields_.locate(Path(fields_.text(chart["path"])) / name)};
            }
            if (request.version.empty()) request.version = trim(fields_.text(chart["version"]));
            request.settings = fields_.texts(chart["values"]);
            if (const auto values = fields_.text(chart["valuesFile"]); !values.empty())
                request.values_files.push_back(is_url(values) ? values : fields_.locate(values).string());
            request.reason = cat("addon ", addon.name, " in ", cluster_.file);
            addon.chart = std::move(request);
        }
        cluster_.addons.push_back(std::move(addon));
    }

    const Fields& fields_;
    Cluster cluster_;
    std::map<std::string, Platform> arches_;  // by host name
};

}  // namespace

Platform read_arch(const Yaml& node, const Fields& fields) {
    const auto typed = fields.word(node);
    auto platform = Platform::of("linux", typed.empty() ? "amd64" : typed, "");
    if (platform.arch != "amd64" && platform.arch != "arm64") {
        fields.fail(node, cat("KubeKey has no binaries for the architecture \"", typed, '"'), "use amd64 or arm64");
    } else if (!typed.empty() && typed != platform.arch) {
        fields.choke(node,
                     cat("KubeKey rejects \"", typed, "\"; it is read as ", platform.arch, ", so write that"));
    }
    return platform;
}

Cluster read_cluster(const Yaml& document, const Fields& fields) {
    return ClusterReader(fields).read(document);
}

}  // namespace bundle
