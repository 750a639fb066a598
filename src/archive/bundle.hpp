#pragma once

#include "archive/layout.hpp"
#include "archive/storage.hpp"
#include "transfer/source_chain.hpp"

namespace bundle {

/// A bundle, read in place: one file, a set of volumes, or the zstd form.
class Bundle : public BlobStore {
public:
    enum class Check : std::uint8_t {
        frame,      // its length, its volumes, and every byte outside the blobs
        lock_only,  // enough to salvage or verify what is there
    };

    Bundle(const Path& path, const std::vector<Path>& volume_folders, Check check);
    Bundle(const Bundle&) = delete;
    Bundle& operator=(const Bundle&) = delete;

    const Lock& lock() const { return lock_; }
    const std::string& lock_text() const { return lock_text_; }
    const Layout& layout() const { return layout_; }
    const Storage& storage() const { return *storage_; }
    /// As the user named it.
    const Path& path() const { return path_; }
    /// What is wrong with its length, its volumes, and the bytes outside the blobs.
    std::vector<Error> frame_faults() const;

    void read(const Descriptor& blob, ByteRange part, const ByteSink& out) override;
    ByteReader open(const Descriptor& blob) override { return open_part(blob, {0, blob.size}); }
    bool holds(const Digest& digest) const override {
        return lock_.manifests.find(digest) != nullptr || layout_.find(digest) != nullptr;
    }
    std::string name() const override { return path_; }

private:
    ByteReader open_part(const Descriptor& blob, ByteRange part) const;

    Path path_;
    std::unique_ptr<Storage> storage_;
    std::string lock_text_;
    Lock lock_;
    Layout layout_;
};

/// By its first bytes. A bundle that is damaged there still counts.
bool is_bundle(const Path& path);
/// The finished bundles in a folder; a set by its first volume.
std::vector<Path> bundles_in(const Path& folder);

}  // namespace bundle
