#include "base/version.hpp"
#include "catalog/versions.hpp"
#include "cli/access.hpp"
#include "cli/job.hpp"
#include "cli/opened.hpp"
#include "cli/options.hpp"
#include "seed/check_registry.hpp"

namespace bundle {
namespace {

/// A Cluster does not name the KubeKey release, nor always KubeSphere; the bundle that was built for it does.
void learn_from(const Summary& summary, Job& job) {
    auto& selection = job.selection;
    const auto& cluster = selection.clusters.front();
    if (selection.kubekey.empty() && has(releases_for(job.catalog, cluster.kubernetes), summary.kubekey))
        selection.kubekey = summary.kubekey;
    if (selection.kubesphere.empty() && !cluster.kubesphere) selection.kubesphere = summary.kubesphere;
}

/// Only fetching a chart tells its images; a bundle has done that.
void add_chart_images(Plan& needed, const Lock* lock, Strings& not_checked) {
    for (const auto& chart : needed.charts) {
        if (lock == nullptr && chart.find_images && !chart.pin)
            not_checked.push_back(cat("the images of chart ", chart.label(), ": name the bundle to check them"));
    }
    if (lock == nullptr) return;
    for (auto image : lock->plan.images) {
        image.pin.reset();
        image.arches = needed.arches();
        if (image.consumer == "chart") needed.images.push_back(std::move(image));
    }
    needed.tidy();
}

void run_check(const Args& args, Console& console) {
    Job job(args);
    job.selection.names_features_left_out = false;
    if (job.selection.clusters.size() != 1)
        throw Error(Kind::input, "check needs one KubeKey Cluster", "give it with -f cluster.yaml");
    auto& cluster = job.selection.clusters.front();
    if (!cluster.kubesphere) cluster.kubesphere = job.selection.kubesphere_config;
    const auto opened = args.operands.empty() ? nullptr : std::make_unique<const Opened>(args);
    const auto* lock = opened ? &opened->lock() : nullptr;
    if (lock != nullptr) learn_from(lock->plan.summary, job);
    auto needed = job.plan();
    job.read_local_charts(needed);

    Problems gaps;
    Site site{cluster,
              needed.plan,
              facts_of(job.catalog, needed.plan.summary),
              target_from({}, &cluster),
              target_from(args, &cluster),
              gaps};
    add_chart_images(needed.plan, lock, site.not_checked);
    check_config(site);
    Strings against = {"its config"};
    if (lock != nullptr) {
        check_bundle(site, *lock);
        auto extra = lock->plan.summary.features;
        std::erase_if(extra,
                      [&](const std::string& feature) { return has(needed.plan.summary.features, feature); });
        if (!extra.empty())
            site.not_checked.push_back(
                cat("what the bundle has for ", join(extra), ", which the config does not ask for"));
        against.push_back(opened->bundle.path());
    } else {
        site.not_checked.emplace_back("the binaries and charts: name the bundle to check them");
        if (needed.plan.summary.kubesphere.empty())
            site.not_checked.emplace_back(
                "KubeSphere, which the config does not name: give the bundle or --kubesphere if it will be "
                "installed");
    }
    // With a bundle, the registry is asked only if a flag names it, so that the check can run with no network.
    if (!site.pushed.host.empty() && (lock == nullptr || !args.registry.empty())) {
        Http http(args.http);
        const auto registry = open_target(http, site.pushed, args, &cluster);
        if (gaps.attempt(site.pushed.host, [&] { check_registry(site, *registry, lock); }))
            against.push_back(site.pushed.host);
    } else {
        site.not_checked.emplace_back("the registry: add --registry HOST to check it");
    }
    site.not_checked.emplace_back(
        "the nodes themselves: OS packages, DNS, CA trust, and a runtime that is already installed");

    console.set("checked", Json::array(against));
    console.set("notChecked", Json::array(site.not_checked));
    for (const auto& entry : site.not_checked) console.summary("not checked: " + entry);
    gaps.raise();
    console.summary(cat("No gaps for ", cluster.file, ", which needs ", contents_of(needed.plan),
                        ". Checked: ", join(against)));
}

}  // namespace

Command check_command() {
    return {"check",
            "[FILE]",
            "Tell whether a cluster will install from a bundle and a registry",
            {"bundle check -f cluster.yaml site.tar     # the bundle, offline",
             "bundle check -f cluster.yaml              # the config's registry",
             "bundle check -f cluster.yaml site.tar --registry harbor.local"},
            {{"Options", {volumes_option()}},
             selection_options(),
             target_options(false),
             login_options(),
             network_options()},
            run_check};
}

}  // namespace bundle
