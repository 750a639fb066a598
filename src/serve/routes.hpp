#pragma once

#include "seed/naming.hpp"
#include "serve/server.hpp"
#include "transfer/source_chain.hpp"

namespace bundle {

/// A lock's content over HTTP: a read-only registry under /v2/, binaries under /files/, a Helm repository under
/// /charts/. Thread-safe.
class Routes {
public:
    /// `authorization` is the header that clients must send; empty lets everyone in.
    Routes(const Lock& lock, BlobStore& blobs, const Target& target, std::string authorization);
    Reply handle(const Incoming& request);

private:
    struct Repository {
        std::map<std::string, Digest> tags;
        std::set<Digest> manifests;
        std::map<Digest, std::uint64_t> blobs;
    };

    void add_downloads();
    Reply registry(const Incoming& request);
    Reply manifest(const Repository& repository, const std::string& version) const;
    Reply referrers(const Repository& repository, const std::string& subject) const;
    Reply blob(const Descriptor& blob, const Incoming& request);
    ByteReader checked(const Descriptor& blob);
    void remember(const Digest& digest, bool sound);
    /// Whether the blob was good when it was last read whole.
    std::optional<bool> verdict(const Digest& digest);

    const Lock& lock_;
    BlobStore& blobs_;
    const std::string authorization_;
    std::map<std::string, Repository> repositories_;
    std::map<std::string, Descriptor> downloads_;  // by path
    std::map<std::string, std::string> pages_;     // by path
    std::mutex mutex_;
    std::map<Digest, bool> sound_;
};

/// The part that a Range header asks for: all of it if the header is absent or not understood, nothing if it lies
/// outside.
std::optional<ByteRange> range_of(const std::string& header, std::uint64_t size);

}  // namespace bundle
