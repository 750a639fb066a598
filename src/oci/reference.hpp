#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "oci/digest.hpp"

namespace bundle {

inline constexpr std::string_view docker_hub = "docker.io";

/// An image's full name. `nginx` is docker.io/library/nginx:latest.
struct Reference {
    static Reference parse(std::string_view text);

    /// HOST/REPOSITORY
    std::string name() const { return host + '/' + repository; }
    std::string str() const;
    /// The digest if there is one, else the tag: what to ask a registry for.
    std::string version() const { return digest ? digest->str() : tag; }
    auto operator<=>(const Reference&) const = default;

    std::string host;
    std::string repository;
    std::string tag;  // empty only beside a digest
    std::optional<Digest> digest;
};

/// HOST or HOST:PORT, with an IPv6 address in brackets.
bool is_host(std::string_view text);
bool is_repository(std::string_view text);
bool is_tag(std::string_view text);
/// Lower case, with Docker Hub's several names made one.
std::string canonical_host(std::string_view host);

}  // namespace bundle
