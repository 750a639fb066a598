#pragma once

#include "archive/journal.hpp"
#include "archive/layout.hpp"
#include "archive/output.hpp"
#include "oci/blob.hpp"

namespace bundle {

/// Writes blobs straight to their final offsets, hashing as they come and noting progress in the journal.
class BundleWriter : public BlobSink {
public:
    /// All three must outlive it.
    BundleWriter(const Layout& layout, Output& output, Journal& journal)
        : layout_(layout), output_(output), journal_(journal) {}

    std::vector<ByteRange> missing(const Descriptor& blob, std::uint64_t longest) override;
    void put(const Descriptor& blob, ByteRange part, BlobSource& from) override;
    void commit(const Descriptor& blob) override;

    bool has_committed(const Digest& digest);
    /// Writes the metadata and gives the bundle its name. Every blob must have been committed.
    std::vector<Path> finish();

private:
    /// The hash of a blob's first `length` bytes.
    struct Prefix {
        Sha256 hash;
        std::uint64_t length = 0;
    };

    std::uint64_t offset_of(const Descriptor& blob) const;

    const Layout& layout_;
    Output& output_;
    Journal& journal_;
    std::mutex mutex_;
    std::map<Digest, Prefix> prefixes_;
    std::set<Digest> committed_;
};

}  // namespace bundle
