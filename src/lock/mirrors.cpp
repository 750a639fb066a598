#include "lock/mirrors.hpp"

#include "base/log.hpp"

namespace bundle {
namespace {

std::string without_final_slash(std::string text) {
    while (text.ends_with('/')) text.pop_back();
    return text;
}

std::string with_scheme(const std::string& address) {
    return contains(address, "://") ? address : "https://" + address;
}

}  // namespace

void Mirrors::add(std::string_view rule) {
    const auto [raw_from, raw_to] = cut(rule, "=");
    auto from = without_final_slash(replace_all(trim(raw_from), "oci://", ""));
    const auto to = without_final_slash(with_scheme(replace_all(trim(raw_to), "oci://", "")));
    const auto [host, path] = cut(from, "/");
    if (trim(raw_to).empty() ||
        !(is_url(from) ||
          (is_host(host) && (host.find_first_of(".:") != std::string::npos || host == "localhost")))) {
        throw Error(Kind::input, "a mirror is FROM=TO, where FROM starts with a registry host or is a URL",
                    "as in docker.io=http://127.0.0.1:5000, docker.io/calico=my.host/calico or "
                    "https://dl.k8s.io=https://my.host/k8s");
    }
    Url::parse(to);
    mirrors_.emplace_back(is_url(from) ? from : join_path({canonical_host(host), path}), to);
}

void Mirrors::use_zone(const Catalog& catalog, const std::string& zone) {
    Strings known;
    for (const auto& rule : catalog.rules("zones")) {
        add_once(known, rule.get("zone"));
        if (rule.get("zone") != zone) continue;
        zone_.push_back(rule);
        if (!rule.get("chart").empty())
            zone_urls_.emplace_back(without_final_slash(rule.get("chart")), without_final_slash(rule.get("from")));
    }
    if (zone_.empty())
        throw Error(Kind::input, cat("unknown zone \"", zone, '"'), cat("use ", join(known), ", or --mirror"));
}

void Mirrors::keep_private(const std::string& url) {
    if (!is_url(url)) return;
    const auto parsed = Url::parse(url);
    const auto recorded = without_final_slash(parsed.recorded());
    const auto same = std::ranges::find(private_urls_, recorded, &Table::value_type::first);
    if (same != private_urls_.end() && Url::parse(same->second).query != parsed.query)
        throw Error(
            Kind::input,
            cat("two addresses of ", parsed.shown(), " differ only in their query, and would be stored as one"),
            "download them, and give each copy by its path");
    if (parsed.recorded() != parsed.str())
        note(cat("the query of ", parsed.shown(),
                 " may be a secret and stays out of the lock; give the address again to build from that lock"));
    private_urls_.emplace_back(recorded, without_final_slash(url));
}

Strings Mirrors::private_urls() const {
    Strings urls;
    for (const auto& [recorded, given] : private_urls_) urls.push_back(Url::parse(given).str());
    return urls;
}

/// The longest prefix that ends at a whole segment wins; of two equal ones, the later.
std::optional<std::string> Mirrors::rewrite(const Table& table, const std::string& name) {
    const Table::value_type* best = nullptr;
    for (const auto& entry : table) {
        const auto& from = entry.first;
        const bool fits = name.starts_with(from) &&
                          (name.size() == from.size() || name[from.size()] == '/' || name[from.size()] == '?');
        if (fits && (best == nullptr || from.size() >= best->first.size())) best = &entry;
    }
    return best == nullptr ? std::nullopt : std::optional(best->second + name.substr(best->first.size()));
}

std::optional<std::string> Mirrors::mirrored_url(const std::string& url) const {
    auto table = mirrors_;
    for (auto& [from, to] : table) {
        if (!is_url(from)) from = cat(cut(url, "://").first, "://", from);
    }
    return rewrite(table, url);
}

const Rule* Mirrors::zone_rule(const std::string& field, const std::string& value) const {
    const auto found =
        std::ranges::find_if(zone_, [&](const Rule& rule) { return has(words(rule.get(field)), value); });
    return found == zone_.end() ? nullptr : &*found;
}

Mirrors::Repository Mirrors::repository(const Reference& source, const std::string& consumer) const {
    auto name = source.name();
    if (const auto* rule = zone_rule("consumer", consumer); rule != nullptr && !rewrite(mirrors_, name)) {
        const Facts facts{{{"name", after_last(source.repository, '/')}, {"repository", source.repository}}};
        name = facts.expand(rule->get("from")).value_or(name);
    }
    auto registry = Url::parse(rewrite(mirrors_, name).value_or(with_scheme(name)));
    if (canonical_host(registry.host) == docker_hub) registry.host = "registry-1.docker.io";
    const auto repository = registry.path.substr(1);
    if (!is_repository(repository))
        throw Error(Kind::input, cat("its mirror leads to \"", repository, "\", which is not a repository name"),
                    "correct the --mirror");
    registry.path.clear();
    return {registry, repository};
}

Mirrors::Download Mirrors::file(const FileItem& file) const {
    const auto* rule = file.version.empty() ? nullptr : zone_rule("file", file.id);
    if (rule == nullptr || mirrored_url(file.url)) return {url(file.url), file.member};
    const auto path = Url::parse(file.url).path.substr(1);
    const Facts facts{
        {{"version", file.version}, {"arch", file.arch}, {"path", path}, {"file", after_last(path, '/')}}};
    return {url(facts.expand(rule->get("from")).value_or(file.url)), ""};
}

Url Mirrors::url(const std::string& canonical) const {
    if (const auto mirrored = mirrored_url(canonical)) return Url::parse(*mirrored);
    if (const auto zoned = rewrite(zone_urls_, canonical)) return Url::parse(mirrored_url(*zoned).value_or(*zoned));
    return Url::parse(rewrite(private_urls_, canonical).value_or(canonical));
}

std::string Mirrors::canonical(const Url& url) const {
    auto name = url.recorded();
    for (const auto* table : {&mirrors_, &zone_urls_}) {
        Table inverse;
        for (const auto& [from, to] : *table)
            inverse.emplace_back(without_final_slash(Url::parse(to).recorded()), with_scheme(from));
        name = rewrite(inverse, name).value_or(name);
    }
    return name;
}

}  // namespace bundle
