#pragma once

#include "oci/blob.hpp"
#include "oci/manifest.hpp"
#include "registry/session.hpp"

namespace bundle {

/// What a registry has under a tag or digest.
struct ManifestState {
    bool exists = false;
    std::optional<Digest> digest;  // if the registry says
    bool blocked = false;          // it exists, but a project policy forbids pulling it
};

/// A client of the distribution API. Every call retries what is worth retrying. Thread-safe.
class Registry {
public:
    Registry(Http& http, Url base, Credentials given) : session_(http, std::move(base), std::move(given)) {}

    Session& session() { return session_; }
    const std::string& host() const { return session_.base().host; }

    /// A HEAD request, which Docker Hub does not count against its limit.
    ManifestState head_manifest(const std::string& repository, const std::string& version);
    /// Checked against `version` if that is a digest, else against the digest that the registry states.
    std::optional<Manifest> get_manifest(const std::string& repository, const std::string& version);
    void put_manifest(const std::string& repository, const std::string& version, const Manifest& manifest);
    /// The manifests that refer to `subject`; nothing if the registry has no referrers API.
    std::optional<std::vector<Descriptor>> referrers(const std::string& repository, const Digest& subject);

    Strings tags(const std::string& repository);

    bool has_blob(const std::string& repository, const Digest& digest);
    void read_blob(const std::string& repository, const Descriptor& blob, ByteRange part, const ByteSink& out);
    /// Mounts the blob from the repository `holder` if one is named and the registry agrees; else uploads it,
    /// checked on the way. Returns whether it was uploaded.
    bool put_blob(const std::string& repository, const Descriptor& blob, const std::string& holder,
                  BlobSource& from);

private:
    Response call(const Request& request, const Access& access, std::initializer_list<int> accepted);
    Response attempt(const Request& request, const Access& access, std::initializer_list<int> accepted);
    bool each_page(const std::string& repository, const std::string& path,
                   const std::function<void(const JsonView&)>& read);
    Request manifest_request(const char* method, const std::string& repository, const std::string& version) const;
    std::optional<Url> start_upload(const std::string& repository, const Digest& digest, const std::string& holder);

    Session session_;
};

/// One repository's blobs.
class RepositorySource : public BlobSource {
public:
    RepositorySource(Registry& registry, std::string repository)
        : registry_(registry), repository_(std::move(repository)) {}
    void read(const Descriptor& blob, ByteRange part, const ByteSink& out) override {
        registry_.read_blob(repository_, blob, part, out);
    }

private:
    Registry& registry_;
    std::string repository_;
};

/// The platforms that a manifest in the registry offers, attestations aside. None for an artifact.
Platforms platforms_of(Registry& registry, const std::string& repository, const Manifest& manifest);

}  // namespace bundle
