#include "seed/sync.hpp"

#include <charconv>

#include "base/log.hpp"
#include "lock/locker.hpp"
#include "lock/origins.hpp"
#include "lock/pin_image.hpp"

namespace bundle {
namespace {

/// The target's manifest; nothing if it cannot be had, which the push will explain if it matters.
std::optional<Manifest> held_by(Registry& registry, const std::string& repository, const std::string& version) {
    try {
        return registry.get_manifest(repository, version);
    } catch (const Error& error) {
        if (error.kind == Kind::interrupted) throw;
        return std::nullopt;
    }
}

/// Fills in the destination if the target holds what a fresh copy would give.
bool is_current(const Image& image, Sources& sources, Registry& registry, bool signatures,
                Destination& destination) {
    const auto held = held_by(registry, destination.repository, destination.tag);
    if (!held) return false;
    auto source_digest = image.source.digest;
    if (!source_digest) {
        const auto place = sources.place_of(image);
        source_digest = place.registry.head_manifest(place.repository, image.source.tag).digest;
    }
    const bool whole = held->self.digest == source_digest;
    const bool must_be_whole = image.source.digest || image.arches.empty();
    if (!source_digest || (!whole && (must_be_whole || held->source_digest != source_digest))) return false;
    // A signature can be added to an unchanged image.
    const auto is_signed = [&](const Digest& digest) { return has_attachments(sources.place_of(image), digest); };
    if (signatures && (is_signed(*source_digest) ||
                       std::ranges::any_of(held->entries, is_signed,
                                           [](const IndexEntry& entry) { return entry.manifest.digest; })))
        return false;
    const auto platforms = platforms_of(registry, destination.repository, *held);
    const bool nothing_extra = must_be_whole || std::ranges::all_of(platforms, [&](const Platform& platform) {
                                   return any_accepts(image.arches, platform);
                               });
    destination.root = held->self.digest;
    destination.state = Destination::State::unchanged;
    return nothing_extra && (platforms.empty() || lacking(image.arches, platforms).empty());
}

/// Takes the images that need no work out of the plan.
std::vector<Destination> drop_current(Plan& plan, Sources& sources, Registry& registry, const Target& target,
                                      bool signatures, Problems& problems) {
    std::vector<Destination> names;
    std::map<std::string, int> claims;
    std::set<std::string> repositories;
    for (const auto& image : plan.images) {
        names.push_back({.label = image.source.str(),
                         .repository = target.repository_of(Holder::of(image)),
                         .tag = tag_of(image.source)});
        ++claims[names.back().name()];
        repositories.insert(names.back().repository);
    }
    registry.session().expect(repositories, true);
    sources.expect(plan.images);
    Progress progress("comparing", names.size(), Progress::Unit::items);
    parallel_for(names.size(), sources.http().width(), [&](std::size_t index) {
        auto& name = names[index];
        // Two sources for one name go the long way, which tells a collision from a repeat.
        const bool simple = claims.at(name.name()) == 1 && !plan.images[index].pin;
        const bool answered = problems.attempt(name.label, [&] {
            if (!simple || !is_current(plan.images[index], sources, registry, signatures, name))
                name.state = Destination::State::fresh;
        });
        if (!answered) name.state = Destination::State::failed;
        ++progress.done;
    });
    std::vector<Image> remaining;
    for (std::size_t index = 0; index < names.size(); ++index) {
        if (names[index].pending()) remaining.push_back(std::move(plan.images[index]));
    }
    plan.images = std::move(remaining);
    std::erase_if(names, [](const Destination& name) { return name.pending(); });
    return names;
}

}  // namespace

Shard Shard::parse(std::string_view text) {
    const auto [first, second] = cut(text, "/");
    const auto index = parse_number(first), count = parse_number(second);
    if (!index || !count || *index >= *count)
        throw Error(Kind::input, cat(quote(text), " is not a shard"),
                    "write I/N with I from 0 to N-1, as an Indexed Job counts");
    return {*index, *count};
}

bool Shard::covers(const std::string& repository) const {
    const auto hex = Digest::of(repository).hex();
    std::uint64_t value = 0;
    std::from_chars(hex.data(), hex.data() + 15, value, 16);
    return value % count == index;
}

PushReport sync(Lock lock, Sources& sources, Registry& registry, const Target& target, PushOptions options,
                const Shard& shard, bool signatures, Problems& problems) {
    auto& plan = lock.plan;
    registry.session().check_login();
    plan.files.clear();
    Stash stash;
    LockContext context{.sources = sources, .stash = stash, .signatures = signatures};
    pin_charts(lock, context, problems);
    const auto elsewhere = [&](const auto& item) { return !shard.covers(target.repository_of(Holder::of(item))); };
    std::erase_if(plan.images, elsewhere);
    std::erase_if(plan.charts, elsewhere);

    auto settled = drop_current(plan, sources, registry, target, signatures, problems);
    if (signatures) {
        // A signed image is locked anew each time, but its manifests are read from the target if they can be.
        context.known.manifest = [&](const Image& image, const Digest& digest) -> std::optional<std::string> {
            const auto held = held_by(registry, target.repository_of(Holder::of(image)), digest.str());
            return held ? std::optional(held->raw) : std::nullopt;
        };
    }
    pin_all(lock, context, problems);

    Origins origins(lock, sources);
    SourceChain chain({&stash, &origins, &origins});
    options.keep_going = true;
    auto report = push(lock, chain, registry, target, options, problems);
    std::ranges::move(settled, std::back_inserter(report.destinations));
    std::ranges::sort(report.destinations, {}, &Destination::name);
    return report;
}

}  // namespace bundle
