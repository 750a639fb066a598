#pragma once

#include "lock/lock.hpp"
#include "lock/sources.hpp"
#include "transfer/source_chain.hpp"

namespace bundle {

/// A lock's blobs, fetched from where the lock says they live.
class Origins : public BlobStore {
public:
    /// Both must outlive it.
    Origins(const Lock& lock, Sources& sources);

    void read(const Descriptor& blob, ByteRange part, const ByteSink& out) override;
    bool splits(const Descriptor& blob) override;
    bool holds(const Digest& digest) const override { return origins_.contains(digest); }
    std::string name() const override { return "its source"; }

private:
    /// One of them is set.
    struct Origin {
        const Image* image = nullptr;
        const FileItem* file = nullptr;
        const Chart* chart = nullptr;
    };

    void read_chart(const Chart::Pin& chart, const Descriptor& blob, ByteRange part, const ByteSink& out);

    Sources& sources_;
    std::map<Digest, Origin> origins_;
};

}  // namespace bundle
