#pragma once

#include <atomic>

#include "registry/registry.hpp"
#include "seed/destinations.hpp"
#include "transfer/source_chain.hpp"

namespace bundle {

/// Gets each blob into every repository that needs it: sent once at most, and mounted everywhere else.
class Placement : private BlobSink {
public:
    /// Everything given must outlive it.
    Placement(const Lock& lock, const std::vector<Destination>& destinations, Registry& registry,
              BlobStore& source);

    /// Asks which blobs the registry has, and proves that it has those that a delta left out. `is_empty` names
    /// repositories that need no asking. Unless `exact`, it stops asking a registry that has none of the largest.
    void probe(const Target& target, const std::function<bool(const std::string&)>& is_empty, bool exact);
    std::uint64_t bytes_to_send() const;
    std::map<std::string, std::uint64_t> bytes_by_project() const;
    /// Uploads, then mounts.
    void run(bool keep_going);
    bool has_failures() const { return !failures_.empty() || !refusals_.empty(); }
    /// Why the blob is not in the repository; null if nothing went wrong with it.
    const Error* failure_of(const Digest& digest, const std::string& repository) const;

    std::atomic<std::uint64_t> bytes_sent = 0, uploaded = 0, mounted = 0;

private:
    struct Need {
        Descriptor blob;
        Strings repositories;  // that lack it
        Strings holders;       // that have it
    };

    void ask(Need& need, const std::function<bool(const std::string&)>& is_empty, std::size_t most);
    void find_base(Need& need, const Target& target);
    void place(const Need& need, const std::string& repository, BlobSource& from);
    void fail(const Digest& digest, const Error& error);
    void refuse(const Digest& digest, const std::string& repository, const Error& error);

    std::vector<ByteRange> missing(const Descriptor& blob, std::uint64_t /*longest*/) override {
        return {{0, blob.size}};
    }
    void put(const Descriptor& blob, ByteRange part, BlobSource& from) override;
    void commit(const Descriptor& /*blob*/) override {}  // the registry has checked the digest, and so have we

    const Lock& lock_;
    Registry& registry_;
    BlobStore& source_;
    std::map<Digest, Need> needs_;
    bool any_tag_exists_ = false;
    std::mutex mutex_;
    std::map<Digest, Error> failures_;
    std::map<std::pair<Digest, std::string>, Error> refusals_;  // by one repository
    bool keep_going_ = false;
};

}  // namespace bundle
