#include "lock/locker.hpp"

#include "base/log.hpp"
#include "lock/pin_chart.hpp"
#include "lock/pin_file.hpp"
#include "lock/pin_image.hpp"

namespace bundle {
namespace {

/// Runs `work`, adding the catalog's advice to an error that says the source will not give the item.
void with_hint(const std::string& hint, const std::function<void()>& work) {
    try {
        work();
    } catch (Error& error) {
        if (!hint.empty() &&
            (error.kind == Kind::not_found || error.kind == Kind::auth || error.kind == Kind::network)) {
            error.hint = error.kind == Kind::not_found ? hint : cat(error.hint, ". Note that ", hint);
        }
        throw;
    }
}

void pin_images_and_sizes(Lock& lock, LockContext& context, Problems& problems) {
    // Entries with one source stand side by side, and are pinned once.
    std::vector<std::vector<Image*>> images;
    for (auto& image : lock.plan.images) {
        if (image.pin) continue;
        if (images.empty() || images.back().front()->source != image.source) images.emplace_back();
        images.back().push_back(&image);
    }
    std::vector<FileItem*> files;
    for (auto& file : lock.plan.files) {
        if (!file.size) files.push_back(&file);
    }
    context.sources.expect(lock.plan.images);
    Progress progress("looking up", images.size() + files.size(), Progress::Unit::items);
    std::mutex mutex;
    parallel_for(progress.total, context.sources.http().width(), [&](std::size_t index) {
        if (index < files.size()) {
            problems.attempt(files[index]->label(), [&] { probe_file(*files[index], context); });
        } else {
            const auto& same = images[index - files.size()];
            problems.attempt(same.front()->source.str(), [&] {
                ManifestStore found;
                with_hint(same.front()->hint,
                          [&] { same.front()->pin = pin_image(*same.front(), context, found); });
                for (auto* other : same) other->pin = same.front()->pin;
                const std::lock_guard guard(mutex);
                lock.manifests.merge(std::move(found));
            });
        }
        ++progress.done;
    });
}

void pin_by_download(Lock& lock, LockContext& context, Problems& problems) {
    std::vector<FileItem*> files;
    std::uint64_t known_bytes = 0;
    for (auto& file : lock.plan.files) {
        if (file.sha256 && file.size) continue;
        files.push_back(&file);
        known_bytes += file.size.value_or(0);
    }
    if (files.empty()) return;
    context.stash.require_room_for(known_bytes);
    Progress progress("pinning", known_bytes);
    parallel_for(files.size(), context.sources.http().width(), [&](std::size_t index) {
        problems.attempt(files[index]->label(), [&] { download_file(*files[index], context, progress); });
    });
}

}  // namespace

void pin_charts(Lock& lock, LockContext& context, Problems& problems, bool local_only) {
    auto& plan = lock.plan;
    std::vector<Chart> kept;
    for (auto& chart : plan.charts) {
        const bool skip = chart.pin || (local_only && contains(chart.request.location, "://"));
        const auto pin = [&] { with_hint(chart.hint, [&] { pin_chart(chart, context, lock); }); };
        if (skip || problems.attempt("chart " + chart.label(), pin)) kept.push_back(std::move(chart));
    }
    plan.charts = std::move(kept);
    plan.tidy();
}

void pin_all(Lock& lock, LockContext& context, Problems& problems) {
    auto& plan = lock.plan;
    pin_charts(lock, context, problems);
    if (context.signatures && !plan.summary.signatures &&
        std::ranges::any_of(plan.images, [](const Image& image) { return image.pin.has_value(); })) {
        throw Error(Kind::input, "--signatures cannot be added to images that are locked already",
                    "make the lock with `bundle lock --signatures`");
    }
    plan.summary.signatures = plan.summary.signatures || context.signatures;
    for (const auto& pattern : idle_exclusions(plan.summary)) warn(cat("--exclude ", pattern, " matches nothing"));
    pin_images_and_sizes(lock, context, problems);
    if (problems.empty()) pin_by_download(lock, context, problems);
    std::erase_if(plan.images, [](const Image& image) { return !image.pin; });
    std::erase_if(plan.files, [](const FileItem& file) { return !file.sha256 || !file.size; });
    lock.prune();
}

}  // namespace bundle
