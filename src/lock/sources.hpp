#pragma once

#include "input/auths.hpp"
#include "lock/mirrors.hpp"
#include "registry/registry.hpp"

namespace bundle {

/// The upstream side: one client for each source registry, and downloads, all through the mirrors. Thread-safe.
class Sources {
public:
    struct Place {
        Registry& registry;
        std::string repository;
    };

    Sources(Http& http, Mirrors mirrors, RegistryAuths auths)
        : http_(http), mirrors_(std::move(mirrors)), auths_(std::move(auths)) {}

    Place place_of(const Reference& source, const std::string& consumer);
    Place place_of(const Image& image);
    /// No zone applies: it would lead back to where the image was missing.
    Place place_of_fallback(const Reference& fallback) { return place_of(fallback, ""); }
    /// For oci://HOST/REPOSITORY.
    Place place_of_chart(const std::string& url);
    /// Lets each registry give one token for many of these images.
    void expect(const std::vector<Image>& images);

    /// Delivers part of a file or chart of `total` bytes from its URL, tarball or local path.
    void read_file(const FileItem& file, std::uint64_t total, ByteRange part, const ByteSink& out);
    /// Calls `use` with the size and content of the tarball member that `download` names.
    void with_member(const Mirrors::Download& download,
                     const std::function<void(std::uint64_t, const ByteReader&)>& use);

    Http& http() { return http_; }
    const Mirrors& mirrors() const { return mirrors_; }

private:
    Http& http_;
    const Mirrors mirrors_;
    const RegistryAuths auths_;
    std::mutex mutex_;
    std::map<std::string, std::unique_ptr<Registry>> registries_;  // by origin
};

/// Applies the TLS settings of an `auths` entry to a host.
void configure_tls(Http& http, const std::string& host, const RegistryAuth& auth);

/// Passes bytes on, but refuses a stream that starts as a web page.
ByteSink refusing_web_pages(const Url& from, std::string wanted, ByteSink out);

}  // namespace bundle
