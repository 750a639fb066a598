#pragma once

#include <compare>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace bundle {

struct Platform {
    /// What a user types: "arm64", "aarch64", "linux/arm/v7". Throws for an unknown architecture.
    static Platform parse(std::string_view text);
    static std::optional<Platform> try_parse(std::string_view text);
    /// What an index or a config says, in the usual spelling.
    static Platform of(std::string_view os, std::string_view arch, std::string_view variant);

    /// "amd64", "arm/v7"; other systems as "windows/amd64".
    std::string str() const;
    /// Whether this wanted platform is met by `offered`. Without a variant it takes every variant.
    bool accepts(const Platform& offered) const;
    auto operator<=>(const Platform&) const = default;

    std::string os = "linux";
    std::string arch;
    std::string variant;
};

using Platforms = std::vector<Platform>;

bool any_accepts(const Platforms& wanted, const Platform& offered);
/// Those of `wanted` that nothing in `offered` meets.
Platforms lacking(const Platforms& wanted, const Platforms& offered);

}  // namespace bundle
