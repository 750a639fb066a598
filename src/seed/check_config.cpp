#include "base/log.hpp"
#include "base/process.hpp"
#include "base/version.hpp"
#include "seed/address_range.hpp"
#include "seed/site.hpp"

namespace bundle {
namespace {

const Image* sandbox_of(const Site& site) {
    const auto found = std::ranges::find_if(site.needed.images, [](const Image& image) {
        return image.pulled_as.ends_with("/pause") && !image.optional;
    });
    return found == site.needed.images.end() ? nullptr : &*found;
}

void check_private_registry(const Site& site) {
    const auto& registry = site.cluster.registry;
    const auto* sandbox = sandbox_of(site);
    const auto example = sandbox == nullptr ? "every image" : cat(sandbox->pulled_as, ':', sandbox->source.tag);
    if (site.nodes.host.empty()) {
        const bool half_set = !registry.auths.empty() || !registry.namespace_override.empty();
        if (!half_set && !registry.mirrors.empty()) {
            warn(cat(registry.where, ": no privateRegistry is set, so the nodes rely on registryMirrors for ",
                     example));
            return;
        }
        const auto guess = registry.auths.empty() ? site.pushed.prefix() : registry.auths.begin()->first;
        site.gap(registry.where,
                 cat("privateRegistry is not set, so the nodes would ask Docker Hub for ", example,
                     half_set ? "; auths and namespaceOverride redirect nothing without it" : ""),
                 cat("under spec.registry set `privateRegistry: ", guess.empty() ? "HOST" : guess, '`'));
        return;
    }
    if (is_url(registry.private_registry) || registry.private_registry.ends_with('/')) {
        site.gap(registry.where,
                 "KubeKey pastes privateRegistry into image names, where a scheme or a final / is invalid",
                 cat("write `privateRegistry: ", site.nodes.prefix(), '`'));
    }
    if (site.nodes.path != site.pushed.path || site.nodes.space != site.pushed.space) {
        site.gap(registry.where,
                 sandbox == nullptr ? "the config and the flags give different names"
                                    : cat("the nodes would pull ", site.nodes.name_of(*sandbox),
                                          ", but the flags say it is pushed as ", site.pushed.name_of(*sandbox)),
                 cat("use the block that `bundle config kubekey ", site.pushed.flags(), "` prints"));
    } else if (site.nodes.host != site.pushed.host) {
        warn(cat("the nodes pull from ", site.nodes.host, "; ", site.pushed.host,
                 " is taken to be the same registry"));
    }
    if (registry.rewrite && !registry.namespace_override.empty()) {
        site.gap(
            registry.where,
            "namespaceOverride and namespaceRewrite are both set, which makes KubeKey's push and pull disagree",
            "keep one of the two");
    }
    if ((site.nodes.plain_http || site.pushed.plain_http) && !has(registry.insecure, site.nodes.host)) {
        warn(cat(registry.where, ": the registry speaks plain HTTP, which the container runtime refuses unless ",
                 site.nodes.host, " is under insecureRegistries"));
    }
}

void check_kubesphere(const Site& site) {
    const auto& config = site.cluster.kubesphere;
    const auto& version = site.needed.summary.kubesphere;
    const auto& space = site.nodes.space;
    if (environment("KKZONE") == "cn" && in_range(version, "3")) {
        site.gap("KKZONE",
                 "KKZONE=cn is set, which sends KubeSphere's components to Aliyun even with privateRegistry set",
                 "`unset KKZONE` before running kk");
    }
    if (!in_range(version, "3")) return;
    const auto override_fix = cat("add `namespace_override: ", space, "` under the ClusterConfiguration's spec");
    const auto override_gap = cat("ks-installer would follow namespaceOverride, but its components would ask for ",
                                  site.nodes.prefix(), "/kubesphere/... and ", site.nodes.prefix(), "/library/...");
    if (!config) {
        if (!space.empty() && !site.facts.get("template_lacks_override").empty()) {
            site.gap(site.cluster.file,
                     cat("KubeKey's template for KubeSphere ", version,
                         " has no namespace_override line: ", override_gap),
                     "write the document out with `kk create config --with-kubesphere`, and " + override_fix);
        }
        return;
    }
    if (!space.empty() && !config->namespace_override)
        site.gap(config->where, "there is no namespace_override line, and KubeKey never adds one: " + override_gap,
                 override_fix);
    if (!site.nodes.host.empty() && !config->local_registry) {
        site.gap(config->where,
                 "there is no local_registry line, and KubeKey never adds one: KubeSphere's components would be "
                 "pulled from the internet",
                 cat("add `local_registry: ", site.nodes.prefix(), "` under its spec"));
    }
    if (config->zone == "cn")
        site.gap(config->where, "`zone: cn` is left set, which sends KubeSphere's components to Aliyun",
                 "write `zone: \"\"`");
    const auto overruled = [&](const std::optional<std::string>& written, const std::string& real,
                               const char* key) {
        if (written && !written->empty() && *written != real)
            warn(cat(config->where, ": KubeKey replaces ", key, " by the Cluster's own value, ", quote(real)));
    };
    overruled(config->local_registry, site.nodes.prefix(), "local_registry");
    overruled(config->namespace_override, space, "namespace_override");
}

bool is_on_site(const Site& site, const std::string& location) {
    const auto hostname = Url::parse(replace_all(location, "oci://", "https://")).hostname();
    const auto address = AddressRange::parse(hostname);
    const auto is_private = [&](const char* range) {
        const auto parsed = AddressRange::parse(range);
        return address && parsed && parsed->overlaps(*address);
    };
    return hostname == cut(site.nodes.host, ":").first ||
           std::ranges::any_of(std::array{"10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "127.0.0.0/8"},
                               is_private);
}

void check_addons(Site& site) {
    for (const auto& addon : site.cluster.addons) {
        auto locations = addon.yaml_paths;
        if (addon.chart) {
            locations.push_back(addon.chart->location);
            std::ranges::copy(addon.chart->values_files, std::back_inserter(locations));
        }
        for (const auto& location : locations) {
            if (!is_url(location) && !is_oci_url(location)) continue;
            const auto shown = is_url(location) ? Url::parse(location).shown() : mask_userinfo(location);
            if (is_on_site(site, location)) {
                site.not_checked.push_back(cat("that ", shown, " serves addon ", addon.name));
            } else {
                site.gap(addon.where,
                         cat("addon ", addon.name, " would be fetched from ", shown, " at install time"),
                         "point it at a local copy; for a chart, `bundle config kubekey` prints the lines");
            }
        }
        site.not_checked.push_back(cat("that addon ", addon.name,
                                       " names its images in the private registry: KubeKey does not rewrite them"));
    }
}

void check_ranges(const Site& site) {
    struct Named {
        std::string key, described;
        AddressRange range;
    };
    const auto& cluster = site.cluster;
    std::vector<Named> ranges;
    for (const auto& [key, list] :
         {std::pair{"kubePodsCIDR", cluster.pod_ranges}, {"kubeServiceCIDR", cluster.service_ranges}}) {
        for (const auto& text : words(list, ",")) {
            const auto range = AddressRange::parse(text);
            if (range && contains(text, "/")) {
                ranges.push_back(
                    {key, range->str() == text ? text : cat(text, " is really ", *range, ", which"), *range});
            } else {
                site.gap(key, cat(quote(text), " is not a range"), "write it as 10.233.64.0/18");
            }
        }
    }
    for (auto named = ranges.begin(); named != ranges.end(); ++named) {
        Strings inside;
        for (const auto& host : cluster.hosts) {
            for (const auto& text : host.addresses) {
                if (const auto address = AddressRange::parse(text); address && address->overlaps(named->range))
                    inside.push_back(cat(host.name, " (", text, ')'));
            }
        }
        if (!inside.empty())
            site.gap(named->key, cat(named->described, " contains ", join(inside)),
                     "choose a range that no host is in");
        for (auto other = std::next(named); other != ranges.end(); ++other) {
            if (named->range.overlaps(other->range))
                site.gap(named->key, cat(named->described, " overlaps ", other->key, ' ', other->range),
                         "choose two ranges apart from each other");
        }
    }
}

}  // namespace

std::string Site::hosts_with(const Platforms& arches) const {
    Strings names;
    for (const auto& host : cluster.hosts) {
        if (any_accepts(arches, host.arch)) names.push_back(host.name);
    }
    return join(names);
}

void check_config(Site& site) {
    if (const auto version = Version::parse(site.cluster.kubernetes); version && version->given < 3) {
        site.gap(site.cluster.file,
                 cat("KubeKey silently replaces the version ", site.cluster.kubernetes, " by its default"),
                 cat("write `version: ", join(site.needed.summary.kubernetes), '`'));
    }
    for (const auto& obstacle : site.cluster.obstacles) site.gaps.add(obstacle);
    if (const auto problem = unknown_to_kubekey(site.nodes, site.facts); !problem.empty())
        site.gap(site.cluster.registry.where, problem,
                 "drop that setting and push without it, or use a newer KubeKey");
    check_private_registry(site);
    check_kubesphere(site);
    check_addons(site);
    check_ranges(site);
    for (const auto& image : site.needed.images) {
        if (image.consumer == "unrewritten")
            site.not_checked.push_back(
                cat("that the nodes have a mirror for ", image.source, ", whose name is never rewritten"));
    }
}

}  // namespace bundle
