#include "lock/chart_images.hpp"

#include "base/encoding.hpp"
#include "base/limits.hpp"
#include "base/log.hpp"
#include "base/process.hpp"
#include "catalog/additions.hpp"

namespace bundle {
namespace {

using Found = std::vector<std::pair<std::string, std::string>>;  // name, and how it was found

class TemporaryFolder {
public:
    TemporaryFolder() {
        std::string name =
            Path(environment("TMPDIR").empty() ? "/tmp" : environment("TMPDIR")) / "bundle-chart-XXXXXX";
        if (mkdtemp(name.data()) == nullptr) throw file_error("create", name);
        path = name;
    }
    TemporaryFolder(const TemporaryFolder&) = delete;
    TemporaryFolder& operator=(const TemporaryFolder&) = delete;
    ~TemporaryFolder() {
        std::error_code ignored;
        std::filesystem::remove_all(path, ignored);
    }
    Path path;
};

std::optional<Found> render(const std::string& label, std::string_view archive, const ChartRequest& request,
                            const std::string& kubernetes) {
    const auto helm = find_program("helm");
    if (!helm) return std::nullopt;
    const TemporaryFolder folder;
    write_file(folder.path / "chart.tgz", archive);
    Strings arguments = {"template", "release", folder.path / "chart.tgz", "--skip-tests"};
    if (!kubernetes.empty()) arguments.push_back("--kube-version=" + kubernetes);
    for (const auto& file : request.values_files)
        arguments.push_back(cat("--values=", std::filesystem::absolute(file)));
    for (const auto& setting : request.settings) arguments.push_back("--set=" + setting);
    const auto result = run_program(*helm, arguments, "", std::chrono::seconds(120));
    if (!result.ok) {
        // Its message may quote the values, and they may hold secrets.
        warn(cat("`helm template` failed for ", label,
                 ", so its images are read from its values instead; run it by hand to see why, and give what it "
                 "needs with --values"));
        return std::nullopt;
    }
    Found found;
    for (const auto& document :
         parse_yaml(decode_text(result.out), "the output of helm template", RepeatedKeys::last_wins)) {
        for (const auto& name : images_in(document)) found.emplace_back(name, "rendered by helm template");
    }
    return found;
}

Yaml& member_of(Yaml& map, const std::string& key) {
    if (map.type != Yaml::Type::map) map = {.type = Yaml::Type::map, .line = 1, .key = map.key};
    const auto found = std::ranges::find(map.items, key, &Yaml::key);
    return found != map.items.end() ? *found : map.items.emplace_back(Yaml{.line = 1, .key = key});
}

void overlay(Yaml& base, const Yaml& top) {
    if (top.type == Yaml::Type::map) {
        for (const auto& member : top.items) overlay(member_of(base, member.key), member);
    } else if (top.present()) {
        const auto key = base.key;
        base = top;
        base.key = key;
    }
}

Yaml user_values(const ChartRequest& request) {
    Yaml values;
    for (const auto& file : request.values_files) {
        for (const auto& document :
             parse_yaml(decode_text(read_file(file, limits::text_file)), file, RepeatedKeys::last_wins))
            overlay(values, document);
    }
    for (const auto& setting : words(join(request.settings, ","), ",")) {
        const auto [path, value] = cut(setting, "=");
        const auto keys = split(path, '.');
        if (keys.size() > limits::nesting) continue;
        Yaml* node = &values;
        for (const auto& key : keys) node = &member_of(*node, key);
        overlay(*node, {.type = Yaml::Type::scalar, .line = 1, .text = value});
    }
    return values;
}

/// Reads the common ways of writing an image in values. Templates are not interpreted.
class ValuesReader {
public:
    void read(const ChartArchive& chart, const Yaml& overrides, const std::string& path) {
        auto values = chart.values;
        overlay(values, overrides);
        read_annotations(chart, path);
        std::map<std::string, const ChartArchive*> subcharts;  // by the key of their values
        for (const auto& subchart : chart.subcharts) {
            bool listed = false;
            for (const auto& dependency : chart.metadata["dependencies"].items) {
                if (dependency["name"].text != subchart.name()) continue;
                listed = true;
                subcharts[first_of({dependency["alias"].text, subchart.name()})] =
                    is_switched_off(dependency, values) ? nullptr : &subchart;
            }
            if (!listed) subcharts[subchart.name()] = &subchart;
        }
        const Scope scope{values["global"], chart.metadata["appVersion"].text};
        for (const auto& member : values.items) {
            if (!subcharts.contains(member.key)) visit(member, values, scope, path + member.key);
        }
        for (const auto& [key, subchart] : subcharts) {
            if (subchart == nullptr) continue;
            auto passed = values[key];
            overlay(member_of(passed, "global"), values["global"]);
            read(*subchart, passed, cat(path, key, '.'));
        }
    }

    Found found;

private:
    struct Scope {
        const Yaml& global;
        std::string app_version;
    };

    static std::string first_of(const Strings& options) {
        const auto set = std::ranges::find_if(options, [](const std::string& option) { return !option.empty(); });
        return set == options.end() ? "" : *set;
    }

    static bool is_switched_off(const Yaml& dependency, const Yaml& values) {
        for (const auto& condition : words(dependency["condition"].text, ",")) {
            if (const auto& value = values.at(condition); !value.is_null()) return lower(value.text) == "false";
        }
        return false;
    }

    void read_annotations(const ChartArchive& chart, const std::string& path) {
        for (const auto* key : {"artifacthub.io/images", "helm.sh/images", "images"}) {
            for (const auto& list : parse_yaml(chart.metadata["annotations"][key].text, cat("the annotation ", key),
                                               RepeatedKeys::last_wins)) {
                for (const auto& entry : list.items)
                    found.emplace_back(first_of({entry["image"].text, entry.text}), cat("annotation ", path, key));
            }
        }
    }

    void add(std::string name, const Yaml& parts, const Scope& scope, const std::string& path) {
        const auto registry = first_of({parts["registry"].text, scope.global["imageRegistry"].text});
        // A global registry overrides the image's own in most charts, and is only a default in others.
        if (const auto global = scope.global["imageRegistry"].text; !global.empty() && global != registry) {
            warn(cat("values ", path,
                     ": both global.imageRegistry and its own registry are set; without helm, its own is taken"));
        }
        if (!contains(cut(name, "/").first, ".") || !contains(name, "/")) name = join_path({registry, name});
        const auto tag = first_of({parts["tag"].text, parts["imageTag"].text, parts["version"].text,
                                   scope.global["tag"].text, scope.app_version});
        if (!contains(after_last(name, '/'), ":") && !tag.empty()) name += ':' + tag;
        if (!parts["digest"].text.empty() && !contains(name, "@")) name += '@' + parts["digest"].text;
        found.emplace_back(name, "values " + path);
    }

    void visit(const Yaml& node, const Yaml& parent, const Scope& scope, const std::string& path) {
        if (++visited_ > limits::yaml_nodes)
            throw Error(Kind::input, "the chart's values are over the limit of size", "check where it came from");
        const auto key = lower(node.key);
        const bool named_image = key.ends_with("image") || lower(parent.key) == "images";
        if (node.type == Yaml::Type::scalar) {
            const bool is_name = !node.text.empty() && !has(Strings{"true", "false"}, node.text);
            if (is_name && (key == "image" || (named_image && node.text.find_first_of(":/") != std::string::npos &&
                                               !contains(key, "registry"))))
                add(node.text, parent, scope, path);
            return;
        }
        const auto name = first_of(
            {node["repository"].text, named_image ? first_of({node["repo"].text, node["name"].text}) : ""});
        if (!name.empty() && !contains(name, "://") && !node["image"].present() &&
            (named_image || node["tag"].present())) {
            add(name, node, scope, path);
            return;
        }
        if (lower(node["enabled"].text) == "false") return;
        for (const auto& item : node.items)
            visit(item, node, scope, item.key.empty() ? path : cat(path, '.', item.key));
    }

    std::uint64_t visited_ = 0;
};

}  // namespace

std::vector<ImageRequest> find_chart_images(const ChartArchive& chart, std::string_view archive,
                                            const ChartRequest& request, const std::string& kubernetes) {
    const auto label = cat("chart ", chart.name(), ' ', chart.version());
    const auto values = user_values(request);  // first, so that a damaged file is an error with or without helm
    auto found = render(label, archive, request, kubernetes);
    if (!found) {
        ValuesReader reader;
        reader.read(chart, values, "");
        found = std::move(reader.found);
        note(cat(label, ": without helm, images that only its templates name are not found; --image adds more"));
    }
    std::vector<ImageRequest> images;
    for (const auto& [name, how] : *found) {
        try {
            images.push_back({Reference::parse(name), cat(label, ": ", how)});
            note(cat(label, " brings ", images.back().source, " (", how, ')'));
        } catch (const Error& error) {
            warn_omitted(
                cat(label, ": an image is not included (", how, "): ", error.what(), "; add it with --image"));
        }
    }
    if (images.empty()) warn(cat("no image was found in ", label, "; add any that it needs with --image"));
    return images;
}

}  // namespace bundle
