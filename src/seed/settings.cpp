#include "seed/settings.hpp"

#include "base/log.hpp"
#include "base/process.hpp"
#include "base/resources.hpp"
#include "base/version.hpp"

namespace bundle {
namespace {

using Files = std::vector<SettingsFile>;

/// Fills each {{name}} of a file in registry/templates with its value, quoted. A line with no value is dropped;
/// so is a line that ends in {{?name}} if that name has none.
std::string render(const std::string& name, const Variables& values) {
    const auto resource = std::ranges::find(resources(), "registry/templates/" + name, &Resource::path);
    if (resource == resources().end()) throw Error(Kind::internal, "no template " + name);
    std::string out;
    for (auto rest : split(resource->bytes.substr(0, resource->bytes.size() - 1), '\n')) {
        std::string line;
        bool keep = true;
        while (contains(rest, "{{")) {
            const auto [before, tail] = cut(rest, "{{");
            const auto [key, after] = cut(tail, "}}");
            const auto value = values.find(key.starts_with('?') ? key.substr(1) : key);
            keep = keep && value != values.end();
            line += before + (keep && !key.starts_with('?') ? quote(value->second) : "");
            rest = after;
        }
        if (keep) out += cat(line, rest, '\n');
    }
    return out;
}

Variables common(const SettingsInput& input) {
    const auto& target = input.target;
    Variables values = {{"host", target.host},
                        {"prefix", target.prefix()},
                        {"namespace", target.space},
                        {"origin", target.url().origin()}};
    if (target.plain_http) values["plain_http"];
    if (input.private_ca) values["certs"] = "/etc/docker/certs.d/" + target.host;
    if (input.private_ca) values["ca"] = cat("/etc/containerd/certs.d/", target.host, "/ca.crt");
    if (!input.username.empty()) values["username"] = input.username;
    if (input.private_ca || target.plain_http || !input.username.empty()) values["auths"];
    return values;
}

/// The newest image with this last name.
const Image* find_image(const Plan& plan, const std::string& name) {
    const Image* best = nullptr;
    for (const auto& image : plan.images) {
        if (after_last(image.pulled_as, '/') != name) continue;
        if (best == nullptr || (best->optional && !image.optional) ||
            (best->optional == image.optional && version_less(best->source.tag, image.source.tag)))
            best = &image;
    }
    return best;
}

Variables with_sandbox(const SettingsInput& input) {
    auto values = common(input);
    if (const auto* pause = find_image(input.plan, "pause")) {
        values["sandbox"] = input.target.name_of(*pause);
    } else {
        warn(
            "the sandbox image depends on the Kubernetes version: give --k8s VERSION or the bundle to have it set "
            "too");
    }
    return values;
}

std::set<std::string> source_hosts(const Plan& plan) {
    std::set<std::string> hosts;
    for (const auto& image : plan.images) hosts.insert(image.source.host);
    if (hosts.empty()) hosts.emplace(docker_hub);
    return hosts;
}

/// A mirror can only put a path before the original one. The path that serves the images of `host`, if one does.
std::optional<std::string> mirror_path(const SettingsInput& input, const std::string& host) {
    const auto& target = input.target;
    auto path = join_path({target.path, target.space});
    std::size_t served = 0, all = 0;
    for (const auto& image : input.plan.images) {
        if (image.source.host != host) continue;
        ++all;
        served += target.repository_of(Holder::of(image)) == join_path({path, image.source.repository}) ? 1U : 0U;
    }
    if (served == all && (all > 0 || target.space.empty())) return path;
    warn(cat("a mirror cannot rename images, so ", served == 0 ? "the" : "some", " images of ", host,
             " cannot be pulled by their original names from this layout; have the installer use the new names "
             "(bundle config kubekey), or push without --namespace"));
    return served > 0 ? std::optional(path) : std::nullopt;
}

Files kubekey(const SettingsInput& input) {
    auto text = render("kubekey.yaml", common(input));
    std::string addons;
    for (const auto& chart : input.plan.charts) {
        const auto reason = words(chart.request.reason);
        if (reason.size() < 2 || reason[0] != "addon") continue;
        if (!chart.pin) {
            warn(cat("the file name of chart ", chart.label(),
                     " is known once it is locked: give the bundle to have its addon printed"));
            continue;
        }
        addons += render("kubekey-addon.yaml", {{"name", reason[1]}, {"file", chart.file_name()}});
        for (const auto& image : input.plan.images) {
            if (contains(join(image.reasons), cat("chart ", chart.label(), ':')))
                addons += cat("        # set its values to pull ", input.target.name_of(image), '\n');
        }
    }
    return {{"kubekey.yaml", addons.empty() ? text : cat(text, "  addons:\n", addons)}};
}

Files containerd(const SettingsInput& input) {
    auto values = with_sandbox(input);
    Files files = {{"containerd/config-1.x.toml", render("containerd-1.toml", values)},
                   {"containerd/config-2.x.toml", render("containerd-2.toml", values)}};
    const auto add_hosts = [&](const std::string& host, const std::string& path) {
        values["server"] = cat(values["origin"], path.empty() ? "" : "/v2/", path);
        values.erase("override_path");
        if (!path.empty()) values["override_path"];
        files.push_back({cat("containerd/certs.d/", host, "/hosts.toml"), render("hosts.toml", values)});
    };
    add_hosts(input.target.host, "");
    for (const auto& host : source_hosts(input.plan)) {
        if (const auto path = mirror_path(input, host); path && host != input.target.host) add_hosts(host, *path);
    }
    return files;
}

Files crio(const SettingsInput& input) {
    const auto& target = input.target;
    auto values = with_sandbox(input);
    // CRI-O maps names down to one repository, so it can follow any layout.
    Variables locations = {{target.host, target.host}};
    for (const auto& image : input.plan.images) {
        const auto repository = target.repository_of(Holder::of(image));
        const bool kept = repository == join_path({target.path, image.source.repository});
        locations.try_emplace(kept ? image.source.host : image.source.name(),
                              kept ? target.prefix() : cat(target.host, '/', repository));
    }
    if (input.plan.images.empty() && target.space.empty())
        locations.try_emplace(std::string(docker_hub), target.prefix());
    if (input.plan.images.empty() && !target.space.empty())
        warn(
            "with --namespace each image needs its own entry: give the bundle or a selection to have them printed");
    if (input.private_ca) note(cat("CRI-O reads the CA from /etc/containers/certs.d/", target.host, "/ca.crt"));
    auto text = render("registries-head.conf", values);
    for (const auto& [from, to] : locations) {
        values["from"] = from;
        values["to"] = to;
        text += render("registries-entry.conf", values);
    }
    return {{"containers/registries.conf.d/50-bundle.conf", text},
            {"crio/crio.conf.d/50-bundle.conf", render("crio.conf", values)}};
}

Files docker(const SettingsInput& input) {
    const auto& target = input.target;
    auto settings = Json::object({});
    if (target.path.empty() && target.space.empty()) {
        settings.set("registry-mirrors", Json::array().push(target.url().origin()));
        if (source_hosts(input.plan) != std::set<std::string>{std::string(docker_hub)})
            warn("Docker mirrors Docker Hub only: images of other registries must be pulled by their new names");
    } else {
        warn(
            "Docker cannot mirror into a path or namespace, so no mirror is set; have the installer use the new "
            "names (bundle config kubekey)");
    }
    if (target.plain_http) settings.set("insecure-registries", Json::array().push(target.host));
    if (input.private_ca) note(cat("Docker reads the CA from /etc/docker/certs.d/", target.host, "/ca.crt"));
    return {{"docker/daemon.json", settings.pretty()}};
}

Files kubeadm(const SettingsInput& input) {
    Variables values;
    const auto add = [&](const std::string& key, const std::string& name) {
        const auto* image = find_image(input.plan, name);
        if (image == nullptr) return;
        const auto repository = cat(input.target.host, '/', input.target.repository_of(Holder::of(*image)));
        values[key] = repository.substr(0, repository.rfind('/'));
        values[key + "_tag"] = image->source.tag;
    };
    add("kube", "kube-apiserver");
    add("dns", "coredns");
    add("etcd", "etcd");
    if (!values.contains("kube"))
        throw Error(Kind::input, "kubeadm's settings depend on the Kubernetes version",
                    "give --k8s VERSION or the bundle");
    if (!values.contains("etcd"))
        warn(
            "no etcd image is selected, and kubeadm on its own needs one: add --with etcd-kubeadm, or use an "
            "external etcd");
    const auto& version = values["kube_tag"];
    const auto* older = in_range(version, ">=1.22") ? "v1beta3" : "v1beta2";
    values["api"] = cat("kubeadm.k8s.io/", in_range(version, ">=1.31") ? "v1beta4" : older);
    return {{"kubeadm.yaml", render("kubeadm.yaml", values)}};
}

Files ks_installer(const SettingsInput& input) {
    auto values = common(input);
    // ks-installer would paste an empty one into the names.
    if (input.target.space.empty()) values.erase("namespace");
    return {{"ks-installer.yaml", render("ks-installer.yaml", values)}};
}

Variables ks_core_values(const Target& target, const Facts& facts) {
    Variables values = {{"registry", join_path({target.prefix(), target.space})}};
    if (!facts.get("museum_tag").empty()) values["museum_tag"] = facts.get("museum_tag");
    return values;
}

Files ks_core(const SettingsInput& input) {
    return {{"ks-core-values.yaml", render("ks-core.yaml", ks_core_values(input.target, input.facts))}};
}

const std::vector<std::pair<std::string, Files (*)(const SettingsInput&)>> makers = {
    {"kubekey", kubekey}, {"containerd", containerd},     {"crio", crio},      {"docker", docker},
    {"kubeadm", kubeadm}, {"ks-installer", ks_installer}, {"ks-core", ks_core}};

}  // namespace

const Strings& settings_kinds() {
    static const Strings kinds = [] {
        Strings names;
        for (const auto& maker : makers) names.push_back(maker.first);
        return names;
    }();
    return kinds;
}

Files make_settings(const std::string& kind, const SettingsInput& input) {
    for (const auto& [name, make] : makers) {
        if (name == kind) return make(input);
    }
    throw Error(Kind::input, cat("unknown kind of settings ", quote(kind)),
                cat("use one of ", join(settings_kinds())));
}

std::string ks_core_arguments(const Target& target, const Facts& facts) {
    auto values = ks_core_values(target, facts);
    auto settings =
        cat("global.imageRegistry=", values["registry"], ",extension.imageRegistry=", values["registry"]);
    if (values.contains("museum_tag")) settings += ",ksExtensionRepository.image.tag=" + values["museum_tag"];
    return "--set " + shell_quote(settings);
}

}  // namespace bundle
