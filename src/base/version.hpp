#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace bundle {

/// A semantic version. The `v` is optional, and so are the minor and patch numbers.
struct Version {
    static std::optional<Version> parse(std::string_view text);
    std::strong_ordering operator<=>(const Version& other) const;
    bool operator==(const Version& other) const { return (*this <=> other) == 0; }

    std::array<std::uint64_t, 3> numbers{};
    std::size_t given = 0;  // how many of the numbers were written
    std::string prerelease;
};

/// Orders version strings; those that are no version come first.
bool version_less(const std::string& a, const std::string& b);

/// Whether a version is in a range as Helm writes them: ">=1.2 <2", "^1.2", "~1.2.3", "1.x", "1 - 2", "a || b".
/// A prerelease matches only a range that names one. Throws for a malformed range.
bool in_range(std::string_view version, std::string_view range);

/// "1.28.15" and "V1.28.15" as "v1.28.15".
std::string with_v(std::string_view version);

}  // namespace bundle
