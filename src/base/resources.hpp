#pragma once

#include <span>
#include <string_view>

namespace bundle {

/// A file of the repository that is compiled into the binary.
struct Resource {
    std::string_view path;
    std::string_view bytes;
};

/// Sorted by path. Defined in a file that cmake/embed.cmake generates.
std::span<const Resource> resources();

}  // namespace bundle
