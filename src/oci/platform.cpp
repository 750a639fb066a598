#include "oci/platform.hpp"

#include "base/error.hpp"
#include "base/text.hpp"

namespace bundle {

namespace {

constexpr std::string_view known[] = {"amd64", "arm64",   "arm",     "386",     "ppc64le",
                                      "s390x", "riscv64", "loong64", "mips64le"};

}  // namespace

Platform Platform::of(std::string_view os, std::string_view arch, std::string_view variant) {
    Platform platform{os.empty() ? "linux" : lower(os), lower(arch), lower(variant)};
    if (platform.arch == "x86_64" || platform.arch == "x86-64") platform.arch = "amd64";
    if (platform.arch == "aarch64") platform.arch = "arm64";
    if (platform.arch == "i386") platform.arch = "386";
    const bool baseline = (platform.arch == "arm64" && (platform.variant == "v8" || platform.variant == "8")) ||
                          (platform.arch == "amd64" && platform.variant == "v1");
    if (baseline) platform.variant.clear();
    return platform;
}

std::optional<Platform> Platform::try_parse(std::string_view text) {
    const auto name = lower(trim(text));
    const auto [arch, variant] = cut(name.starts_with("linux/") ? name.substr(6) : name, "/");
    auto platform = of("linux", arch, variant);
    if (!has(known, platform.arch) || variant.find_first_not_of("v0123456789.") != std::string::npos)
        return std::nullopt;
    return platform;
}

Platform Platform::parse(std::string_view text) {
    if (const auto platform = try_parse(text)) return *platform;
    throw Error(Kind::input, cat("unknown architecture \"", text, '"'), cat("use one of ", join(known)));
}

std::string Platform::str() const {
    return join_path({os == "linux" ? "" : os, arch, variant});
}

bool Platform::accepts(const Platform& offered) const {
    const auto offered_variant = offered.arch == "arm" && offered.variant.empty() ? "v7" : offered.variant;
    return os == offered.os && arch == offered.arch && (variant.empty() || variant == offered_variant);
}

bool any_accepts(const Platforms& wanted, const Platform& offered) {
    return std::ranges::any_of(wanted, [&](const Platform& platform) { return platform.accepts(offered); });
}

Platforms lacking(const Platforms& wanted, const Platforms& offered) {
    Platforms missing = wanted;
    std::erase_if(missing, [&](const Platform& platform) {
        return std::ranges::any_of(offered, [&](const Platform& other) { return platform.accepts(other); });
    });
    return missing;
}

}  // namespace bundle
