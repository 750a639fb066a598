#include "base/log.hpp"
#include "base/tar_stream.hpp"
#include "base/version.hpp"
#include "kubekey/artifact_name.hpp"
#include "kubekey/export.hpp"
#include "seed/destinations.hpp"

namespace bundle {
namespace {

constexpr const char* seed_instead = "seed the registry with `bundle push`, and export with --only files";

/// KubeKey skips a descriptor with Docker's media types, so this is the one place where a manifest is converted.
Manifest as_oci(const Manifest& manifest) {
    if (manifest.self.media_type == media::oci_manifest) return manifest;
    const auto layer = [](Descriptor descriptor) {
        const auto& type = descriptor.media_type;
        const auto* suffix = type.ends_with("zstd") ? "+zstd" : "+gzip";
        descriptor.media_type = cat(media::oci_layer, type.ends_with("tar") ? "" : suffix);
        return to_json(descriptor);
    };
    auto config = manifest.blobs().front();
    config.media_type = media::oci_config;
    return Manifest::parse(Json::object({{"schemaVersion", 2},
                                         {"mediaType", media::oci_manifest},
                                         {"config", to_json(config)},
                                         {"layers", Json::array(manifest.layers, layer)}})
                               .compact());
}

/// The artifact's images/ folder: one entry for each image and platform.
class ImageFolder {
public:
    ImageFolder(const Lock& lock, Target target) : lock_(lock), target_(std::move(target)) {
        Problems problems;
        for (const auto& image : lock.plan.images) {
            if (target_.rewrite && image.consumer != "kubekey" && image.consumer != "user")
                problems.add(renamed(image.pulled_as).about(image.source.str()));
        }
        // KubeKey's push puts the registry's path in front, and applies namespaceRewrite, by itself.
        target_.path.clear();
        target_.rewrite.reset();
        for (const auto& destination : destinations_of(lock, target_, problems)) {
            if (destination.role == Destination::Role::image)
                problems.attempt(destination.label, [&] { add(destination); });
        }
        problems.raise();
    }

    std::string index() const { return make_index(entries_); }

    ManifestStore manifests;
    std::map<Digest, Descriptor> blobs;
    std::size_t count = 0;

private:
    Error renamed(const std::string& repository) const {
        return {Kind::refused,
                cat("KubeKey ", lock_.plan.summary.kubekey, " would push ", repository,
                    " under another name than it is pulled by"),
                seed_instead};
    }

    void add(const Destination& destination) {
        const auto& summary = lock_.plan.summary;
        const auto source = Reference::parse(destination.label);
        const auto depth = std::ranges::count(destination.repository, '/');
        if (depth == 0)
            throw Error(Kind::refused, "KubeKey needs a namespace in each name, and this one has none",
                        "export with --namespace");
        if (depth > 1 && in_range(summary.kubekey, "<3.0.8"))
            throw Error(Kind::refused,
                        cat("KubeKey ", summary.kubekey, " cannot push the nested name ", destination.repository),
                        seed_instead);
        // Up to v3.1.6 KubeKey's push applies the override again, to all that it takes for the namespace.
        const bool moved = !target_.space.empty() && in_range(summary.kubekey, "<=3.1.6") &&
                           (!destination.repository.starts_with(target_.space + '/') ||
                            (depth > 1 && in_range(summary.kubekey, ">=3.1.2")));
        if (moved) throw renamed(destination.repository);
        if (source.digest)
            warn(cat(source, ": KubeKey's push gives it another digest; `bundle push` keeps the pin"));
        Platforms done;
        const auto add_platform = [&](const Platform& platform, const Digest& digest) {
            if (platform.os != "linux" || has(done, platform)) return;
            done.push_back(platform);
            const auto& manifest = manifests.add(as_oci(lock_.manifests.at(digest)));
            for (const auto& blob : manifest.blobs()) blobs.emplace(blob.digest, blob);
            const ArtifactName name{Reference{cut(source.host, ":").first, destination.repository, destination.tag},
                                    platform, summary.artifact_names == "colon"};
            entries_.push(to_json(manifest.self)
                              .set("annotations", Json::object({{ref_name_annotation, name.str()}}))
                              .set("platform", to_json(platform)));
        };
        const auto tree = lock_.manifests.tree(destination.root);
        if (!tree.back()->is_index() && !destination.platforms.empty())
            add_platform(destination.platforms.front(), destination.root);
        for (const auto* index : tree) {
            for (const auto& entry : index->entries) {
                if (entry.platform && !entry.attestation && !lock_.manifests.at(entry.manifest.digest).is_index())
                    add_platform(*entry.platform, entry.manifest.digest);
            }
        }
        if (done.empty() || !lacking(destination.platforms, done).empty()) {
            if (done.empty())
                throw Error(Kind::refused, "it has no Linux platform that KubeKey's artifact could name",
                            seed_instead);
            warn(cat(source, ": KubeKey's artifact cannot hold ", join(lacking(destination.platforms, done))));
        }
        ++count;
    }

    const Lock& lock_;
    Target target_;
    Json entries_ = Json::array();
};

}  // namespace

ExportReport export_artifact(const Lock& lock, BlobStore& blobs, const Target& target, const Path& output) {
    const auto& summary = lock.plan.summary;
    if (!summary.has_artifact_format()) {
        throw Error(Kind::input, cat("KubeKey ", summary.kubekey, " has no artifact format"),
                    "use --format files for its work folder, and `bundle push` for the images");
    }
    if (target.rewrite && !target.space.empty())
        throw Error(Kind::input, "namespaceOverride with namespaceRewrite makes KubeKey's push and pull disagree",
                    "keep one of the two");
    if (summary.signatures && !lock.plan.images.empty())
        warn("KubeKey's artifact cannot hold signatures; `bundle push` carries them");
    const ImageFolder images(lock, target);
    auto files = work_files(lock.plan);
    for (const auto& [digest, blob] : images.blobs) files.push_back({"images/blobs/sha256/" + digest.hex(), blob});
    std::vector<Descriptor> wanted;
    std::uint64_t total = 0;
    for (const auto& file : files) {
        wanted.push_back(file.blob);
        total += file.blob.size;
    }
    require_blobs(lock, blobs, wanted);

    AtomicFile out(output);
    require_room(folder_of(output), total, total);
    Progress progress("exporting", total);
    StoredTarGz tar([&](std::string_view bytes) {
        out.write(bytes);
        progress.done += bytes.size();
    });
    const auto add_text = [&](const std::string& name, std::string_view text) {
        tar.add(name, text.size(), 0644, reader_of(text));
    };
    add_text("images/oci-layout", oci_layout_file);
    add_text("images/index.json", images.index());
    for (const auto& [digest, manifest] : images.manifests.all())
        add_text("images/blobs/sha256/" + digest.hex(), manifest.raw);
    for (const auto& file : files) {
        with_context("exporting " + file.path, [&] {
            tar.add(file.path, file.blob.size, file.mode, verified(file.blob, blobs.open(file.blob)));
        });
    }
    tar.finish();
    out.commit();
    return {out.size(), images.count, lock.plan.files.size(), lock.plan.charts.size()};
}

}  // namespace bundle
