#include "seed/destinations.hpp"

#include "lock/chart_archive.hpp"

namespace bundle {
namespace {

Error collision(const Destination& a, const Destination& b, const Target& target) {
    std::string hint = "leave one out with --exclude, or push them from two bundles under different paths";
    if (!target.space.empty() && a.pulled_as != b.pulled_as) {
        const auto kept = [&](const Destination& one) {
            return cat(join_path({target.path, target.space, one.pulled_as}), ':', one.tag);
        };
        hint = cat("keep their paths with --registry ", target.prefix(), '/', target.space,
                   " and no --namespace, which gives ", kept(a), " and ", kept(b));
    }
    return Error(Kind::refused, cat(a.label, " and ", b.label, " differ, but would both be pushed under this name"),
                 hint)
        .about(join_path({target.host, a.name()}));
}

std::vector<Destination> all_of(const Lock& lock, const Target& target) {
    std::vector<Destination> all;
    for (const auto& image : lock.plan.images) {
        const auto& pin = image.pinned();
        const auto repository = target.repository_of(Holder::of(image));
        all.push_back({Destination::Role::image, image.source.str(), image.pulled_as, repository,
                       tag_of(image.source), pin.root.digest, pin.source_digest, pin.platforms});
        for (const auto& attachment : pin.attachments) {
            const auto& digest = attachment.manifest.digest;
            all.push_back({Destination::Role::attachment, cat("a signature or referrer of ", image.source),
                           image.pulled_as, repository, attachment.tag, digest, digest});
        }
    }
    for (const auto& chart : lock.plan.charts) {
        const auto holder = Holder::of(chart);
        const auto& digest = chart.pinned().manifest.digest;
        all.push_back({Destination::Role::chart, holder.label, holder.pulled_as, target.repository_of(holder),
                       chart_tag(chart.pinned().version), digest, digest});
    }
    return all;
}

}  // namespace

std::vector<Destination> destinations_of(const Lock& lock, const Target& target, Problems& problems) {
    std::map<std::string, Destination> by_name;
    for (auto& next : all_of(lock, target)) {
        if (!is_repository(next.repository)) {
            problems.add(Error(Kind::refused, cat(quote(next.repository), " is too long or not a repository name"),
                               "choose another path or namespace")
                             .about(next.label));
            continue;
        }
        const auto [entry, fresh] = by_name.try_emplace(next.name(), next);
        auto& first = entry->second;
        if (fresh || first.root == next.root || first.state == Destination::State::failed) continue;
        // One image, whole for a digest's sake and cut down for a tag's: the whole serves both.
        if (next.root == first.source_digest) {
            first = std::move(next);
        } else if (first.root != next.source_digest) {
            problems.add(collision(first, next, target));
            first.state = Destination::State::failed;
        }
    }
    std::vector<Destination> destinations;
    for (auto& [name, destination] : by_name) {
        if (destination.pending()) destinations.push_back(std::move(destination));
    }
    return destinations;
}

}  // namespace bundle
