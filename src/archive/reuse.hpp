#pragma once

#include "archive/bundle.hpp"

namespace bundle {

/// Earlier bundles, as a cache of blobs and manifests. Whoever reads from them checks the digest.
class Reuse {
public:
    /// A bundle, or every bundle in a folder. One that was named and cannot be opened is an error.
    void add(const Path& path, const std::vector<Path>& volume_folders);
    /// The bundles in a folder, as far as they can be opened.
    void add_found_in(const Path& folder);

    bool empty() const { return bundles_.empty(); }
    std::vector<BlobStore*> stores() const;
    std::optional<std::string> manifest(const Digest& digest) const;

    std::optional<std::uint64_t> size_of(const Digest& digest) const;

private:
    void open(const Path& path, const std::vector<Path>& volume_folders);
    std::vector<std::unique_ptr<Bundle>> bundles_;
    std::map<Digest, std::string_view> source_indexes_;
};

}  // namespace bundle
