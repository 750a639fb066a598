#include "lock/helm_index.hpp"

#include <map>

#include "base/error.hpp"
#include "base/version.hpp"
#include "base/yaml.hpp"

namespace bundle {
namespace {

/// Only this chart's block, where the index is laid out as Helm writes it: a large index is millions of nodes.
std::string narrowed(const std::string& index, const std::string& name) {
    const auto start = index.find(cat("\n  ", name, ":\n"));
    if (start == std::string::npos || !contains(cat('\n', index.substr(0, start + 1)), "\nentries:\n"))
        return index;
    auto end = index.find('\n', start + 1);
    while (end != std::string::npos) {
        const auto line = std::string_view(index).substr(end + 1);
        if (!line.starts_with("   ") && !line.starts_with("  - ") && !line.starts_with('\n')) break;
        end = index.find('\n', end + 1);
    }
    return "entries:" + index.substr(start, end - start);
}

}  // namespace

std::string pick_version(Strings offered, const std::string& range, const std::string& what) {
    if (!range.empty() && has(offered, range)) return range;
    std::ranges::sort(offered, [](const std::string& a, const std::string& b) { return version_less(b, a); });
    for (const auto& version : offered) {
        if (in_range(version, range.empty() ? "*" : range)) return version;
    }
    offered.resize(std::min<std::size_t>(offered.size(), 5));
    throw Error(Kind::not_found,
                cat(what, " has no ", range.empty() ? "stable version" : "version " + range, " of it"),
                offered.empty() ? "check the chart's name" : cat("the newest are ", join(offered)));
}

IndexedChart find_in_index(const std::string& index, const std::string& what, const std::string& name,
                           const std::string& range) {
    const auto documents = parse_yaml(narrowed(index, name), what, RepeatedKeys::last_wins);
    if (documents.empty() || !documents.front()["entries"].present())
        throw Error(Kind::not_found, cat(what, " is not a Helm repository's index"), "check the repository's URL");
    const auto& entries = documents.front()["entries"];
    if (entries[name].items.empty()) {
        Strings names;
        for (const auto& entry : entries.items) names.push_back(entry.key);
        const auto guess = nearest(name, names);
        throw Error(Kind::not_found, cat(what, " lists no chart ", name),
                    guess ? cat("did you mean ", *guess, '?') : "check the chart's name");
    }
    std::map<std::string, const Yaml*> releases;
    Strings versions;
    for (const auto& release : entries[name].items) {
        if (!release["urls"].items.empty() && releases.emplace(release["version"].text, &release).second)
            versions.push_back(release["version"].text);
    }
    const auto version = pick_version(versions, range, what);
    const auto& release = *releases.at(version);
    return {version, release["urls"].items.front().text,
            Digest::try_parse("sha256:" + after_last(release["digest"].text, ':'))};
}

}  // namespace bundle
