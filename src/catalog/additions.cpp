#include "catalog/additions.hpp"

#include "base/encoding.hpp"
#include "base/limits.hpp"
#include "base/log.hpp"
#include "base/version.hpp"
#include "catalog/recipe.hpp"
#include "catalog/versions.hpp"
#include "net/url.hpp"

namespace bundle {
namespace {

/// What goes into the plan, and so into the lock: never a login or a signed query.
std::string recorded(const std::string& location) {
    return is_url(location) ? Url::parse(location).recorded() : location;
}

FileItem file_of(const FileRequest& request) {
    return {.id = request.id,
            .version = request.version,
            .arch = request.arch,
            .url = recorded(request.location),
            .path = request.path,
            .executable = !contains(after_last(request.path, '/'), ".") || request.path.ends_with(".sh"),
            .reason = request.reason,
            .sha256 = request.sha256,
            .checksum_from = request.sha256 ? "user" : "first download"};
}

void add_chart(Plan& plan, ChartRequest request) {
    request.location = recorded(request.location);
    plan.add(Chart{.request = std::move(request)});
}

/// Recorded too, so that `inspect` and `check` show it at the site.
void omit(Plan& plan, const Addon& addon, const std::string& what, const std::string& why) {
    warn_omitted(cat(addon.where, ": ", what, " of addon ", addon.name, " cannot be included: ", why));
    add_once(plan.summary.left_out, cat(what, " of addon ", addon.name, " (not at hand when building)"));
}

void add_addon_chart(Plan& plan, const Addon& addon, ChartRequest request) {
    if (request.name.empty() && !is_url(request.location) && !is_file(request.location) &&
        !is_chart_folder(request.location)) {
        omit(plan, addon, "the chart and images",
             cat(request.location, " is not on this machine; add it with --chart"));
        return;
    }
    std::erase_if(request.values_files, [&](const std::string& file) {
        if (is_file(file)) return false;
        warn(cat(addon.where, ": the values file ", recorded(file),
                 " is not on this machine; it can change which images addon ", addon.name, " needs"));
        return true;
    });
    add_chart(plan, std::move(request));
}

/// Replaces each plain {{ .key }} that has a value. The rest of Go's templates is not interpreted.
std::string filled_in(std::string_view text, const Yaml& values) {
    std::string out;
    for (;;) {
        const auto open = text.find("{{"), close = text.find("}}", open);
        if (close == std::string_view::npos) return cat(out, text);
        const auto key = trim(text.substr(open + 2, close - open - 2));
        const auto& value = values.at(key.starts_with('.') ? key.substr(1) : "");
        out += value.type == Yaml::Type::scalar ? cat(text.substr(0, open), value.text)
                                                : std::string(text.substr(0, close + 2));
        text.remove_prefix(close + 2);
    }
}

void add_addon_yaml(Plan& plan, const Addon& addon, const std::string& path, const Platforms& arches) {
    auto files = is_file(path) ? std::vector<Path>{path} : files_in(path);
    std::erase_if(files, [&](const Path& file) {
        return file != path && !has(Strings{".yaml", ".yml", ".json"}, file.extension().string());
    });
    if (files.empty())
        omit(plan, addon, "the images",
             recorded(path) + " is not a file on this machine; save it and name the copy");
    for (const auto& file : files) {
        const auto text = filled_in(decode_text(read_file(file, limits::text_file)), addon.yaml_values);
        try {
            for (const auto& document : parse_yaml(text, file, RepeatedKeys::last_wins)) {
                for (const auto& name : images_in(document))
                    plan.images.push_back(
                        image_of({Reference::parse(name), cat("addon ", addon.name, ": in ", file.filename())},
                                 arches, "chart"));
            }
        } catch (const Error& error) {
            if (error.kind != Kind::input || addon.yaml_values.items.empty() || !contains(text, "{{")) throw;
            omit(plan, addon, "some images",
                 cat(file, " is a template with more than plain {{ .key }} in it; add them with --image"));
        }
    }
}

/// The Manifest's images come from any mirror, so they are matched by their last name and tag.
void warn_of_missing_images(const KubekeyManifest& manifest, const Recipe& recipe) {
    Plan needed;
    Problems ignored;
    recipe.add_images(needed, ignored);
    needed.tidy();
    for (const auto& image : needed.images) {
        const auto name = after_last(image.source.repository, '/');
        Strings tags;
        for (const auto& listed : manifest.images) {
            if (after_last(listed.source.repository, '/') == name) add_once(tags, listed.source.tag);
        }
        if (has(tags, image.source.tag)) continue;
        warn(cat(manifest.file, ": Kubernetes ", recipe.facts().get("k8s"), " needs ", name, ':', image.source.tag,
                 tags.empty() ? ", which is not listed" : ", not " + join(tags), "; add --image ", image.source));
    }
}

/// The runtime's files aside: the Manifest does not say which runtime the cluster will have.
void warn_of_missing_files(const KubekeyManifest& manifest, const Recipe& recipe) {
    Plan needed;
    Problems ignored;
    recipe.add_files(needed, ignored);
    for (const auto& file : needed.files) {
        const bool listed = std::ranges::count(manifest.components, file.id, &KubekeyManifest::Component::id) > 0;
        if (!listed && file.version != recipe.facts().get("k8s"))
            warn(cat(manifest.file, ": KubeKey ", recipe.facts().get("kubekey"), " wants ", file.id, ' ',
                     file.version, ", which is not under components"));
    }
}

bool has_tag_or_digest(const std::string& name) {
    return contains(after_last(name, '/'), ":") && !contains(name, "://") && !contains(name, "$") &&
           !contains(name, " ");
}

}  // namespace

Image image_of(const ImageRequest& request, const Platforms& arches, const std::string& consumer) {
    return {.source = request.source,
            .pulled_as = request.source.repository,
            .consumer = consumer,
            .arches = arches,
            .reasons = {request.reason}};
}

void add_requests(Plan& plan, Problems& problems, const Selection& selection, const Platforms& arches) {
    for (const auto& request : selection.images) plan.images.push_back(image_of(request, arches));
    for (const auto& request : selection.files) problems.attempt("--file", [&] { plan.add(file_of(request)); });
    for (const auto& request : selection.charts) problems.attempt("--chart", [&] { add_chart(plan, request); });
}

void add_addons(Plan& plan, Problems& problems, const Cluster& cluster, const Platforms& arches) {
    for (const auto& addon : cluster.addons) {
        problems.attempt(addon.where, [&] {
            if (addon.chart) add_addon_chart(plan, addon, *addon.chart);
            for (const auto& path : addon.yaml_paths) add_addon_yaml(plan, addon, path, arches);
        });
    }
}

void add_manifest(Plan& plan, Problems& problems, const KubekeyManifest& manifest, const Catalog& catalog,
                  const std::string& release, const Platforms& arches) {
    const auto reason = "listed in " + manifest.file;
    for (const auto& request : manifest.images) plan.images.push_back(image_of(request, arches));
    for (const auto& iso : manifest.isos) problems.attempt(manifest.file, [&] { plan.add(file_of(iso)); });
    const bool calico = std::ranges::count(manifest.components, "calicoctl", &KubekeyManifest::Component::id) > 0 ||
                        std::ranges::any_of(manifest.images, [](const ImageRequest& image) {
                            return image.source.repository.ends_with("/pod2daemon-flexvol") ||
                                   image.source.repository.ends_with("calico/node");
                        });
    for (const auto& version : manifest.kubernetes) {
        const Recipe recipe(catalog, {.kubernetes = kubernetes_version(catalog, version, ""),
                                      .kubekey = release,
                                      .cni = calico ? "calico" : "none",
                                      .arches = arches});
        for (const auto* id : {"kubeadm", "kubelet", "kubectl"}) recipe.add_binary(plan, problems, id, "", reason);
        warn_of_missing_images(manifest, recipe);
        warn_of_missing_files(manifest, recipe);
    }
    const Recipe recipe(catalog, {.kubekey = release, .arches = arches});
    for (const auto& component : manifest.components) {
        const auto installed = recipe.default_version(component.id);
        if (installed.empty() && component.version.empty()) continue;
        // Spelled as KubeKey spells this binary's versions: some have a v, some none.
        auto version = with_v(component.version.empty() ? installed : component.version);
        if (!installed.empty() && !installed.starts_with('v')) version.erase(0, 1);
        if (version != installed && !installed.empty())
            warn(cat(manifest.file, ": ", component.id, ' ', version, " is taken as written, but KubeKey ", release,
                     " installs ", installed));
        recipe.add_binary(plan, problems, component.id, version, reason);
    }
}

Strings images_in(const Yaml& document) {
    Strings names;
    const std::function<void(const Yaml&)> visit = [&](const Yaml& node) {
        if (node.key == "image" && !trim(node.text).empty()) add_once(names, trim(node.text));
        // Operators are told of the images that they start through variables and arguments.
        if (const auto& value = node["value"].text;
            contains(lower(node["name"].text), "image") && has_tag_or_digest(value))
            add_once(names, value);
        if (const auto [flag, value] = cut(node.text, "=");
            flag.starts_with("--") && contains(flag, "image") && has_tag_or_digest(value))
            add_once(names, value);
        for (const auto& item : node.items) visit(item);
    };
    if (document["kind"].text != "CustomResourceDefinition" && document["kind"].text != "Secret") visit(document);
    return names;
}

}  // namespace bundle
