#pragma once

#include <cstdint>

namespace bundle {

inline constexpr std::uint64_t kib = 1024;
inline constexpr std::uint64_t mib = 1024 * kib;
inline constexpr std::uint64_t gib = 1024 * mib;

/// Bounds on untrusted input, far above real use. docs/reliability.md lists them for users.
namespace limits {
inline constexpr std::uint64_t text_file = 16 * mib;
inline constexpr std::uint64_t lock_file = 128 * mib;
inline constexpr std::uint64_t manifest = 4 * mib;
inline constexpr std::uint64_t image_config = 8 * mib;
inline constexpr std::uint64_t blob = 1024 * gib;
inline constexpr std::uint64_t chart = 32 * mib;
inline constexpr std::uint64_t chart_unpacked = 128 * mib;
inline constexpr std::uint64_t chart_index = 64 * mib;
inline constexpr std::uint64_t archive_metadata = 256 * mib;
inline constexpr std::uint64_t unpack_floor = gib;  // any compressed stream may unpack to this much,
inline constexpr std::uint64_t unpack_ratio = 200;  // or to this multiple of its size
inline constexpr std::uint64_t archive_members = 1'000'000;
inline constexpr std::uint64_t json_values = 4'000'000;
inline constexpr std::uint64_t yaml_nodes = 500'000;
inline constexpr std::uint64_t manifests_per_image = 1000;
inline constexpr std::uint64_t hosts = 10'000;
inline constexpr std::uint64_t volumes = 999;
inline constexpr int nesting = 100;
inline constexpr int index_depth = 8;
inline constexpr int redirects = 10;
}  // namespace limits

}  // namespace bundle
