#include "archive/deep.hpp"

#include "archive/rootfs.hpp"
#include "base/limits.hpp"
#include "base/log.hpp"
#include "base/pool.hpp"

namespace bundle {
namespace {

struct Unpacked {
    Digest diff_id;
    std::shared_ptr<const LayerListing> listing;
};

/// Unpacks each layer once, and forgets it when its last image is done.
class LayerCache {
public:
    explicit LayerCache(BlobStore& blobs) : blobs_(blobs) {}

    /// Call it for every use before the first `take`. Returns whether the layer is new.
    bool expect(const Descriptor& layer) { return slots_[layer.digest].uses++ == 0; }

    Unpacked take(const Descriptor& layer, Progress& progress) {
        auto& slot = slots_.at(layer.digest);
        const std::lock_guard guard(slot.mutex);
        auto unpacked = slot.unpacked ? *slot.unpacked : unpack(layer, progress);
        slot.unpacked = --slot.uses == 0 ? std::nullopt : std::optional(unpacked);
        return unpacked;
    }

private:
    struct Slot {
        std::mutex mutex;
        std::size_t uses = 0;
        std::optional<Unpacked> unpacked;
    };

    Unpacked unpack(const Descriptor& layer, Progress& progress) {
        const auto what = cat("layer ", layer.digest.brief());
        const auto tar = decompressed(verified(layer, blobs_.open(layer)), unpack_limit(layer.size), what);
        Sha256 hash;
        auto listing = LayerListing::read(
            [&](std::span<char> buffer) {
                const auto count = tar(buffer);
                hash.update({buffer.data(), count});
                return count;
            },
            what);
        progress.done += layer.size;
        return {Digest(hash.finish()), std::make_shared<const LayerListing>(std::move(listing))};
    }

    BlobStore& blobs_;
    std::map<Digest, Slot> slots_;
};

struct Subject {
    const Manifest* manifest;
    DeepReading reading;
};

std::vector<Subject> subjects_of(const Lock& lock) {
    std::vector<Subject> subjects;
    std::set<Reference> seen;
    for (const auto& image : lock.plan.images) {
        if (!seen.insert(image.source).second) continue;
        const auto tree = lock.manifests.tree(image.pinned().root.digest);
        if (!tree.back()->is_index()) subjects.push_back({tree.back(), DeepReading{.image = image.source.str()}});
        for (const auto* index : tree) {
            for (const auto& entry : index->entries) {
                const auto& child = lock.manifests.at(entry.manifest.digest);
                if (!entry.attestation && !child.is_index())
                    subjects.push_back({&child, DeepReading{.image = image.source.str(),
                                                            .index = entry.platform ? entry.platform->arch : ""}});
            }
        }
    }
    return subjects;
}

std::string why_unreadable(const Manifest& manifest, const BlobStore& blobs) {
    if (!manifest.is_image()) return "it is not a container image";
    for (const auto& layer : manifest.layers) {
        if (is_foreign_layer(layer) || !contains(layer.media_type, "tar") ||
            contains(layer.media_type, "encrypted"))
            return "it has a layer of the type " + layer.media_type;
    }
    const bool all_here =
        std::ranges::all_of(manifest.blobs(), [&](const Descriptor& blob) { return blobs.holds(blob.digest); });
    return all_here ? "" : "part of it is in this delta's base; --reuse adds the base";
}

/// A 32-bit program runs on the 64-bit machine of its family.
bool runs_on(const std::string& program, const std::string& machine) {
    return program == machine || (program == "386" && machine == "amd64") ||
           (program == "arm" && machine == "arm64");
}

void examine(const Manifest& manifest, DeepReading& reading, BlobStore& blobs,
             const std::function<Unpacked(const Descriptor&)>& unpack) {
    constexpr const char* hint = "the image is faulty at its source; take it from another one, or have it rebuilt";
    const auto config = ImageConfig::parse(read_blob(blobs, manifest.blobs().front(), limits::image_config));
    reading.config = config.platform.arch;
    if (config.diff_ids.size() != manifest.layers.size())
        throw Error(
            Kind::integrity,
            cat("its config lists ", config.diff_ids.size(), " layers and its manifest ", manifest.layers.size()),
            hint);
    std::vector<std::shared_ptr<const LayerListing>> layers;
    for (const auto& layer : manifest.layers) {
        const auto unpacked = unpack(layer);
        const auto& expected = config.diff_ids[layers.size()];
        if (unpacked.diff_id != expected)
            throw Error(Kind::integrity,
                        cat("layer ", layer.digest.brief(), " unpacks to ", unpacked.diff_id,
                            ", not to its diff_id ", expected),
                        hint);
        layers.push_back(unpacked.listing);
    }
    const auto entry = find_entry_point(config, layers);
    if (entry.state == EntryPoint::State::empty)
        throw Error(Kind::integrity,
                    cat("its entry point ", entry.path, " is an empty file, which gives \"exec format error\""),
                    hint);
    (entry.state == EntryPoint::State::elf ? reading.program : reading.not_checked) = entry.detail;
    if ((!reading.index.empty() && reading.index != reading.config) ||
        (!reading.program.empty() && !runs_on(reading.program, reading.config))) {
        throw Error(
            Kind::integrity,
            cat("the architectures disagree: ",
                reading.index.empty() ? "" : cat("the index says ", reading.index, ", "), "the config says ",
                reading.config,
                reading.program.empty() ? "" : cat(", and ", entry.path, " is a program for ", reading.program)),
            hint);
    }
}

}  // namespace

std::vector<DeepReading> verify_deep(const Lock& lock, BlobStore& blobs, Problems& problems) {
    auto subjects = subjects_of(lock);
    LayerCache cache(blobs);
    Progress progress("unpacking", 0);
    for (auto& subject : subjects) {
        subject.reading.not_checked = why_unreadable(*subject.manifest, blobs);
        if (!subject.reading.not_checked.empty()) continue;
        for (const auto& layer : subject.manifest->layers) progress.total += cache.expect(layer) ? layer.size : 0;
    }
    parallel_for(subjects.size(), core_count, [&](std::size_t index) {
        auto& reading = subjects[index].reading;
        if (!reading.not_checked.empty()) return;
        problems.attempt(trim(cat(reading.image, ' ', reading.index)), [&] {
            examine(*subjects[index].manifest, reading, blobs,
                    [&](const Descriptor& layer) { return cache.take(layer, progress); });
        });
    });
    std::vector<DeepReading> readings;
    readings.reserve(subjects.size());
    for (auto& subject : subjects) readings.push_back(std::move(subject.reading));
    return readings;
}

}  // namespace bundle
