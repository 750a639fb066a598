#pragma once

#include <map>
#include <mutex>

#include "oci/blob.hpp"

namespace bundle {

/// A source that knows which blobs it has.
struct BlobStore : BlobSource {
    virtual bool holds(const Digest& digest) const = 0;
    /// For messages.
    virtual std::string name() const = 0;
};

/// Takes each blob from the first store that holds it, and from the next once that one has let it down.
class SourceChain : public BlobStore {
public:
    /// The stores must outlive the chain. One may be listed twice, to be given a second chance.
    explicit SourceChain(std::vector<BlobStore*> stores) : stores_(std::move(stores)) {}

    void read(const Descriptor& blob, ByteRange part, const ByteSink& out) override;
    ByteReader open(const Descriptor& blob) override;
    bool splits(const Descriptor& blob) override;
    bool distrust(const Descriptor& blob) override;
    bool holds(const Digest& digest) const override;
    std::string name() const override { return "the sources"; }
    /// The store that the blob is taken from; null if none holds it.
    BlobStore* current(const Digest& digest) const;

private:
    BlobStore& require(const Digest& digest) const;
    std::size_t next_holder(const Digest& digest, std::size_t from) const;

    std::vector<BlobStore*> stores_;
    mutable std::mutex mutex_;
    std::map<Digest, std::size_t> first_trusted_;
};

}  // namespace bundle
