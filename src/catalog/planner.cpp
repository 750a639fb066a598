#include "catalog/planner.hpp"

#include "base/log.hpp"
#include "base/version.hpp"
#include "catalog/additions.hpp"
#include "catalog/recipe.hpp"
#include "catalog/versions.hpp"

namespace bundle {
namespace {

class Planner {
public:
    Planner(const Selection& selection, const Catalog& catalog, Plan locked)
        : selection_(selection), catalog_(catalog), plan_(std::move(locked)) {}

    Plan run() {
        choose_filters();
        choose_arches();
        problems_.attempt("--kubekey", [&] { release_ = kubekey_release(catalog_, selection_.kubekey); });
        gather_installations();
        problems_.raise();
        choose_releases();
        for (const auto& installation : installations_) apply(installation);
        check_features();
        check_upgrade();
        for (const auto& manifest : selection_.manifests)
            add_manifest(plan_, problems_, manifest, catalog_, plan_.summary.kubekey, arches_);
        for (const auto& cluster : selection_.clusters) add_addons(plan_, problems_, cluster, arches_);
        add_requests(plan_, problems_, selection_, arches_);
        problems_.raise();
        plan_.tidy();
        if (plan_.empty())
            throw Error(Kind::input, "nothing is selected",
                        "give --k8s VERSION, --image REF or -f FILE, and check --only and --exclude");
        return std::move(plan_);
    }

private:
    void choose_filters() {
        if (!selection_.only.empty()) plan_.summary.only = selection_.only;
        std::ranges::sort(plan_.summary.only);
        for (const auto& pattern : selection_.exclude) add_once(plan_.summary.exclude, pattern);
    }

    void choose_arches() {
        auto& summary = plan_.summary;
        arches_ = selection_.arches;
        const bool by_flag = selection_.all_arches || !arches_.empty();
        for (const auto& cluster : selection_.clusters) {
            Strings assumed, uncovered;
            for (const auto& host : cluster.hosts) {
                if (!by_flag) add_once(arches_, host.arch);
                if (host.arch_assumed) assumed.push_back(host.name);
                if (!selection_.all_arches && !has(arches_, host.arch)) uncovered.push_back(host.name);
            }
            if (!assumed.empty())
                note(cat(cluster.file,
                         ": amd64 is assumed, as KubeKey does, for the hosts with no arch: ", join(assumed)));
            if (!uncovered.empty())
                warn(cat("--arch leaves out the architecture that ", cluster.file, " gives to ", join(uncovered)));
        }
        for (const auto& manifest : selection_.manifests) {
            for (const auto& arch : by_flag ? Platforms{} : manifest.arches) add_once(arches_, arch);
        }
        std::ranges::sort(arches_);
        auto names = selection_.all_arches ? Strings{"all"} : words(join(arches_), ",");
        if (by_flag && !summary.arches.empty() && summary.arches != names) {
            problems_.add(Error(Kind::input, cat("the lock or archive is for ", join(summary.arches)),
                                "drop --arch, or make a new lock")
                              .about("--arch"));
        }
        if (names.empty() && summary.arches.empty()) {
            note("architecture: amd64 (default; --arch changes it)");
            names = {"amd64"};
        }
        for (const auto& name : names) add_once(summary.arches, name);
        arches_ = plan_.arches();
    }

    void gather_installations() {
        for (const auto& cluster : selection_.clusters) gather(&cluster);
        if (selection_.clusters.empty()) gather(nullptr);
        for (const auto& manifest : selection_.manifests) {
            for (const auto& version : manifest.kubernetes) {
                problems_.attempt(manifest.file, [&] {
                    add_once(plan_.summary.kubernetes, kubernetes_version(catalog_, version, release_));
                });
            }
        }
    }

    /// What the flags and, if there is one, the cluster say, before any version is looked up.
    Installation describe(const Cluster* cluster) const {
        Installation wanted{.kubesphere = selection_.kubesphere,
                            .cni = replace_all(lower(selection_.cni), "-", ""),
                            .runtime = replace_all(lower(selection_.runtime), "-", ""),
                            .features = selection_.features,
                            .arches = arches_};
        if (const auto& config =
                cluster != nullptr && cluster->kubesphere ? cluster->kubesphere : selection_.kubesphere_config) {
            if (wanted.kubesphere.empty()) wanted.kubesphere = config->version;
            wanted.features.insert(config->components.begin(), config->components.end());
        }
        if (cluster == nullptr) return wanted;
        if (wanted.cni.empty()) wanted.cni = cluster->cni;
        if (wanted.runtime.empty()) wanted.runtime = cluster->runtime;
        wanted.features.insert(cluster->features.begin(), cluster->features.end());
        if (cluster->control_planes > 1) wanted.features.insert("ha");
        wanted.variables["dpdk_version"] = cluster->dpdk_version;
        wanted.registry_arch = cluster->registry_arch;
        return wanted;
    }

    void gather(const Cluster* cluster) {
        auto wanted = describe(cluster);
        problems_.attempt("KubeSphere",
                          [&] { wanted.kubesphere = kubesphere_version(catalog_, wanted.kubesphere); });
        auto versions = selection_.kubernetes;
        if (versions.empty() && cluster != nullptr)
            versions = {cluster->kubernetes.empty() ? default_kubernetes(*cluster) : cluster->kubernetes};
        for (const auto& typed : versions) {
            problems_.attempt("Kubernetes", [&] {
                wanted.kubernetes = kubernetes_version(catalog_, typed, release_);
                add_once(plan_.summary.kubernetes, wanted.kubernetes);
                installations_.push_back(wanted);
            });
        }
        if (!versions.empty()) return;
        if (!wanted.cni.empty() || !wanted.runtime.empty())
            problems_.add(Error(Kind::input, "--cni and --runtime need a Kubernetes version", "add --k8s VERSION"));
        if (!wanted.kubesphere.empty() || !wanted.features.empty()) installations_.push_back(wanted);
    }

    std::string default_kubernetes(const Cluster& cluster) const {
        const auto release = release_.empty() ? catalog_.release_names().back() : release_;
        auto version = Facts{catalog_.releases.at(release)}.get("default_k8s");
        warn(cat(cluster.file, " names no Kubernetes version, so KubeKey ", release, " installs ", version));
        return version;
    }

    void choose_releases() {
        auto& summary = plan_.summary;
        if (installations_.empty() && selection_.manifests.empty() && release_.empty()) return;
        const auto common = release_.empty() ? newest_release_for(catalog_, summary.kubernetes) : release_;
        summary.kubekey = common;
        for (auto& installation : installations_) {
            installation.kubekey =
                common.empty() ? newest_release_for(catalog_, {installation.kubernetes}) : common;
            if (common.empty())
                warn(cat("no one KubeKey release supports all these versions; ", installation.kubernetes,
                         " is resolved for KubeKey ", installation.kubekey));
            summary.kubekey = std::max(summary.kubekey, installation.kubekey, version_less);
        }
        if (summary.kubekey.empty()) summary.kubekey = catalog_.release_names().back();
        if (release_.empty() && !common.empty() && !summary.kubernetes.empty())
            note(cat("KubeKey: ", common, " (default: the newest that supports ", join(summary.kubernetes),
                     "; --kubekey changes it)"));
        summary.artifact_names = Recipe(catalog_, {.kubekey = summary.kubekey}).facts().get("artifact_names");
    }

    /// Takes the default for a choice that was not made, and refuses one that no rule knows.
    void settle(std::string& value, const std::string& name, const Facts& facts) {
        if (value.empty()) {
            value = facts.get("default_" + name);
            note(cat(name, ": ", value, " (default; --", name, " changes it)"));
        }
        if (const auto known = words(facts.get("known_" + name)); !has(known, value)) {
            problems_.add(
                Error(Kind::input, cat("unknown ", name, " \"", value, '"'), cat("use one of ", join(known)))
                    .about("--" + name));
        }
    }

    void apply(Installation installation) {
        if (!installation.kubernetes.empty()) {
            const auto facts = Recipe(catalog_, installation).facts();
            settle(installation.cni, "cni", facts);
            settle(installation.runtime, "runtime", facts);
            add_once(plan_.summary.features, installation.cni);
            add_once(plan_.summary.features, installation.runtime);
        }
        if (!installation.kubesphere.empty()) plan_.summary.kubesphere = installation.kubesphere;
        const Recipe recipe(catalog_, installation);
        recipe.check_notes(problems_);
        if (plan_.wants("images")) recipe.add_images(plan_, problems_);
        if (plan_.wants("files")) recipe.add_files(plan_, problems_);
        recipe.add_charts(plan_);
        for (const auto& feature : recipe.applicable_features()) {
            applicable_.insert(feature);
            if (recipe.facts().features.contains(feature)) enabled_.insert(feature);
            if (installation.features.contains(feature)) add_once(plan_.summary.features, feature);
        }
    }

    /// Several versions may be several clusters, so what an upgrade from one to the next would lack is only told.
    void check_upgrade() const {
        auto versions = selection_.kubernetes.size() > 1 ? plan_.summary.kubernetes : Strings{};
        std::ranges::sort(versions, version_less);
        const auto minor = [](const std::string& version) { return version.substr(0, version.rfind('.')); };
        std::map<std::string, std::string> steps;  // the newest patch of each minor version in between
        for (const auto& known : catalog_.versions_of("kubeadm", "", plan_.summary.kubekey)) {
            if (!versions.empty() &&
                in_range(known, cat('>', minor(versions.front()), " <", minor(versions.back()))))
                steps[minor(known)] = known;
        }
        for (const auto& [name, step] : steps) {
            if (!has(versions, step))
                warn(cat("`kk upgrade` from ", versions.front(), " to ", versions.back(), " goes by way of ", step,
                         "; for that, add --k8s ", step));
        }
        const auto& features = plan_.summary.features;
        if (!versions.empty() && has(features, "docker") && has(features, "containerd"))
            warn(
                "these versions default to different runtimes, but an upgrade keeps its own: name it with "
                "--runtime");
    }

    void check_features() {
        const Strings usable(applicable_.begin(), applicable_.end());
        for (const auto& feature : selection_.features) {
            if (applicable_.contains(feature)) continue;
            const auto& declared = catalog_.rules("features");
            const auto rule = std::ranges::find(declared, feature, [](const Rule& r) { return r.get("id"); });
            const auto guess = nearest(feature, usable);
            const auto message =
                rule == declared.end()
                    ? cat("this selection has no feature \"", feature, '"')
                    : cat(feature, " does not apply to this selection or KubeKey release: ", rule->get("about"));
            problems_.add(Error(Kind::input, message,
                                guess && rule == declared.end() ? cat("did you mean ", *guess, '?')
                                                                : cat("it can have ", join(usable)))
                              .about("--with"));
        }
        Strings off;
        for (const auto& feature : usable) {
            if (!enabled_.contains(feature) && !feature.starts_with("no-"))
                add_once(off, feature.starts_with("iso-") ? "iso-*" : feature);
        }
        if (!off.empty() && selection_.names_features_left_out)
            note(cat("left out (--with adds them): ", join(off)));
    }

    const Selection& selection_;
    const Catalog& catalog_;
    Plan plan_;
    Problems problems_;
    Platforms arches_;
    std::string release_;  // as asked for
    std::vector<Installation> installations_;
    std::set<std::string> applicable_, enabled_;
};

}  // namespace

Plan make_plan(const Selection& selection, const Catalog& catalog, Plan locked) {
    return Planner(selection, catalog, std::move(locked)).run();
}

}  // namespace bundle
