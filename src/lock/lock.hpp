#pragma once

#include "catalog/plan.hpp"
#include "oci/manifest.hpp"

namespace bundle {

/// Of bundles, locks and receipts.
inline constexpr std::uint64_t format_version = 1;

/// An image, chart or file, as the holder of blobs at a site. It has what the naming function needs.
struct Holder {
    static Holder of(const Image& image);
    static Holder of(const Chart& chart);
    auto operator<=>(const Holder&) const = default;

    std::string label;
    std::string pulled_as;  // empty for a file, which no registry holds
    std::string consumer;
    Naming naming = Naming::replace;
};

/// Blobs, each with one thing that holds it.
using Holdings = std::map<Digest, Holder>;

/// A plan in which every item is pinned, with the manifests that it pins.
struct Lock {
    /// Visits each blob other than a manifest, once for each item that holds it.
    void each_blob(const std::function<void(const Descriptor&, const Holder&)>& visit) const;
    /// Each blob other than a manifest, once, by digest. Throws if two sizes are claimed for one digest.
    std::vector<Descriptor> blobs() const;
    Holdings holdings() const;
    /// The names of the items that hold each of these blobs.
    std::map<Digest, Strings> users_of(const std::set<Digest>& digests) const;
    /// Drops the manifests that no item refers to.
    void prune();
    /// Makes it a delta: the blobs that `base` holds are left out of the bundle.
    void leave_out(const Holdings& base);

    Plan plan;
    ManifestStore manifests;
    Holdings omitted;
};

/// The image's root and its attachments.
std::vector<Digest> roots_of(const Image& image);

}  // namespace bundle
