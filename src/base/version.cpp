#include "base/version.hpp"

#include "base/error.hpp"
#include "base/text.hpp"

namespace bundle {
namespace {

std::strong_ordering compare_prereleases(const std::string& a, const std::string& b) {
    if (a.empty() || b.empty()) return a.empty() <=> b.empty();
    const auto left = split(a, '.'), right = split(b, '.');
    for (std::size_t i = 0; i < std::min(left.size(), right.size()); ++i) {
        const auto x = parse_number(left[i]), y = parse_number(right[i]);
        if (x.has_value() != y.has_value()) return y.has_value() <=> x.has_value();
        if (const auto order = x && y ? *x <=> *y : left[i] <=> right[i]; order != 0) return order;
    }
    return left.size() <=> right.size();
}

bool same_start(const Version& a, const Version& b, std::size_t count) {
    return std::equal(a.numbers.begin(), a.numbers.begin() + count, b.numbers.begin());
}

Error bad_range(std::string_view range) {
    return {Kind::input, cat('"', range, "\" is not a version or a range"),
            "write it as 1.2.3, ^1.2, ~1.2.3, 1.x or \">=1.2 <2\""};
}

/// One comparison. A partial bound stands for all the versions that start with it.
bool holds(const Version& version, const std::string& term) {
    const auto digits = std::min(term.find_first_not_of("<>=!~^"), term.size());
    const auto op = term.substr(0, digits);
    auto text = term.substr(digits);
    if (text == "*" || lower(text) == "x") return true;
    while (text.ends_with(".x") || text.ends_with(".X") || text.ends_with(".*")) text.resize(text.size() - 2);
    const auto bound = Version::parse(text);
    if (!bound) throw bad_range(term);
    const bool within = bound->given == 3 ? version == *bound : same_start(version, *bound, bound->given);
    if (op.empty() || op == "=") return within;
    if (op == "!=") return !within;
    if (op == ">") return version > *bound && !within;
    if (op == ">=") return version >= *bound;
    if (op == "<") return version < *bound;
    if (op == "<=") return version < *bound || within;
    std::size_t fixed = std::min<std::size_t>(2, bound->given);
    if (op == "^") {
        for (fixed = 1; fixed < bound->given && bound->numbers.at(fixed - 1) == 0;) ++fixed;
    } else if (op != "~" && op != "~>") {
        throw bad_range(term);
    }
    return version >= *bound && same_start(version, *bound, fixed);
}

Strings terms_of(const std::string& alternative) {
    Strings terms;
    std::string op;
    for (const auto& word : words(alternative, " ,")) {
        if (word == "-" && !terms.empty()) {
            terms.back().insert(0, ">=");
            op = "<=";
        } else if (word.find_first_not_of("<>=!~^") == std::string::npos) {
            op = word;
        } else {
            terms.push_back(op + word);
            op.clear();
        }
    }
    if (!op.empty() || terms.empty()) throw bad_range(alternative);
    return terms;
}

}  // namespace

std::optional<Version> Version::parse(std::string_view text) {
    if (text.starts_with('v') || text.starts_with('V')) text.remove_prefix(1);
    const auto [core, prerelease] = cut(cut(text, "+").first, "-");
    Version version;
    version.prerelease = prerelease;
    for (const auto& part : split(core, '.')) {
        const auto number = parse_number(part);
        if (!number || version.given == 3) return std::nullopt;
        version.numbers.at(version.given++) = *number;
    }
    return version;
}

std::strong_ordering Version::operator<=>(const Version& other) const {
    return numbers != other.numbers ? numbers <=> other.numbers : compare_prereleases(prerelease, other.prerelease);
}

bool version_less(const std::string& a, const std::string& b) {
    const auto x = Version::parse(a), y = Version::parse(b);
    return x == y ? a < b : x < y;
}

bool in_range(std::string_view version, std::string_view range) {
    const auto parsed = Version::parse(version);
    if (!parsed) return false;
    return std::ranges::any_of(words(range, "|"), [&](const std::string& alternative) {
        const auto terms = terms_of(alternative);
        const bool admitted = parsed->prerelease.empty() || contains(join(terms), "-");
        return std::ranges::all_of(terms, [&](const std::string& term) { return holds(*parsed, term); }) &&
               admitted;
    });
}

std::string with_v(std::string_view version) {
    if (version.starts_with('v') || version.starts_with('V')) version.remove_prefix(1);
    return version.empty() ? "" : cat('v', version);
}

}  // namespace bundle
