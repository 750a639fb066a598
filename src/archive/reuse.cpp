#include "archive/reuse.hpp"

#include "base/log.hpp"

namespace bundle {

void Reuse::open(const Path& path, const std::vector<Path>& volume_folders) {
    std::error_code ignored;
    if (std::ranges::any_of(
            bundles_, [&](const auto& known) { return std::filesystem::equivalent(known->path(), path, ignored); }))
        return;
    bundles_.push_back(std::make_unique<Bundle>(path, volume_folders, Bundle::Check::lock_only));
    for (const auto& image : bundles_.back()->lock().plan.images) {
        const auto& pin = image.pinned();
        if (!pin.source_index.empty()) source_indexes_.emplace(pin.source_digest, pin.source_index);
    }
}

void Reuse::add(const Path& path, const std::vector<Path>& volume_folders) {
    if (!is_folder(path)) {
        open(path, volume_folders);
        return;
    }
    if (bundles_in(path).empty()) warn(cat("there is no bundle to reuse in ", path));
    add_found_in(path);
}

void Reuse::add_found_in(const Path& folder) {
    for (const auto& path : bundles_in(folder)) {
        Problems problems;
        if (!problems.attempt(path, [&] { open(path, {}); }))
            warn(cat(path, " cannot be read, so nothing is reused from it; `bundle verify` says why"));
    }
}

std::vector<BlobStore*> Reuse::stores() const {
    std::vector<BlobStore*> all;
    all.reserve(bundles_.size());
    for (const auto& known : bundles_) all.push_back(known.get());
    return all;
}

std::optional<std::string> Reuse::manifest(const Digest& digest) const {
    for (const auto& known : bundles_) {
        if (const auto* found = known->lock().manifests.find(digest)) return found->raw;
    }
    const auto found = source_indexes_.find(digest);
    return found == source_indexes_.end() ? std::nullopt : std::optional(std::string(found->second));
}

std::optional<std::uint64_t> Reuse::size_of(const Digest& digest) const {
    for (const auto& known : bundles_) {
        if (const auto* found = known->layout().find(digest)) return found->descriptor.size;
    }
    return std::nullopt;
}

}  // namespace bundle
