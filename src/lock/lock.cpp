#include "lock/lock.hpp"

namespace bundle {

Holder Holder::of(const Image& image) {
    return {image.source.str(), image.pulled_as, image.consumer, image.naming};
}

Holder Holder::of(const Chart& chart) {
    return {"chart " + chart.label(), "charts/" + lower(chart.pin ? chart.pin->name : chart.request.name), "helm"};
}

std::vector<Digest> roots_of(const Image& image) {
    std::vector<Digest> roots = {image.pinned().root.digest};
    for (const auto& attachment : image.pinned().attachments) roots.push_back(attachment.manifest.digest);
    return roots;
}

void Lock::each_blob(const std::function<void(const Descriptor&, const Holder&)>& visit) const {
    const auto below = [&](const std::vector<Digest>& roots, const Holder& holder) {
        for (const auto& root : roots) {
            for (const auto& blob : manifests.blobs(root)) visit(blob, holder);
        }
    };
    for (const auto& image : plan.images) below(roots_of(image), Holder::of(image));
    for (const auto& chart : plan.charts) below({chart.pinned().manifest.digest}, Holder::of(chart));
    for (const auto& file : plan.files) visit(file.blob(), {.label = "file " + file.path});
}

std::vector<Descriptor> Lock::blobs() const {
    std::map<Digest, std::uint64_t> sizes;
    each_blob([&](const Descriptor& blob, const Holder& holder) {
        const auto* manifest = manifests.find(blob.digest);
        const auto size =
            manifest != nullptr ? manifest->self.size : sizes.emplace(blob.digest, blob.size).first->second;
        if (size != blob.size) {
            throw Error(Kind::integrity,
                        cat("blob ", blob.digest, " is said to have both ", size, " and ", blob.size, " bytes"),
                        "one of the manifests that name it is wrong; leave that image out")
                .about(holder.label);
        }
    });
    std::vector<Descriptor> all;
    all.reserve(sizes.size());
    for (const auto& [digest, size] : sizes) all.push_back({{}, digest, size});
    return all;
}

Holdings Lock::holdings() const {
    Holdings all;
    each_blob([&](const Descriptor& blob, const Holder& holder) { all.try_emplace(blob.digest, holder); });
    return all;
}

std::map<Digest, Strings> Lock::users_of(const std::set<Digest>& digests) const {
    std::map<Digest, Strings> users;
    each_blob([&](const Descriptor& blob, const Holder& holder) {
        if (digests.contains(blob.digest)) add_once(users[blob.digest], holder.label);
    });
    return users;
}

void Lock::prune() {
    std::set<Digest> used;
    const auto keep = [&](const Digest& root) {
        for (const auto* manifest : manifests.tree(root)) used.insert(manifest->self.digest);
    };
    for (const auto& image : plan.images) std::ranges::for_each(roots_of(image), keep);
    for (const auto& chart : plan.charts) keep(chart.pinned().manifest.digest);
    manifests.keep_only(used);
}

void Lock::leave_out(const Holdings& base) {
    omitted.clear();
    if (base.empty()) return;
    for (const auto& blob : blobs()) {
        if (const auto held = base.find(blob.digest); held != base.end()) omitted.insert(*held);
    }
}

}  // namespace bundle
