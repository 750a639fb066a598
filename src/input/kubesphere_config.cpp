#include "input/kubesphere_config.hpp"

#include "base/version.hpp"

namespace bundle {
namespace {

constexpr std::pair<const char*, const char*> switches[] = {
    {"common.redis.enabled", "redis"},
    {"common.redis.enableHA", "redis-ha"},
    {"common.openldap.enabled", "openldap"},
    {"alerting.enabled", "alerting"},
    {"auditing.enabled", "auditing"},
    {"devops.enabled", "devops"},
    {"events.enabled", "events"},
    {"logging.enabled", "logging"},
    {"servicemesh.enabled", "servicemesh"},
    {"metrics_server.enabled", "metrics-server"},
    {"gatekeeper.enabled", "gatekeeper"},
    {"monitoring.grafana.enabled", "grafana"},
    {"monitoring.gpu.nvidia_dcgm_exporter.enabled", "gpu"},
    {"openpitrix.store.enabled", "openpitrix"},
    {"kubeedge.enabled", "kubeedge"},
};

}  // namespace

KubesphereConfig read_kubesphere_config(const Yaml& document, const Fields& fields) {
    KubesphereConfig config{.version = with_v(fields.word(document.at("metadata.labels.version"))),
                            .where = fields.where(document)};
    if (config.version.empty())
        fields.fail(document, "the KubeSphere document has no metadata.labels.version",
                    "add it, as in `version: v3.4.1`");
    if (in_range(config.version, ">=4"))
        fields.warn(document,
                    "KubeKey rejects KubeSphere 4 in its config: remove this document, and install the ks-core "
                    "chart with helm");

    std::vector<Yaml> embedded;
    if (const auto& text = document["data"]["ks-config.yaml"]; text.present()) {
        fields.attempt(text, [&] { embedded = parse_yaml(text.text, fields.where(text) + " (ks-config.yaml)"); });
    }
    const auto& spec =
        fields.section(embedded.empty() ? document["spec"] : embedded.front(),
                       "persistence authentication zone local_registry namespace_override dev_tag etcd common "
                       "console alerting auditing devops events logging "
                       "metrics_server monitoring multicluster network networkpolicy notification openpitrix "
                       "servicemesh edgeruntime kubeedge gatekeeper terminal telemetry_enabled");
    const auto add_if = [&](bool wanted, const char* component) {
        if (wanted) config.components.insert(component);
    };
    for (const auto& [path, component] : switches) add_if(fields.flag(spec.at(path)), component);
    add_if(fields.flag(spec.at("edgeruntime.enabled")) && fields.flag(spec.at("edgeruntime.kubeedge.enabled")),
           "kubeedge");
    add_if(fields.word(spec.at("common.monitoring.type")) == "external", "no-monitoring");
    add_if(fields.word(spec.at("network.topology.type")) == "weave-scope", "topology");
    add_if(fields.word(spec.at("multicluster.clusterRole")) == "host", "multicluster");

    const auto line = [&](const char* key) {
        return spec[key].present() ? std::optional(fields.word(spec[key])) : std::nullopt;
    };
    config.local_registry = line("local_registry");
    config.namespace_override = line("namespace_override");
    config.zone = line("zone");
    return config;
}

}  // namespace bundle
