#include "base/log.hpp"
#include "base/version.hpp"
#include "seed/site.hpp"

namespace bundle {
namespace {

std::string excluded_by(const Lock& lock, const std::string& label) {
    const auto& left_out = lock.plan.summary.left_out;
    const auto found =
        std::ranges::find_if(left_out, [&](const std::string& entry) { return entry.starts_with(label + ' '); });
    return found == left_out.end() ? "" : cat("; left out: ", *found);
}

void check_image(const Site& site, const Lock& lock, const Image& wanted) {
    // By the names in the registry, as a bundle may have taken an image from any mirror.
    const auto name = site.pushed.repository_of(Holder::of(wanted));
    const auto tag = tag_of(wanted.source);
    const auto rebuild = cat("build again with -f ", site.cluster.file);
    const Image* found = nullptr;
    Strings near;
    for (const auto& image : lock.plan.images) {
        const auto repository = site.pushed.repository_of(Holder::of(image));
        if (repository == name && tag_of(image.source) == tag) found = &image;
        if (after_last(repository, '/') == after_last(name, '/'))
            add_once(near, cat(repository, ':', tag_of(image.source)));
    }
    if (found == nullptr) {
        const auto message =
            cat("the bundle has nothing that is pushed as ", name, ':', tag, " (", join(wanted.reasons), ')',
                near.empty() ? "" : "; it has " + join(near), excluded_by(lock, wanted.source.str()));
        if (wanted.optional) {
            warn(cat(message, "; the install only warns without it"));
        } else {
            site.gap(wanted.source.str(), message, rebuild);
        }
    } else if (const auto missing = lacking(wanted.arches, found->pinned().platforms); !missing.empty()) {
        site.gap(wanted.source.str(),
                 cat("the bundle lacks it for ", join(missing), ", needed by ", site.hosts_with(missing),
                     excluded_by(lock, wanted.source.str())),
                 rebuild);
    }
}

void check_file(const Site& site, const Lock& lock, const FileItem& wanted) {
    const auto found = std::ranges::find(lock.plan.files, wanted.path, &FileItem::path);
    const auto rebuild = cat("build again with -f ", site.cluster.file);
    if (found == lock.plan.files.end()) {
        site.gap(wanted.label(),
                 cat("the bundle lacks ", wanted.path, ", which KubeKey wants for ",
                     site.hosts_with({{.arch = wanted.arch}}), excluded_by(lock, wanted.label())),
                 rebuild);
    } else if (wanted.sha256 && wanted.sha256 != found->sha256) {
        site.gap(wanted.label(),
                 cat("the bundle's ", wanted.path,
                     " does not have the checksum that KubeKey expects, so KubeKey would delete it and go online"),
                 rebuild);
    }
}

void check_chart(Site& site, const Lock& lock, const ChartRequest& wanted) {
    const auto name = wanted.name.empty() ? after_last(wanted.location, '/') : wanted.name;
    const bool carried = std::ranges::any_of(lock.plan.charts, [&](const Chart& chart) {
        const auto& pin = chart.pinned();
        return chart.file_name() == name ||
               (pin.name == name && (wanted.version.empty() || in_range(pin.version, wanted.version)));
    });
    if (!carried)
        site.gap(trim(cat("chart ", name, ' ', wanted.version)), cat("the bundle lacks it (", wanted.reason, ')'),
                 cat("build again with -f ", site.cluster.file));
}

}  // namespace

void check_bundle(Site& site, const Lock& lock) {
    const auto& summary = lock.plan.summary;
    if (!summary.only.empty()) warn(cat("the bundle was built with --only ", join(summary.only, ",")));
    for (const auto& entry : summary.left_out) warn("the bundle leaves out " + entry);
    for (const auto& image : site.needed.images) check_image(site, lock, image);
    for (const auto& file : site.needed.files) check_file(site, lock, file);
    for (const auto& chart : site.needed.charts) {
        if (contains(chart.request.location, "://")) check_chart(site, lock, chart.request);
    }
    if (!lock.omitted.empty())
        site.not_checked.push_back(
            cat("that the site has the ", count_of(lock.omitted.size(), "blob"), " that this delta leaves out"));
    site.not_checked.emplace_back("the bytes of the bundle's blobs: `bundle verify` does that");
}

}  // namespace bundle
