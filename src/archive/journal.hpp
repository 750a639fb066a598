#pragma once

#include <map>

#include "base/file.hpp"
#include "oci/manifest.hpp"

namespace bundle {

Path journal_path(const Path& output);

/// What an unfinished build has got so far, kept in NAME.partial.journal. It is only a hint: digests decide.
/// Holding it also keeps a second build of the same output away. Thread-safe.
class Journal {
public:
    /// `request` identifies what was asked for; the lock of another request is not resumed.
    Journal(const Path& output, const Digest& request);
    Journal(const Journal&) = delete;
    Journal& operator=(const Journal&) = delete;
    /// Removes the file if it records nothing.
    ~Journal();

    bool has_manifests() const { return !manifests_.empty(); }
    std::optional<std::string> manifest(const Digest& digest) const;
    void add_manifest(const Manifest& manifest);

    /// The lock to go on from, if any.
    std::optional<std::string> lock_text() const;
    /// The lock that was being written and its volume size, whatever the request was.
    std::optional<std::pair<std::string, std::uint64_t>> last_begun() const;
    /// Starts on a lock, to be written in volumes of this size. Returns whether earlier progress still applies.
    bool start(const std::string& lock_text, std::uint64_t volume_size);
    /// Makes the next run lock afresh. If that gives the same lock, progress is still kept.
    void distrust_lock();

    /// The parts of `range` that were not yet written when the journal was opened.
    std::vector<ByteRange> gaps(ByteRange range) const;
    void add_written(ByteRange range);
    void remove();

private:
    void replay();
    void apply(const Strings& head, ByteRange body);
    void append(const std::string& head, std::string_view body = {});
    std::optional<std::string> body(ByteRange range, const std::string& digest) const;

    File file_;
    const std::string request_;
    std::mutex mutex_;
    std::uint64_t end_ = 0;
    bool removed_ = false;
    // As of opening:
    std::map<Digest, ByteRange> manifests_;
    std::string lock_digest_, lock_request_, volume_size_;
    ByteRange lock_;
    std::map<std::uint64_t, std::uint64_t> written_;  // start to end, disjoint
};

}  // namespace bundle
