#include "cli/job.hpp"

#include "base/encoding.hpp"
#include "base/log.hpp"
#include "catalog/planner.hpp"
#include "catalog/recipe.hpp"
#include "kubekey/import.hpp"
#include "lock/format.hpp"
#include "lock/locker.hpp"

namespace bundle {
namespace {

void merge(Lock& into, Lock from) {
    auto& summary = into.plan.summary;
    // A lock's own filters are applied already; they hold for what is added to it only if it stands alone.
    for (const auto& pattern : from.plan.summary.exclude) add_once(summary.exclude, pattern);
    if (into.plan.empty()) summary.only = from.plan.summary.only;
    into.plan.merge(std::move(from.plan));
    into.manifests.merge(std::move(from.manifests));
}

void read_input(Job& job, const Path& path, Problems& problems) {
    if (is_bundle(path)) {
        merge(job.locked, Bundle(path, job.args.volumes, Bundle::Check::lock_only).lock());
        job.bundles.push_back(path);
    } else if (is_archive(path)) {
        const auto scan = scan_archive(path);
        merge(job.locked, import_archive(scan, path.filename(), job.catalog, job.selection));
        job.sweeps.push_back(sweep_of(path, scan));
    } else if (const auto text = decode_text(read_file(path == "-" ? "/dev/stdin" : path, limits::lock_file));
               is_lock(text)) {
        merge(job.locked, read_lock(text, path, Kind::input));
    } else if (is_receipt(text)) {
        throw Error(Kind::input, "it is a receipt, which selects nothing", "give it with --since");
    } else if (text.size() > limits::text_file) {
        throw Error(Kind::input, cat("it is over the limit of ", human_size(limits::text_file)),
                    "check that it is the right file");
    } else {
        add_input(job.selection, text, path, problems);
    }
}

bool adds_to_lock(const Selection& selection) {
    return !(selection.kubernetes.empty() && selection.kubesphere.empty() && selection.images.empty() &&
             selection.files.empty() && selection.charts.empty() && selection.clusters.empty() &&
             selection.manifests.empty() && !selection.kubesphere_config);
}

}  // namespace

Job::Job(const Args& arguments)
    : args(arguments), catalog(Catalog::load(arguments.catalogs)), selection(arguments.selection) {
    Problems problems;
    for (const auto& path : args.inputs) problems.attempt(path, [&] { read_input(*this, path, problems); });
    problems.raise();
    if (adds_to_lock(selection) || args.inputs.size() > 1) {
        locked.plan.summary.only.clear();
        locked.plan.summary.exclude.clear();
    }
}

bool Job::selects_something() const {
    return adds_to_lock(selection) || !locked.plan.empty();
}

Lock Job::plan() const {
    return {make_plan(selection, catalog, locked.plan), locked.manifests};
}

void Job::read_local_charts(Lock& lock) const {
    if (lock.plan.charts.empty()) return;
    Http http({});
    Sources sources(http, {}, {});
    Stash stash;
    LockContext context{sources, stash};
    Problems problems;
    pin_charts(lock, context, problems, true);
    problems.raise();
}

const Cluster* Job::cluster() const {
    const auto& clusters = selection.clusters;
    const auto differs = [&](const Cluster& other) {
        return other.registry.private_registry != clusters.front().registry.private_registry ||
               other.registry.namespace_override != clusters.front().registry.namespace_override;
    };
    if (args.registry.empty() && std::ranges::any_of(clusters, differs))
        throw Error(Kind::input, "the Clusters name different registries", "give one of them, or --registry");
    return clusters.empty() ? nullptr : &clusters.front();
}

Mirrors Job::mirrors() const {
    Mirrors mirrors;
    Problems problems;
    for (const auto& rule : args.mirrors) problems.attempt("--mirror", [&] { mirrors.add(rule); });
    if (!args.zone.empty()) problems.attempt("--zone", [&] { mirrors.use_zone(catalog, args.zone); });
    problems.raise();
    for (const auto& file : selection.files) mirrors.keep_private(file.location);
    for (const auto& chart : selection.charts) mirrors.keep_private(chart.location);
    for (const auto& manifest : selection.manifests) {
        for (const auto& iso : manifest.isos) mirrors.keep_private(iso.location);
    }
    for (const auto& one : selection.clusters) {
        for (const auto& addon : one.addons) mirrors.keep_private(addon.chart ? addon.chart->location : "");
    }
    return mirrors;
}

RegistryAuths Job::source_auths() const {
    RegistryAuths auths;
    for (const auto& manifest : selection.manifests) auths.insert(manifest.auths.begin(), manifest.auths.end());
    for (const auto& one : selection.clusters) auths.insert(one.registry.auths.begin(), one.registry.auths.end());
    return auths;
}

std::optional<Cluster> cluster_from(const Args& args) {
    if (args.inputs.empty()) return std::nullopt;
    Selection selection;
    Problems problems;
    for (const auto& path : args.inputs) {
        if (is_bundle(path))
            throw Error(Kind::input, cat(path, " is a bundle, and -f takes a KubeKey Cluster here"),
                        "name the bundle without -f");
        add_input(selection, decode_text(read_file(path, limits::text_file)), path, problems);
    }
    problems.raise();
    if (selection.clusters.size() != 1)
        throw Error(Kind::input, "-f must give one KubeKey Cluster here",
                    "name the cluster's config, or use --registry");
    return selection.clusters.front();
}

Facts facts_of(const Catalog& catalog, const Summary& summary) {
    return Recipe(catalog, {.kubekey = summary.kubekey, .kubesphere = summary.kubesphere}).facts();
}

void check_naming(const Catalog& catalog, const Summary& summary, const Target& target) {
    if (const auto problem = unknown_to_kubekey(target, facts_of(catalog, summary)); !problem.empty())
        warn(problem);
}

std::string default_name(const Summary& summary, const Args& args) {
    auto parts = summary.kubernetes;
    if (!summary.kubesphere.empty()) parts.push_back("ks-" + summary.kubesphere);
    if (parts.empty())
        parts.push_back(args.inputs.empty()
                            ? "custom"
                            : replace_all(cut(args.inputs.front().filename().string(), ".").first, "bundle-", ""));
    for (const auto& arch : summary.arches) {
        if (!contains(join(parts), arch)) parts.push_back(arch);
    }
    std::ranges::copy(summary.only, std::back_inserter(parts));
    auto name = "bundle-" + join(parts, "-");
    std::ranges::replace_if(name, [](char c) { return c == '/' || static_cast<unsigned char>(c) <= ' '; }, '-');
    return name;
}

}  // namespace bundle
