#include "seed/survey.hpp"

#include "base/log.hpp"
#include "registry/harbor.hpp"

namespace bundle {
namespace {

struct Held {
    bool exists = false;
    std::optional<Digest> digest;        // nothing: the registry will not say
    std::optional<Platforms> platforms;  // where they came with the digest
};

/// A layer with its annotations, which hold the signature itself.
std::set<std::string> signatures_in(const Manifest& manifest) {
    std::set<std::string> layers;
    for (const auto& layer : JsonView::parse(manifest.raw, "the manifest", Kind::integrity)["layers"].items())
        layers.insert(layer.dump());
    return layers;
}

Held look_up(Registry& registry, const Destination& destination) {
    const auto state = registry.head_manifest(destination.repository, destination.version());
    if (!state.exists || state.digest) return {state.exists, state.digest};
    if (destination.tag.empty()) return {true, destination.root};
    if (!state.blocked) {
        const auto manifest = registry.get_manifest(destination.repository, destination.tag);
        return manifest ? Held{true, manifest->self.digest} : Held{};
    }
    const auto artifact = Harbor(registry.session()).artifact(destination.repository, destination.tag);
    return artifact ? Held{true, artifact->digest, artifact->platforms} : Held{true};
}

}  // namespace

void survey_tag(Registry& registry, Destination& destination, const Manifest& ours, const TagPolicy& policy) {
    auto held = look_up(registry, destination);
    destination.state = Destination::State::fresh;
    destination.previous.reset();
    if (!held.exists) return;
    destination.state = held.digest == destination.root ? Destination::State::unchanged : Destination::State::moves;
    if (!destination.pending()) return;
    destination.previous = held.digest;
    if (!held.digest) {
        if (policy.force && !policy.no_clobber) return;
        throw Error(Kind::refused,
                    "the tag exists, but a project policy hides what it holds, so it is not overwritten",
                    "give the account the permission artifact:read, or use --force");
    }
    const auto move = cat("the tag holds ", *held.digest, " and would move to ", destination.root);
    if (destination.role == Destination::Role::attachment && !held.platforms) {
        // One tag holds all the signatures of an image, the site's own among them.
        const auto theirs =
            signatures_in(registry.get_manifest(destination.repository, held.digest->str()).value_or(ours));
        if (std::ranges::includes(theirs, signatures_in(ours))) {
            destination.state = Destination::State::unchanged;
            destination.previous.reset();
            return;
        }
        if (!policy.force && !std::ranges::includes(signatures_in(ours), theirs))
            throw Error(Kind::refused, cat(move, ", losing signatures that only the target has"),
                        "overwrite them with --force, then sign again at the site");
    }
    if (policy.no_clobber) throw Error(Kind::refused, move, "drop --no-clobber to move it, or leave the image out");
    if (policy.force || destination.role == Destination::Role::attachment) return;
    if (!held.platforms) {
        const auto manifest = registry.get_manifest(destination.repository, held.digest->str());
        held.platforms = manifest ? platforms_of(registry, destination.repository, *manifest) : Platforms{};
    }
    if (const auto lost = lacking(*held.platforms, destination.platforms); !lost.empty()) {
        throw Error(Kind::refused, cat("moving the tag would mean losing ", join(lost)),
                    "build with those architectures too, or drop them with --force");
    }
}

void read_back(Registry& registry, const Destination& destination) {
    const auto held = look_up(registry, destination);
    if (held.exists && !held.digest) {
        warn(cat(destination.name(), " is stored, but a project policy blocks pulling it, and so reading it back"));
    } else if (held.digest != destination.root) {
        throw Error(Kind::refused,
                    cat(registry.host(), " accepted ", destination.root, " but now shows ",
                        held.digest ? held.digest->str() : "nothing"),
                    "check for another writer, or a cache before the registry, then run the same command again");
    }
}

}  // namespace bundle
