#include "seed/sync.hpp"

#include "base/process.hpp"
#include "cli/access.hpp"
#include "cli/job.hpp"
#include "cli/metrics.hpp"
#include "cli/opened.hpp"
#include "cli/options.hpp"
#include "cli/push_report.hpp"

namespace bundle {
namespace {

/// The output of a sync is these names in this registry.
std::string output_key(const Plan& plan, const Target& target, const std::string& shard) {
    auto names = cat(target.host, ' ', shard);
    for (const auto& image : plan.images) names += target.name_of(image);
    for (const auto& chart : plan.charts) names += chart.label();
    return "bundle-sync-" + Digest::of(names).hex();
}

void run_sync(const Args& args, Console& console) {
    const auto start = std::chrono::steady_clock::now();
    spare_unless(args.metrics, "bundle_sync_", "a file of these metrics");
    SyncOutcome outcome{.target = args.registry, .shard = args.shard};
    std::optional<HostLock> exclusive;
    bool overlapping = false;
    try {
        const auto shard = Shard::parse(args.shard);
        Job job(args);
        if (!job.sweeps.empty())
            throw Error(Kind::input, "sync reads registries, not archives",
                        "use `bundle build -f ARCHIVE`, then `bundle push`");
        const auto target = required_target(args, job.cluster());
        outcome.target = join_path({target.prefix(), target.space});
        auto lock = job.plan();
        overlapping = true;
        exclusive.emplace(output_key(lock.plan, target, args.shard), "these images to " + outcome.target);
        overlapping = false;
        if (!lock.plan.files.empty())
            note(cat(count_of(lock.plan.files.size(), "file"),
                     " cannot go into a registry, and are left to `bundle build --only files`"));

        Http http(args.http);
        Sources sources(http, job.mirrors(), job.source_auths());
        const auto registry = open_target(http, target, args, job.cluster());
        Problems problems;
        outcome.report = sync(std::move(lock), sources, *registry, target, push_options_from(args), shard,
                              args.signatures, problems);
        print_report(outcome.report, target, args, console);
        problems.raise();
    } catch (const Error& error) {
        if (overlapping) throw;  // the metrics are the other run's to write
        outcome.errors = {error};
    } catch (const ErrorList& list) {
        outcome.errors = list.errors;
    }
    outcome.duration = std::chrono::steady_clock::now() - start;
    try {
        if (!args.metrics.empty() && !args.dry_run) write_metrics(args.metrics, outcome);
    } catch (const Error& error) {
        outcome.errors.push_back(error);
    }
    if (!outcome.errors.empty()) throw ErrorList(outcome.errors);
}

}  // namespace

Command sync_command() {
    return {
        "sync",
        "",
        "Copy a selection from registry to registry, with no tarball",
        {"bundle sync -f images.txt --registry harbor.local --quiet --metrics sync.prom"},
        {{"Options",
          {option("--metrics", "FILE", "Write Prometheus textfile metrics, on failure too", &Args::metrics),
           option("--shard", "I/N", "Do part I (from 0) of N disjoint parts", &Args::shard), signatures_option()}},
         selection_options(),
         source_options(),
         target_options(false),
         push_options(),
         login_options(),
         network_options()},
        run_sync};
}

}  // namespace bundle
