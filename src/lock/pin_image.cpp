#include "lock/pin_image.hpp"

#include "base/log.hpp"

namespace bundle {
namespace {

constexpr const char* cosign_suffixes[] = {".sig", ".att", ".sbom"};

bool is_index_type(const std::string& type) {
    return type == media::oci_index || type == media::docker_list;
}

class RepositoryStore : public BlobStore {
public:
    explicit RepositoryStore(const Sources::Place& place) : place_(place) {}
    void read(const Descriptor& blob, ByteRange part, const ByteSink& out) override {
        place_.registry.read_blob(place_.repository, blob, part, out);
    }
    bool holds(const Digest& /*digest*/) const override { return true; }
    std::string name() const override { return place_.registry.host(); }

private:
    const Sources::Place& place_;
};

class Pinner {
public:
    Pinner(const Image& image, const Reference& from, Sources::Place place, LockContext& context,
           ManifestStore& manifests)
        : image_(image), from_(from), context_(context), manifests_(manifests), place_(std::move(place)) {}

    /// Null if the source does not have it.
    const Manifest* root() {
        if (from_.digest) return by_digest(*from_.digest);
        // Asking for the digest first is a round trip more, but may save a rationed download.
        return context_.known.manifest ? by_tag(from_.tag) : fetch(from_.tag);
    }

    Error absent() const {
        return {
            Kind::not_found,
            cat(place_.registry.host(), " has no ", place_.repository, from_.digest ? "@" : ":", from_.version()),
            "check the name and tag, name another source with --mirror, or leave it out with --exclude"};
    }

    Image::Pin pin(const Manifest& root) {
        Image::Pin pin{.root = root.self, .source_digest = root.self.digest};
        const auto offered = leaves(root, 0);
        auto chosen = offered;
        if (!image_.arches.empty())
            std::erase_if(chosen,
                          [&](const IndexEntry& entry) { return !any_accepts(image_.arches, platform_of(entry)); });
        // An artifact that has no platform at all serves every architecture.
        if (!offered.empty() || (root.is_index() && root.entries.empty())) require_arches(offered);
        for (const auto& entry : chosen) check(entry);

        if (context_.signatures) attach(root.self.digest, pin.attachments);
        const bool must_stay_whole = image_.source.digest || !pin.attachments.empty();
        if (chosen.size() < offered.size() && !must_stay_whole) {
            pin.root = manifests_.add(index_of(chosen, root.self.digest)).self;
            pin.source_index = root.raw;
            pin.platforms = platforms_of(chosen);
        } else {
            fetch_below(root, 0);
            pin.platforms = platforms_of(offered);
            if (chosen.size() < offered.size()) explain_extra(root, chosen, pin.platforms);
        }
        for (const auto* manifest : manifests_.tree(pin.root.digest)) {
            if (context_.signatures && manifest->self != pin.root) attach(manifest->self.digest, pin.attachments);
        }
        for (const auto& entry : offered) check_foreign(entry);
        return pin;
    }

private:
    static Platform platform_of(const IndexEntry& entry) { return entry.platform.value_or(Platform{}); }

    static Platforms platforms_of(const std::vector<IndexEntry>& entries) {
        Platforms all;
        for (const auto& entry : entries) add_once(all, platform_of(entry));
        std::ranges::sort(all);
        return all;
    }

    const Manifest* fetch(const std::string& version) {
        if (manifests_.all().size() >= limits::manifests_per_image)
            throw Error(Kind::integrity,
                        cat("it has over the limit of ", limits::manifests_per_image, " manifests"),
                        "check where it came from");
        auto manifest = place_.registry.get_manifest(place_.repository, version);
        if (!manifest) return nullptr;
        if (context_.known.on_fetched) context_.known.on_fetched(*manifest);
        return &manifests_.add(std::move(*manifest));
    }

    const Manifest* by_digest(const Digest& digest) {
        if (const auto* manifest = manifests_.find(digest)) return manifest;
        auto raw = context_.known.manifest ? context_.known.manifest(image_, digest) : std::nullopt;
        if (raw && Digest::of(*raw) == digest) return &manifests_.add(Manifest::parse(std::move(*raw)));
        return fetch(digest.str());
    }

    /// For a tag that is likely to be absent or to hold a known manifest, which a HEAD finds out for free.
    const Manifest* by_tag(const std::string& tag) {
        const auto state = place_.registry.head_manifest(place_.repository, tag);
        if (!state.exists) return nullptr;
        return state.digest ? by_digest(*state.digest) : fetch(tag);
    }

    const Manifest& child(const Descriptor& wanted) {
        const auto* manifest = by_digest(wanted.digest);
        if (manifest == nullptr) {
            throw Error(
                Kind::not_found,
                cat("its index lists ", wanted.digest, ", which ", place_.registry.host(), " does not have"),
                "the copy there is incomplete; name another source with --mirror");
        }
        if (manifest->self.size != wanted.size)
            throw Error(Kind::integrity, cat("its index gives a wrong size for ", wanted.digest),
                        "name another source with --mirror");
        return *manifest;
    }

    static void check_depth(int depth) {
        if (depth >= limits::index_depth)
            throw Error(Kind::integrity, cat("its indexes are nested over the limit of ", limits::index_depth),
                        "check where it came from");
    }

    void fetch_below(const Manifest& manifest, int depth) {
        if (!walked_.insert(manifest.self.digest).second) return;
        check_depth(depth);
        for (const auto& entry : manifest.entries) fetch_below(child(entry.manifest), depth + 1);
    }

    /// What the config says; nothing for an artifact.
    std::optional<Platform> configured_platform(const Manifest& manifest) {
        if (!manifest.config || !manifest.is_image()) return std::nullopt;
        RepositoryStore remote(place_);
        auto stores = context_.known.stores;
        stores.insert(stores.end(), {&context_.stash, &remote, &remote});
        SourceChain chain(stores);
        auto bytes = read_blob(chain, *manifest.config, limits::image_config);
        auto platform = ImageConfig::parse(bytes).platform;
        context_.stash.keep(manifest.config->digest, std::move(bytes));
        return platform.arch.empty() || platform.arch == "unknown" ? std::nullopt : std::optional(platform);
    }

    /// The images below a manifest, each with its platform.
    std::vector<IndexEntry> leaves(const Manifest& manifest, int depth) {
        check_depth(depth);
        std::vector<IndexEntry> found;
        if (const auto platform = configured_platform(manifest)) found.push_back({manifest.self, platform});
        for (const auto& entry : manifest.entries) {
            if (++entries_seen_ > limits::manifests_per_image)
                throw Error(Kind::integrity,
                            cat("its index has over the limit of ", limits::manifests_per_image, " entries"),
                            "check where it came from");
            if (entry.attestation) continue;
            if (entry.platform && !is_index_type(entry.manifest.media_type)) {
                found.push_back(entry);
            } else {
                std::ranges::move(leaves(child(entry.manifest), depth + 1), std::back_inserter(found));
            }
        }
        return found;
    }

    void require_arches(const std::vector<IndexEntry>& offered) const {
        const auto found = platforms_of(offered);
        const auto missing = lacking(image_.arches, found);
        if (missing.empty()) return;
        throw Error(Kind::not_found,
                    cat("wanted ", join(missing), ", but ", place_.registry.host(), " has it only for ",
                        found.empty() ? "no architecture" : join(found)),
                    cat("name another source with --mirror, or exempt it with --exclude '",
                        image_.source.repository, '@', missing.front(), '\''));
    }

    void check(const IndexEntry& entry) {
        const auto& manifest = child(entry.manifest);
        fetch_below(manifest, 1);
        const auto label = platform_of(entry);
        const auto actual = configured_platform(manifest);
        if (!actual || (actual->arch == label.arch && actual->os == label.os)) return;
        if (!image_.arches.empty()) throw mislabelled(label, *actual, image_.source);
        warn(cat(image_.source, ": ", mislabelled(label, *actual, image_.source).what()));
    }

    void check_foreign(const IndexEntry& entry) const {
        const auto* manifest = manifests_.find(entry.manifest.digest);
        if (manifest == nullptr || std::ranges::none_of(manifest->layers, is_foreign_layer)) return;
        const auto problem =
            cat("its ", platform_of(entry),
                " image has foreign layers, which live outside the registry and cannot be pulled offline");
        if (platform_of(entry).os == "linux")
            throw Error(Kind::not_found, problem, "use a copy of the image that holds all its layers");
        warn(cat(image_.source, ": ", problem));
    }

    void explain_extra(const Manifest& root, const std::vector<IndexEntry>& chosen, const Platforms& all) const {
        std::map<Digest, std::uint64_t> extra;
        for (const auto& blob : manifests_.blobs(root.self.digest)) extra[blob.digest] = blob.size;
        for (const auto& entry : chosen) {
            for (const auto& blob : manifests_.blobs(entry.manifest.digest)) extra.erase(blob.digest);
        }
        std::uint64_t bytes = 0;
        for (const auto& [digest, size] : extra) bytes += size;
        note(cat(image_.source, " keeps all its platforms (", join(all), "), ", human_size(bytes),
                 " more, so that its ", image_.source.digest ? "digest still pulls" : "signature still holds"));
    }

    std::vector<Descriptor> referrers_of(const Digest& subject) {
        if (auto listed = place_.registry.referrers(place_.repository, subject)) return *listed;
        std::vector<Descriptor> found;
        if (const auto* index = by_tag(companion_tag(subject))) {
            for (const auto& entry : index->entries) found.push_back(entry.manifest);
        }
        return found;
    }

    /// Adds cosign's tags and the referrers of a manifest, and those of the referrers in turn.
    void attach(const Digest& subject, std::vector<Attachment>& attachments) {
        if (!searched_.insert(subject).second) return;
        for (const auto* suffix : cosign_suffixes) {
            const auto tag = companion_tag(subject) + suffix;
            if (const auto* manifest = by_tag(tag)) {
                fetch_below(*manifest, 0);
                attachments.push_back({tag, manifest->self});
            }
        }
        auto referrers = referrers_of(subject);
        std::ranges::sort(referrers, {}, &Descriptor::digest);
        for (const auto& listed : referrers) {
            // Harbor 2.9 lists wrong sizes, and cosign's tagged signatures among the referrers.
            const auto* manifest = by_digest(listed.digest);
            if (manifest == nullptr)
                throw Error(Kind::not_found, cat("its referrer ", listed.digest, " is listed but missing"),
                            "build without --signatures, or repair the source");
            if (manifest->subject != subject) continue;
            fetch_below(*manifest, 0);
            attachments.push_back({"", manifest->self});
            attach(manifest->self.digest, attachments);
        }
    }

    const Image& image_;
    const Reference& from_;
    LockContext& context_;
    ManifestStore& manifests_;
    Sources::Place place_;

    std::set<Digest> walked_, searched_;
    std::uint64_t entries_seen_ = 0;
};

}  // namespace

Manifest index_of(const std::vector<IndexEntry>& entries, const std::optional<Digest>& source) {
    const auto listed = Json::array(entries, [](const IndexEntry& entry) {
        return to_json(entry.manifest).set("platform", to_json(entry.platform.value_or(Platform{})));
    });
    return Manifest::parse(
        make_index(listed, source ? Json::object({{source_digest_annotation, source->str()}}) : Json()));
}

bool has_attachments(const Sources::Place& place, const Digest& subject) {
    const auto tagged = [&](const char* suffix) {
        return place.registry.head_manifest(place.repository, companion_tag(subject) + suffix).exists;
    };
    if (std::ranges::any_of(cosign_suffixes, tagged)) return true;
    const auto listed = place.registry.referrers(place.repository, subject);
    return listed ? !listed->empty() : tagged("");
}

Error mislabelled(const Platform& label, const Platform& config, const Reference& source) {
    return {Kind::not_found, cat("it is labelled ", label, ", but its config says ", config),
            cat("take it from another source, or exempt it with --exclude '", source.repository, '@', label, '\'')};
}

Image::Pin pin_image(const Image& image, LockContext& context, ManifestStore& manifests) {
    Pinner pinner(image, image.source, context.sources.place_of(image), context, manifests);
    if (const auto* root = pinner.root()) return pinner.pin(*root);
    if (!image.fallback) throw pinner.absent();
    Pinner second(image, *image.fallback, context.sources.place_of_fallback(*image.fallback), context, manifests);
    const Manifest* root = nullptr;
    try {
        root = second.root();
    } catch (const Error& error) {
        if (error.kind == Kind::interrupted) throw;
        note(cat("the fallback ", *image.fallback, " failed too: ", error.what()));
    }
    if (root == nullptr) throw pinner.absent();
    warn(cat(image.source, " is not at its source; ", *image.fallback, " is taken under that name"));
    auto pin = second.pin(*root);
    pin.from_fallback = true;
    return pin;
}

}  // namespace bundle
