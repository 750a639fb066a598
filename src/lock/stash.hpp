#pragma once

#include "base/file.hpp"
#include "transfer/source_chain.hpp"

namespace bundle {

/// Keeps what had to be fetched in order to lock it, so that it need not be fetched again. Thread-safe.
class Stash : public BlobStore {
public:
    Stash() = default;
    /// Also keeps files, beside the output of a build, and takes over those that an unfinished one left.
    explicit Stash(Path output);

    /// In memory, for as long as a small budget lasts.
    void keep(const Digest& digest, std::string bytes);
    /// A file for the first download of what `identity` describes; nothing if no files are kept.
    /// If `resume`, it holds what an earlier run got.
    std::optional<File> spool(const std::string& identity, bool resume) const;
    /// A finished spool. It gives its space back as it is read, so it can be read only once.
    void keep(const Digest& digest, File file);
    /// Names each finished spool by its digest. Call it before any is read: one with holes must not pass for a
    /// first download.
    void settle();
    void remove_files() const;
    void require_room_for(std::uint64_t bytes) const;
    std::uint64_t on_disk() const;

    void read(const Descriptor& blob, ByteRange part, const ByteSink& out) override;
    bool holds(const Digest& digest) const override;
    std::string name() const override { return "the first download"; }

private:
    std::vector<Path> files() const;

    Path output_;
    mutable std::mutex mutex_;
    std::map<Digest, std::string> small_;
    std::map<Digest, File> large_;
    std::uint64_t in_memory_ = 0;
};

}  // namespace bundle
