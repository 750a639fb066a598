#include "lock/chart_archive.hpp"

#include "base/encoding.hpp"
#include "base/limits.hpp"
#include "base/tar_stream.hpp"
#include "oci/reference.hpp"

namespace bundle {
namespace {

using Files = std::map<std::string, std::string>;

/// Shared by a chart and all the archives inside it.
struct Budget {
    std::uint64_t bytes = limits::chart_unpacked;
    std::uint64_t nodes = limits::yaml_nodes;
};

Error over_limit(const std::string& what) {
    return {Kind::input, cat(what, " is over the limit of what a chart may unpack to"), "check where it came from"};
}

/// The files that say something about images, by their path below the chart's folder.
Files unpack(std::string_view archive, const std::string& what, Budget& budget) {
    Files files;
    const auto tar = decompressed(reader_of(archive), budget.bytes, what);
    const ByteReader counted = [&](std::span<char> buffer) {
        const auto count = tar(buffer);
        budget.bytes -= std::min<std::uint64_t>(budget.bytes, count);
        return count;
    };
    read_tar(counted, what, [&](const TarMember& member, const ByteReader& content) {
        if (has(split(member.name, '/'), ".."))
            throw Error(Kind::integrity, cat(what, " has a member whose path leads out of the chart"),
                        "do not use this chart");
        const auto path = cut(member.name, "/").second;
        const auto name = after_last(path, '/');
        const bool wanted =
            name == "Chart.yaml" || name == "values.yaml" || name == "requirements.yaml" || name.ends_with(".tgz");
        if (member.type != TarMember::Type::file || !wanted) return true;
        if (!files
                 .emplace(path, read_all(content, name.ends_with(".tgz") ? limits::chart : limits::text_file,
                                         cat(what, ": ", path)))
                 .second) {
            throw Error(Kind::integrity, cat(what, " has ", path, " twice"), "do not use this chart");
        }
        return true;
    });
    return files;
}

void spend(const Yaml& node, Budget& budget, const std::string& what) {
    if (budget.nodes-- == 0) throw over_limit(what);
    for (const auto& item : node.items) spend(item, budget, what);
}

ChartArchive assemble(const Files& files, const std::string& prefix, const std::string& what, Budget& budget,
                      int depth) {
    if (depth > limits::index_depth) throw over_limit(what);
    const auto document = [&](const char* name) {
        const auto found = files.find(prefix + name);
        auto documents = parse_yaml(found == files.end() ? "" : decode_text(found->second),
                                    cat(what, ": ", prefix, name), RepeatedKeys::last_wins);
        auto first = documents.empty() ? Yaml{} : std::move(documents.front());
        spend(first, budget, what);
        return first;
    };
    ChartArchive chart{document("Chart.yaml"), document("values.yaml")};
    if (chart.name().empty())
        throw Error(Kind::integrity, cat(what, " is not a Helm chart: it has no Chart.yaml with a name"),
                    "check the address");
    if (const auto old = document("requirements.yaml");
        !chart.metadata["dependencies"].present() && old["dependencies"].present())
        chart.metadata.items.push_back(old["dependencies"]);
    const auto below = prefix + "charts/";
    for (auto file = files.lower_bound(below); file != files.end() && file->first.starts_with(below); ++file) {
        const auto [name, rest] = cut(file->first.substr(below.size()), "/");
        if (rest == "Chart.yaml")
            chart.subcharts.push_back(assemble(files, cat(below, name, '/'), what, budget, depth + 1));
        if (rest.empty() && name.ends_with(".tgz"))
            chart.subcharts.push_back(assemble(unpack(file->second, what, budget), "", what, budget, depth + 1));
    }
    return chart;
}

Json json_of(const Yaml& node, bool annotation) {
    if (node.type == Yaml::Type::list)
        return Json::array(node.items, [](const Yaml& item) { return json_of(item, false); });
    if (node.type == Yaml::Type::map) {
        auto object = Json::object({});
        for (const auto& member : node.items) {
            if (!member.is_null()) object.set(member.key, json_of(member, node.key == "annotations"));
        }
        return object;
    }
    // Helm's only two fields that are not strings.
    if (!annotation && (node.key == "deprecated" || node.key == "enabled")) return lower(node.text) == "true";
    return node.text;
}

}  // namespace

ChartArchive ChartArchive::read(std::string_view archive, const std::string& what) {
    Budget budget;
    auto chart = assemble(unpack(archive, what, budget), "", what, budget, 0);
    check_chart_identity(chart.name(), chart.version());
    return chart;
}

std::string ChartArchive::config() const {
    return json_of(metadata, false).compact();
}

std::string pack_chart(const Path& folder) {
    std::set<Path> paths;
    for (std::filesystem::recursive_directory_iterator
             entry(folder, std::filesystem::directory_options::follow_directory_symlink),
         end;
         entry != end; ++entry) {
        if (entry->path().filename().native().starts_with('.')) {
            entry.disable_recursion_pending();
        } else if (is_file(entry->path())) {
            paths.insert(entry->path());
        }
    }
    std::string packed;
    StoredTarGz tar([&](std::string_view bytes) {
        packed += bytes;
        if (packed.size() > limits::chart) throw over_limit(folder);
    });
    for (const auto& path : paths) {
        const auto file = File::open(path);
        tar.add(cat("chart/", path.lexically_relative(folder)), file.size(), 0644, file.reader());
    }
    tar.finish();
    return packed;
}

void check_chart_identity(const std::string& name, const std::string& version) {
    if (!is_repository(lower(name)) || contains(name, "/") || !is_tag(chart_tag(version))) {
        throw Error(Kind::integrity,
                    cat("the chart's name or version is not usable: ", quote(name), ' ', quote(version)),
                    "correct its Chart.yaml");
    }
}

std::string chart_tag(const std::string& version) {
    return replace_all(version, "+", "_");
}

Descriptor chart_layer(const Manifest& manifest) {
    for (const auto& layer : manifest.layers) {
        if (layer.media_type == media::helm_chart || layer.media_type == "application/tar+gzip") return layer;
    }
    throw Error(Kind::not_found, "what is stored under that name is not a Helm chart",
                "check the name; an image goes with --image");
}

Manifest chart_manifest(const std::string& config, const Descriptor& archive) {
    return Manifest::parse(
        Json::object({{"schemaVersion", 2},
                      {"mediaType", media::oci_manifest},
                      {"config", to_json(Descriptor{media::helm_config, Digest::of(config), config.size()})},
                      {"layers", Json::array().push(to_json(archive))}})
            .compact());
}

}  // namespace bundle
