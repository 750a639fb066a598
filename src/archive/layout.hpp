#pragma once

#include "base/stream.hpp"
#include "lock/lock.hpp"

namespace bundle {

inline constexpr std::uint64_t tar_block = 512;
inline constexpr const char* lock_member = "bundle.lock.json";

/// The header of a regular file, with every field fixed but name and size. It is written here, not by a library,
/// because these bytes are part of the format and must never change.
std::string tar_header(const std::string& name, std::uint64_t size);
/// The size in a header that is exactly `tar_header(name, size)`.
std::optional<std::uint64_t> size_in_header(std::string_view header, const std::string& name);
std::uint64_t padded(std::uint64_t size);
/// The two blocks with which every bundle starts.
const std::string& bundle_signature();

/// Where every byte of a bundle lies. It follows from the lock alone.
class Layout {
public:
    struct Blob {
        Descriptor descriptor;
        std::uint64_t offset = 0;
    };

    /// The lock and its text must outlive it.
    Layout(const Lock& lock, std::string_view lock_text);

    std::uint64_t size() const { return size_; }
    /// The blobs that are carried, manifests aside, in file order, which is that of their digests.
    const std::vector<Blob>& blobs() const { return blobs_; }
    const Blob* find(const Digest& digest) const;
    /// Visits all the bytes that are not in `blobs()`: headers, metadata, manifests and padding.
    void each_fixed(const std::function<void(std::uint64_t offset, std::string_view bytes)>& visit) const;

private:
    /// Those members whose content is known in advance.
    void each_document(const std::function<void(const std::string& name, std::string_view content)>& visit) const;

    const Lock& lock_;
    std::string_view lock_text_;
    std::string index_;
    std::vector<Blob> blobs_;
    std::uint64_t size_ = 0;
};

}  // namespace bundle
