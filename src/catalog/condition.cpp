#include "catalog/condition.hpp"

#include "base/error.hpp"
#include "base/version.hpp"

namespace bundle {
namespace {

bool is_version_test(const std::string& name) {
    return name == "k8s" || name == "kubekey" || name == "kubesphere";
}

bool passes(const std::string& name, const std::string& wanted, const Facts& facts) {
    if (is_version_test(name)) return in_range(facts.get(name), wanted);
    const auto options = words(wanted, "|");
    if (name != "with" && name != "without") return has(options, facts.get(name));
    return std::ranges::any_of(options, [&](const std::string& feature) {
               return facts.features.contains(feature);
           }) == (name == "with");
}

Variables tests_of(const Yaml& node) {
    if (node.type != Yaml::Type::map)
        throw Error(Kind::input, "`when` must be a map or a list of maps", "write `when: {k8s: \">=1.24\"}`");
    Variables tests;
    for (const auto& test : node.items) {
        if (is_version_test(test.key)) in_range("0.0.0", test.text);  // throws now if malformed
        tests[test.key] = test.text;
    }
    return tests;
}

}  // namespace

std::string Facts::get(const std::string& name) const {
    const auto found = variables.find(name);
    return found == variables.end() ? "" : found->second;
}

std::optional<std::string> Facts::expand(std::string_view pattern) const {
    std::string out;
    for (auto open = pattern.find('{'); open != std::string_view::npos; open = pattern.find('{')) {
        const auto close = pattern.find('}', open);
        const auto value = get(std::string(pattern.substr(open + 1, close - open - 1)));
        if (value.empty() || close == std::string_view::npos) return std::nullopt;
        out += cat(pattern.substr(0, open), value);
        pattern.remove_prefix(close + 1);
    }
    return cat(out, pattern);
}

Condition::Condition(const Yaml& node) {
    if (node.is_null()) return;
    alternatives_.clear();
    for (const auto& alternative : node.type == Yaml::Type::list ? node.items : std::vector{node})
        alternatives_.push_back(tests_of(alternative));
}

Condition Condition::operator&(const Condition& other) const {
    auto both = *this;
    both.also_.push_back(other);
    return both;
}

bool Condition::holds(const Facts& facts) const {
    const auto all_pass = [&](const Variables& tests) {
        return std::ranges::all_of(tests, [&](const auto& test) { return passes(test.first, test.second, facts); });
    };
    return std::ranges::any_of(alternatives_, all_pass) &&
           std::ranges::all_of(also_, [&](const Condition& other) { return other.holds(facts); });
}

Strings Condition::mentions(const std::string& name) const {
    Strings values;
    for (const auto& tests : alternatives_) {
        if (const auto found = tests.find(name); found != tests.end())
            std::ranges::move(words(found->second, "|"), std::back_inserter(values));
    }
    return values;
}

}  // namespace bundle
