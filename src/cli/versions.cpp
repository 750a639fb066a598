#include "catalog/versions.hpp"

#include "base/version.hpp"
#include "cli/options.hpp"

namespace bundle {
namespace {

void list_kubernetes(const Catalog& catalog, const std::string& release, Console& console) {
    auto json = Json::array();
    std::vector<Strings> rows;
    const auto with_arm = catalog.versions_of("kubeadm", "arm64", release),
               with_amd = catalog.versions_of("kubeadm", "amd64", release);
    for (const auto& version : catalog.versions_of("kubeadm", "", release)) {
        const auto releases = releases_for(catalog, version);
        if (releases.empty()) continue;
        Strings arches;
        if (has(with_amd, version)) arches.emplace_back("amd64");
        if (has(with_arm, version)) arches.emplace_back("arm64");
        json.push(Json::object(
            {{"version", version}, {"arches", Json::array(arches)}, {"kubekey", Json::array(releases)}}));
        const auto minor = version.substr(0, version.rfind('.'));
        if (rows.empty() || rows.back().front() != minor) rows.push_back({minor, ""});
        rows.back().back() += cat('.', after_last(version, '.'), has(with_arm, version) ? " " : "* ");
    }
    console.set("kubernetes", std::move(json));
    console.line("Kubernetes (* no arm64 checksums)");
    console.table(rows);
}

void run_versions(const Args& args, Console& console) {
    const auto catalog = Catalog::load(args.catalogs);
    list_kubernetes(catalog, kubekey_release(catalog, args.selection.kubekey), console);
    std::vector<Strings> rows;
    for (const auto& release : catalog.release_names()) {
        const auto known = catalog.versions_of("kubeadm", "", release);
        rows.push_back({release, known.empty() ? "" : cat("Kubernetes ", known.front(), " to ", known.back())});
    }
    console.set("kubekey", Json::array(catalog.release_names()));
    console.line("KubeKey");
    console.table(rows);
    Strings kubesphere;
    for (const auto& [version, images] : catalog.kubesphere) kubesphere.push_back(version);
    console.set("kubesphere", Json::array(kubesphere));
    console.line("KubeSphere");
    console.table({kubesphere});
    rows.clear();
    for (const auto& rule : catalog.rules("features")) rows.push_back({rule.get("id"), rule.get("about")});
    console.line("Features for --with (resolve also names the components and ISOs that apply)");
    console.table(rows);
}

}  // namespace

Command versions_command() {
    return {"versions",
            "",
            "List the versions and features in the catalog",
            {"bundle versions --kubekey v3.1.12"},
            {{"Options", {kubekey_option(), catalog_option()}}},
            run_versions};
}

}  // namespace bundle
