#include "catalog/catalog.hpp"

#include "base/encoding.hpp"
#include "base/limits.hpp"
#include "base/resources.hpp"
#include "base/version.hpp"

namespace bundle {
namespace {

constexpr std::uint64_t catalog_format = 1;

const std::map<std::string, std::string> section_fields = {
    {"features", "about"},
    {"implied", "features"},
    {"variables", "name value"},
    {"images", "image reason consumer naming fallback arches hint optional"},
    {"image_traits", "match consumer naming strip arches hint"},
    {"files", "version url member path executable checksum checksum_url reason arches host os os_version asset"},
    {"charts", "name version url reason hint"},
    {"notes", "warn refuse"},
    {"zones", "zone consumer file chart from"},
};

Error bad(const std::string& where, const std::string& problem) {
    return Error(Kind::input, problem, "see docs/catalog.md for the format").about(where);
}

Strings in_order(const std::multimap<std::optional<Version>, std::string>& sorted) {
    Strings versions;
    for (const auto& [order, version] : sorted) versions.push_back(version);
    return versions;
}

void add_checksum(Catalog& catalog, Variables& row) {
    auto& entry = catalog.checksums[row["component"]][row["version"]][row["arch"]];
    entry.sha256 =
        lower(row["sha256"]) == "upstream" ? std::nullopt : std::optional(Digest::from_hex(row["sha256"]));
    if (!row["kk_first"].empty()) entry.first_release = row["kk_first"];
    if (!row["kk_last"].empty()) entry.last_release = row["kk_last"];
}

void add_row(Catalog& catalog, Variables& row) {
    if (row.contains("sha256") && row.contains("component") && row.contains("version") && row.contains("arch")) {
        add_checksum(catalog, row);
    } else if (row.contains("kk")) {
        auto& release = catalog.releases[row["kk"]];
        for (const auto& [name, value] : row) release[name] = value;
    } else if (row.contains("kubesphere") && row.contains("component") && row.contains("image")) {
        catalog.kubesphere[row["kubesphere"]].push_back(
            {row["group"], replace_all(row["component"], "_", "-"), row["image"], row["k8s"]});
    } else {
        throw Error(Kind::input, "the columns are not those of checksums, KubeKey releases or KubeSphere images",
                    "copy the header line from the built-in table");
    }
}

void add_table(Catalog& catalog, const std::string& name, const std::string& text) {
    Strings columns;
    Variables row;  // kept from line to line: every start reads thousands of them
    int number = 0;
    for (const auto& line : split(text, '\n')) {
        ++number;
        const auto cells = words(cut(line, "#").first, " \t\"");  // a spreadsheet may quote them
        if (cells.empty()) continue;
        if (columns.empty()) {
            columns = words(lower(join(cells, " ")));
            continue;
        }
        if (cells.size() != columns.size())
            throw bad(cat(name, ':', number), cat(cells.size(), " cells where the header has ", columns.size(),
                                                  "; write - for an empty one"));
        for (std::size_t i = 0; i < cells.size(); ++i) row[columns[i]] = cells[i] == "-" ? "" : cells[i];
        try {
            add_row(catalog, row);
        } catch (const Error& error) {
            throw error.about(cat(name, ':', number));
        }
    }
    if (columns.size() < 2) throw bad(name, "it has no header line of columns separated by tabs or spaces");
}

Rule read_rule(const Yaml& node, const Strings& known, const Condition& file_condition, const std::string& name) {
    Rule rule{.where = cat(name, ':', node.line)};
    if (node.type != Yaml::Type::map) throw bad(rule.where, "an entry must be a map");
    for (const auto& field : node.items) {
        if (field.key == "when") continue;
        if (!has(known, field.key))
            throw bad(cat(name, ':', field.line),
                      cat("unknown field \"", field.key, "\"; this section has ", join(known)));
        if (!field.items.empty())
            throw bad(cat(name, ':', field.line), cat(field.key, " must be text; put a value with { in quotes"));
        rule.fields[field.key] = field.text;
    }
    try {
        rule.when = Condition(node["when"]) & file_condition;
    } catch (const Error& error) {
        throw error.about(rule.where);
    }
    return rule;
}

void add_rules(Catalog& catalog, const std::string& name, const Yaml& document) {
    if (const auto format = parse_number(document["format"].text); format != catalog_format) {
        throw bad(name, format
                            ? cat("it has catalog format ", *format, "; this program reads format ", catalog_format)
                            : "it must have `format: 1`");
    }
    const Condition file_condition(document["when"]);
    for (const auto& section : document.items) {
        if (section.key == "format" || section.key == "when") continue;
        const auto fields = section_fields.find(section.key);
        if (fields == section_fields.end() || section.type != Yaml::Type::list)
            throw bad(cat(name, ':', section.line),
                      cat('"', section.key, "\" is not a known section with a list below it"));
        // Later files go first: where the first match wins, they take precedence.
        std::vector<Rule> rules;
        rules.reserve(section.items.size());
        for (const auto& node : section.items)
            rules.push_back(read_rule(node, words("id " + fields->second), file_condition, name));
        auto& all = catalog.sections[section.key];
        all.insert(all.begin(), rules.begin(), rules.end());
    }
}

}  // namespace

std::string Rule::get(const std::string& field) const {
    const auto found = fields.find(field);
    return found == fields.end() ? "" : found->second;
}

bool Checksum::listed_by(const std::string& release) const {
    return (first_release.empty() || !version_less(release, first_release)) &&
           (last_release.empty() || !version_less(last_release, release));
}

void Catalog::add_file(const std::string& name, const std::string& text) {
    if (lower(name).ends_with(".tsv")) {
        add_table(*this, name, text);
        return;
    }
    const auto documents = parse_yaml(text, name);
    if (documents.empty()) throw bad(name, "it is empty");
    for (const auto& document : documents) add_rules(*this, name, document);
}

Catalog Catalog::load(const std::vector<Path>& overlays) {
    const auto is_data = [](std::string_view name) {
        return name.ends_with(".tsv") || name.ends_with(".yaml") || name.ends_with(".yml");
    };
    Catalog catalog;
    for (const auto& resource : resources()) {
        if (resource.path.starts_with("manifests/") && is_data(resource.path))
            catalog.add_file(std::string(resource.path), std::string(resource.bytes));
    }
    for (const auto& folder : overlays) {
        auto files = files_in(folder);
        std::erase_if(files, [&](const Path& file) {
            return !is_data(lower(file.native())) || file.filename().native().starts_with('.');
        });
        if (files.empty()) throw bad(folder, "it is not a folder with .tsv or .yaml files");
        for (const auto& file : files) catalog.add_file(file, decode_text(read_file(file, limits::text_file)));
    }
    return catalog;
}

const std::vector<Rule>& Catalog::rules(const std::string& section) const {
    static const std::vector<Rule> none;
    const auto found = sections.find(section);
    return found == sections.end() ? none : found->second;
}

Strings Catalog::release_names() const {
    std::multimap<std::optional<Version>, std::string> sorted;
    for (const auto& [name, release] : releases) sorted.emplace(Version::parse(name), name);
    return in_order(sorted);
}

Strings Catalog::versions_of(const std::string& id, const std::string& arch, const std::string& release) const {
    std::multimap<std::optional<Version>, std::string> sorted;
    if (const auto found = checksums.find(id); found != checksums.end()) {
        for (const auto& [version, arches] : found->second) {
            const auto fits = [&](const auto& entry) {
                return (arch.empty() || entry.first == arch) &&
                       (release.empty() || entry.second.listed_by(release));
            };
            if (std::ranges::any_of(arches, fits)) sorted.emplace(Version::parse(version), version);
        }
    }
    return in_order(sorted);
}

const Checksum* Catalog::checksum(const std::string& id, const std::string& version,
                                  const std::string& arch) const {
    const auto versions = checksums.find(id);
    if (versions == checksums.end()) return nullptr;
    const auto arches = versions->second.find(version);
    if (arches == versions->second.end()) return nullptr;
    const auto found = arches->second.find(arch);
    return found == arches->second.end() ? nullptr : &found->second;
}

}  // namespace bundle
