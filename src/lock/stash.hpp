#pragma once

#include "base/file.hpp"
#include "transfer/source_chain.hpp"

namespace bundle {

/// Keeps what had to be fetched in order to lock it, so that it need not be fetched again. Thread-safe.
class Stash : public BlobStore {
public:
    /// In memory, for as long as a small budget lasts.
    void keep(const Digest& digest, std::string bytes);
    /// A file that gives its space back as it is read, so that it can be read only once.
    void keep(const Digest& digest, File file);
    std::uint64_t on_disk() const;

    void read(const Descriptor& blob, ByteRange part, const ByteSink& out) override;
    bool holds(const Digest& digest) const override;
    std::string name() const override { return "the first download"; }

private:
    mutable std::mutex mutex_;
    std::map<Digest, std::string> small_;
    std::map<Digest, File> large_;
    std::uint64_t in_memory_ = 0;
};

}  // namespace bundle
