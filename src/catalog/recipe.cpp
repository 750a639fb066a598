#include "catalog/recipe.hpp"

#include "base/log.hpp"
#include "base/version.hpp"
#include "catalog/versions.hpp"

namespace bundle {
namespace {

const Platforms kubekey_arches = {{.arch = "amd64"}, {.arch = "arm64"}};

/// Defines each variable that has no value yet by its first rule that holds.
void derive(const Catalog& catalog, Facts& facts) {
    for (const auto& rule : catalog.rules("variables")) {
        if (!facts.get(rule.get("name")).empty() || !rule.when.holds(facts)) continue;
        if (const auto value = facts.expand(rule.get("value"))) facts.variables[rule.get("name")] = *value;
    }
}

}  // namespace

Recipe::Recipe(const Catalog& catalog, Installation installation)
    : catalog_(catalog), installation_(std::move(installation)) {
    auto& variables = facts_.variables = installation_.variables;
    if (const auto release = catalog.releases.find(installation_.kubekey); release != catalog.releases.end()) {
        variables.insert(release->second.begin(), release->second.end());
    }
    variables["k8s"] = installation_.kubernetes;
    variables["kubekey"] = installation_.kubekey;
    variables["kubesphere"] = installation_.kubesphere;
    variables["cni"] = installation_.cni;
    variables["runtime"] = installation_.runtime;
    facts_.features = installation_.features;
    for (const auto& arch : installation_.arches.empty() ? kubekey_arches : installation_.arches)
        facts_.features.insert("arch-" + arch.arch);
    for (const auto& rule : catalog.rules("implied")) {
        if (!rule.when.holds(facts_)) continue;
        for (const auto& feature : words(rule.get("features"))) facts_.features.insert(feature);
    }
    derive(catalog, facts_);
}

/// Of the rules with one id, only the first that holds counts; that is how an overlay replaces one.
std::vector<const Rule*> Recipe::matching(const std::string& section, const Facts& facts) const {
    std::vector<const Rule*> found;
    std::set<std::string> ids;
    for (const auto& rule : catalog_.rules(section)) {
        if (rule.when.holds(facts) &&
            (rule.get("id").empty() || ids.insert(rule.get("id") + rule.get("host")).second))
            found.push_back(&rule);
    }
    return found;
}

std::string Recipe::expand(const Rule& rule, const std::string& field, const Facts& facts) const {
    if (auto text = facts.expand(rule.get(field))) return *text;
    throw Error(Kind::input,
                cat("KubeKey ", installation_.kubekey, " has no ", rule.get("id"), " (", rule.where, " needs ",
                    rule.get(field), ')'),
                "choose a newer release with --kubekey, or do without it");
}

/// `wanted`, less what the rule is not published for.
Platforms Recipe::arches_for(const Rule& rule, Platforms wanted) const {
    const auto published = words(rule.get("arches"));
    if (published.empty()) return wanted;
    if (wanted.empty()) wanted = kubekey_arches;
    std::erase_if(wanted, [&](const Platform& arch) { return !has(published, arch.arch); });
    return wanted;
}

void Recipe::add_image(Plan& plan, const Rule& rule) const {
    Image image{.source = Reference::parse(expand(rule, "image", facts_)),
                .arches = arches_for(rule, installation_.arches),
                .hint = rule.get("hint")};
    if (image.arches.empty() && !rule.get("arches").empty()) return;
    image.optional = rule.get("optional") == "true";
    image.pulled_as = image.source.repository;
    if (const auto prefix = rule.get("strip"); image.pulled_as.starts_with(prefix))
        image.pulled_as.erase(0, prefix.size());
    image.consumer = rule.get("consumer").empty() ? "kubekey" : rule.get("consumer");
    if (!rule.get("naming").empty()) image.naming = parse_naming(rule.get("naming"));
    image.reasons = {rule.get("reason").empty() ? "named in a catalog overlay" : expand(rule, "reason", facts_)};
    if (!rule.get("fallback").empty()) image.fallback = Reference::parse(expand(rule, "fallback", facts_));
    plan.images.push_back(std::move(image));
}

/// The rows of the KubeSphere table as image rules, each with the traits that fit it.
std::vector<Rule> Recipe::kubesphere_rules() const {
    std::vector<Rule> rules;
    const auto table = catalog_.kubesphere.find(installation_.kubesphere);
    if (table == catalog_.kubesphere.end()) return rules;
    const auto traits = matching("image_traits", facts_);
    for (const auto& row : table->second) {
        Variables tests = {{"with", replace_all(row.component, ",", "|")}};
        // With no Kubernetes version to go by, every variant is needed.
        if (!row.kubernetes.empty() && !installation_.kubernetes.empty()) tests["k8s"] = row.kubernetes;
        Rule rule{Condition(tests),
                  {{"image", row.image},
                   {"reason",
                    cat("KubeSphere {kubesphere} ", row.group == "extension" ? "extension " : "", row.component)}},
                  "the KubeSphere table"};
        for (const auto* trait : traits) {
            if (glob_matches(trait->get("match"), row.image))
                rule.fields.insert(trait->fields.begin(), trait->fields.end());
        }
        rules.push_back(std::move(rule));
    }
    return rules;
}

void Recipe::add_images(Plan& plan, Problems& problems) const {
    for (const auto* rule : matching("images", facts_))
        problems.attempt(rule->get("id"), [&] { add_image(plan, *rule); });
    for (const auto& rule : kubesphere_rules()) {
        if (rule.when.holds(facts_)) problems.attempt(rule.get("image"), [&] { add_image(plan, rule); });
    }
}

FileItem Recipe::file_of(const Rule& rule, const std::string& version, const std::string& arch,
                         bool as_installed) const {
    auto facts = facts_;
    facts.variables["arch"] = arch;
    facts.variables["version"] = version;
    for (const auto* field : {"id", "os", "os_version", "asset"}) facts.variables[field] = rule.get(field);
    derive(catalog_, facts);
    FileItem file{.id = rule.get("id"),
                  .version = version,
                  .arch = arch,
                  .url = expand(rule, "url", facts),
                  .member = expand(rule, "member", facts),
                  .path = expand(rule, "path", facts),
                  .executable = rule.get("executable") == "true"};
    if (facts.get("layout") == "flat")
        file.path = join_path({installation_.kubernetes, arch, after_last(file.path, '/')});
    if (!is_safe_relative(file.path))
        throw Error(Kind::input, cat(rule.where, " needs a relative path that stays inside its folder"),
                    "correct its `path`");
    const auto release = as_installed ? installation_.kubekey : "";
    const auto* checksum = catalog_.checksum(file.id, version, arch);
    if (checksum != nullptr && !release.empty() && !checksum->listed_by(release)) checksum = nullptr;
    if (checksum != nullptr && checksum->sha256) {
        file.sha256 = checksum->sha256;
        file.checksum_from = "catalog";
    } else if ((checksum != nullptr || rule.get("checksum") == "upstream") && !rule.get("checksum_url").empty()) {
        file.checksum_url = expand(rule, "checksum_url", facts);
        file.checksum_from = "upstream";
    } else if (rule.get("checksum") == "none") {
        file.checksum_from = "first download";
    } else {
        throw missing_checksum(catalog_, file.id, version, arch, release);
    }
    if (checksum != nullptr && checksum->first_release.empty() && file.id == "kubeadm") {
        warn(cat("Kubernetes ", version,
                 " comes from a catalog overlay; kk installs it only if its own compiled-in table has it too"));
    }
    return file;
}

/// An empty `reason` stands for the rule's own, and for a file that this KubeKey release must accept.
void Recipe::add_file(Plan& plan, Problems& problems, const Rule& rule, const std::string& version,
                      const std::string& reason) const {
    auto wanted = installation_.arches.empty() ? kubekey_arches : installation_.arches;
    if (rule.get("host") == "registry" && installation_.registry_arch) wanted = {*installation_.registry_arch};
    const auto arches = arches_for(rule, wanted);
    if (arches.empty()) {
        problems.add(Error(Kind::not_found, cat(rule.get("id"), " is published for ", rule.get("arches"), " only"),
                           "add that architecture, or do without it")
                         .about(rule.get("id")));
    }
    for (const auto& arch : arches) {
        problems.attempt(rule.get("id"), [&] {
            auto file = file_of(rule, version.empty() ? expand(rule, "version", facts_) : version, arch.arch,
                                reason.empty());
            file.reason = reason.empty() ? expand(rule, "reason", facts_) : reason;
            plan.add(std::move(file));
        });
    }
}

void Recipe::add_files(Plan& plan, Problems& problems) const {
    for (const auto* rule : matching("files", facts_)) add_file(plan, problems, *rule, "", "");
}

const Rule* Recipe::binary_rule(const std::string& id) const {
    const auto& rules = catalog_.rules("files");
    const auto found = std::ranges::find(rules, id, [](const Rule& rule) { return rule.get("id"); });
    return found == rules.end() ? nullptr : &*found;
}

std::string Recipe::default_version(const std::string& id) const {
    const auto* rule = binary_rule(id);
    return rule == nullptr ? "" : facts_.expand(rule->get("version")).value_or("");
}

void Recipe::add_binary(Plan& plan, Problems& problems, const std::string& id, const std::string& version,
                        const std::string& reason) const {
    if (const auto* rule = binary_rule(id)) add_file(plan, problems, *rule, version, reason);
}

void Recipe::add_charts(Plan& plan) const {
    for (const auto* rule : matching("charts", facts_)) {
        auto facts = facts_;
        facts.variables["version"] = expand(*rule, "version", facts_);
        plan.add(Chart{.request = ChartRequest{.location = expand(*rule, "url", facts),
                                               .name = rule->get("name"),
                                               .version = facts.get("version"),
                                               .reason = expand(*rule, "reason", facts)},
                       .find_images = false,
                       .hint = rule->get("hint")});
    }
}

void Recipe::check_notes(Problems& problems) const {
    for (const auto* rule : matching("notes", facts_)) {
        if (rule->get("refuse").empty()) {
            warn(expand(*rule, "warn", facts_));
        } else {
            const auto [message, hint] = cut(expand(*rule, "refuse", facts_), "; ");
            problems.add(Error(Kind::not_found, message, hint));
        }
    }
}

std::set<std::string> Recipe::applicable_features() const {
    std::set<std::string> found;
    auto facts = facts_;
    const auto try_with = [&](const Rule& rule, const std::string& feature, bool on) {
        if (found.contains(feature)) return;
        facts.features = facts_.features;
        facts.features.erase(feature);
        if (on) facts.features.insert(feature);
        if (rule.when.holds(facts)) found.insert(feature);
    };
    const auto consider = [&](const Rule& rule) {
        if (!facts_.expand(rule.get("image") + rule.get("version"))) return;
        for (const auto& feature : rule.when.mentions("with")) try_with(rule, feature, true);
        for (const auto& feature : rule.when.mentions("without")) try_with(rule, feature, false);
    };
    for (const auto* section : {"images", "files", "charts", "implied"})
        std::ranges::for_each(catalog_.rules(section), consider);
    std::ranges::for_each(kubesphere_rules(), consider);
    std::erase_if(found, [](const std::string& feature) { return feature.starts_with("arch-"); });
    return found;
}

}  // namespace bundle
