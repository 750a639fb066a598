#pragma once

#include "lock/locker.hpp"

namespace bundle {

/// Finds what the image's tag will hold, and checks each wanted architecture against its config.
/// Adds the manifests that it reads or makes to `manifests`.
Image::Pin pin_image(const Image& image, LockContext& context, ManifestStore& manifests);

/// Whether a manifest has signatures, attestations or referrers. It downloads no manifest.
bool has_attachments(const Sources::Place& place, const Digest& subject);

/// The index that stands in for `source` when only some of its entries are taken.
Manifest index_of(const std::vector<IndexEntry>& entries, const std::optional<Digest>& source);

/// For an image whose own config contradicts the label that it was offered under.
Error mislabelled(const Platform& label, const Platform& config, const Reference& source);

}  // namespace bundle
