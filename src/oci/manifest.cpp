#include "oci/manifest.hpp"

#include <set>

#include "base/limits.hpp"

namespace bundle {
namespace {

Digest read_digest(const JsonView& json) {
    const auto digest = Digest::try_parse(json.text());
    if (!digest) json.fail("a digest is not sha256: and 64 hex digits");
    return *digest;
}

IndexEntry read_entry(const JsonView& json) {
    IndexEntry entry{.manifest = read_descriptor(json)};
    if (!json["platform"]["architecture"].text().empty()) entry.platform = read_platform(json["platform"]);
    entry.attestation = (entry.platform && entry.platform->arch == "unknown") ||
                        json["annotations"]["vnd.docker.reference.type"].text() == "attestation-manifest";
    return entry;
}

}  // namespace

Descriptor read_descriptor(const JsonView& json) {
    Descriptor descriptor{json["mediaType"].text(), read_digest(json["digest"]), json["size"].number()};
    if (descriptor.size > limits::blob) json.fail(cat("a size is over the limit of ", human_size(limits::blob)));
    if (std::ranges::any_of(descriptor.media_type, [](char c) { return c < ' ' || c > '~'; }))
        json.fail("a media type is not plain text");
    return descriptor;
}

Platform read_platform(const JsonView& json) {
    return Platform::of(json["os"].text(), json["architecture"].text(), json["variant"].text());
}

Json to_json(const Descriptor& descriptor) {
    return Json::object(
        {{"mediaType", descriptor.media_type}, {"digest", descriptor.digest.str()}, {"size", descriptor.size}});
}

Json to_json(const Platform& platform) {
    return Json::object({{"architecture", platform.arch}, {"os", platform.os}})
        .set_if_any("variant", platform.variant);
}

bool is_foreign_layer(const Descriptor& layer) {
    return contains(layer.media_type, ".foreign.") || contains(layer.media_type, ".nondistributable.");
}

Manifest Manifest::parse(std::string raw) {
    const auto json = JsonView::parse(raw, "the manifest", Kind::integrity);
    if (json["schemaVersion"].number() == 1) {
        throw Error(Kind::not_found,
                    "the image exists only in Docker's schema 1 format, which containerd no longer pulls",
                    "use a newer tag, or convert it with `skopeo copy --format v2s2` into a registry of your own");
    }
    const bool index = json["manifests"].present();
    if (index == json["config"].present()) json.fail("it must have either manifests or a config");
    // The body decides the type, so that the result does not depend on which mirror sent it.
    auto type = json["mediaType"].text();
    if (type.empty()) type = index ? media::oci_index : media::oci_manifest;
    if (type != (index ? media::oci_index : media::oci_manifest) &&
        type != (index ? media::docker_list : media::docker_manifest)) {
        json.fail("its media type is unknown or does not fit its content");
    }
    Manifest manifest;
    manifest.self = {type, Digest::of(raw), raw.size()};
    manifest.raw = std::move(raw);
    for (const auto& entry : json["manifests"].items()) manifest.entries.push_back(read_entry(entry));
    if (!index) {
        manifest.config = read_descriptor(json["config"]);
        for (const auto& layer : json["layers"].items()) manifest.layers.push_back(read_descriptor(layer));
    }
    if (json["subject"].present()) manifest.subject = read_digest(json["subject"]["digest"]);
    manifest.source_digest = Digest::try_parse(json["annotations"][source_digest_annotation].text());
    return manifest;
}

bool Manifest::is_image() const {
    return config && (config->media_type == media::oci_config || config->media_type == media::docker_config);
}

std::vector<Descriptor> Manifest::blobs() const {
    std::vector<Descriptor> all;
    if (config) all.push_back(*config);
    std::ranges::remove_copy_if(layers, std::back_inserter(all), is_foreign_layer);
    return all;
}

const Manifest& ManifestStore::add(Manifest manifest) {
    const auto digest = manifest.self.digest;
    return manifests_.emplace(digest, std::move(manifest)).first->second;
}

const Manifest* ManifestStore::find(const Digest& digest) const {
    const auto found = manifests_.find(digest);
    return found == manifests_.end() ? nullptr : &found->second;
}

const Manifest& ManifestStore::at(const Digest& digest) const {
    if (const auto* manifest = find(digest)) return *manifest;
    throw Error(Kind::integrity, cat("manifest ", digest, " is referred to but missing"),
                "get a good copy of the file");
}

std::vector<const Manifest*> ManifestStore::tree(const Digest& root) const {
    std::vector<const Manifest*> order;
    std::set<Digest> seen;
    const std::function<void(const Digest&, int)> visit = [&](const Digest& digest, int depth) {
        if (!seen.insert(digest).second) return;
        if (depth > limits::index_depth || seen.size() > limits::manifests_per_image) {
            throw Error(Kind::integrity, cat("index ", root, " is over the limit of depth or size"),
                        "check where it came from");
        }
        const auto& manifest = at(digest);
        for (const auto& entry : manifest.entries) visit(entry.manifest.digest, depth + 1);
        order.push_back(&manifest);
    };
    visit(root, 0);
    return order;
}

std::vector<Descriptor> ManifestStore::blobs(const Digest& root) const {
    std::vector<Descriptor> all;
    for (const auto* manifest : tree(root)) std::ranges::move(manifest->blobs(), std::back_inserter(all));
    return all;
}

void ManifestStore::merge(ManifestStore other) {
    manifests_.merge(other.manifests_);
}

void ManifestStore::keep_only(const std::set<Digest>& digests) {
    std::erase_if(manifests_, [&](const auto& entry) { return !digests.contains(entry.first); });
}

ImageConfig ImageConfig::parse(std::string_view raw) {
    const auto json = JsonView::parse(raw, "the image config", Kind::integrity);
    ImageConfig config;
    config.platform = read_platform(json);
    for (const auto& id : json["rootfs"]["diff_ids"].items()) config.diff_ids.push_back(read_digest(id));
    for (const auto* key : {"Entrypoint", "Cmd"}) {
        const auto part = json["config"][key];
        std::ranges::move(part.is_text() ? Strings{part.text()} : part.texts(), std::back_inserter(config.command));
    }
    config.environment = json["config"]["Env"].texts();
    config.working_folder = json["config"]["WorkingDir"].text();
    return config;
}

std::string make_index(Json entries, Json annotations) {
    return Json::object({{"schemaVersion", 2}, {"mediaType", media::oci_index}})
        .set("manifests", std::move(entries))
        .set_if_any("annotations", std::move(annotations))
        .compact();
}

Json referrer_entry(const Manifest& referrer) {
    const auto json = JsonView::parse(referrer.raw, "the manifest", Kind::integrity);
    auto type = json["artifactType"].text();
    if (type.empty() && referrer.config) type = referrer.config->media_type;
    return to_json(referrer.self)
        .set_if_any("artifactType", type)
        .set_if_any("annotations", Json::verbatim(json["annotations"].dump()));
}

std::string companion_tag(const Digest& subject) {
    return "sha256-" + subject.hex();
}

}  // namespace bundle
