#include "catalog/versions.hpp"

#include "base/log.hpp"
#include "base/version.hpp"

namespace bundle {
namespace {

/// Up to three known versions on each side.
std::string neighbours(const Strings& known, const std::string& version) {
    const auto at = std::ranges::lower_bound(known, version, version_less) - known.begin();
    return join(Strings(known.begin() + std::max<std::ptrdiff_t>(0, at - 3),
                        known.begin() + std::min(std::ssize(known), at + 3)));
}

}  // namespace

Strings releases_for(const Catalog& catalog, const std::string& kubernetes) {
    auto releases = catalog.release_names();
    std::erase_if(releases, [&](const std::string& release) {
        return std::ranges::none_of(Strings{"amd64", "arm64"}, [&](const std::string& arch) {
            const auto* checksum = catalog.checksum("kubeadm", kubernetes, arch);
            return checksum != nullptr && checksum->listed_by(release);
        });
    });
    return releases;
}

std::string kubernetes_version(const Catalog& catalog, const std::string& typed, const std::string& release) {
    auto version = with_v(trim(typed));
    const auto parsed = Version::parse(version);
    if (!parsed || parsed->given < 2)
        throw Error(Kind::input, cat('"', typed, "\" is not a Kubernetes version"),
                    "write it as v1.28.15, or v1.28 for the newest known patch");
    const auto known = catalog.versions_of("kubeadm", "", release);
    if (has(known, version)) return version;
    if (parsed->given == 2) {
        const auto newest = std::find_if(known.rbegin(), known.rend(),
                                         [&](const std::string& full) { return in_range(full, version); });
        if (newest != known.rend()) {
            note(cat("Kubernetes ", version, " means ", *newest, ", the newest known patch"));
            return *newest;
        }
    }
    const auto range = known.empty() ? "none" : cat(known.front(), " to ", known.back());
    if (const auto others = releases_for(catalog, version); !others.empty()) {
        throw Error(Kind::input,
                    cat("KubeKey ", release, " has no checksums for Kubernetes ", version, " (it knows ", range,
                        ", with gaps)"),
                    cat("use a KubeKey from ", others.front(), " to ", others.back(), ", or one of ",
                        neighbours(known, version)));
    }
    throw Error(
        Kind::input,
        cat("Kubernetes ", version, " is not in the catalog; the nearest known are ", neighbours(known, version)),
        "`bundle versions` lists all; to add one, put its kubeadm, kubelet and kubectl checksums in a .tsv file in "
        "a --catalog folder (docs/catalog.md)");
}

std::string kubesphere_version(const Catalog& catalog, const std::string& typed) {
    auto version = with_v(trim(typed));
    if (version.empty() || catalog.kubesphere.contains(version)) return version;
    Strings known;
    for (const auto& [name, images] : catalog.kubesphere) known.push_back(name);
    std::ranges::sort(known, version_less);
    const auto newest = std::find_if(known.rbegin(), known.rend(),
                                     [&](const std::string& full) { return full.starts_with(version + '.'); });
    if (newest != known.rend() && contains(version, ".")) {
        note(cat("KubeSphere ", version, " means ", *newest, ", the newest known patch"));
        return *newest;
    }
    throw Error(
        Kind::input,
        cat("KubeSphere ", version, " is not in the catalog; the nearest known are ", neighbours(known, version)),
        "give its images-list.txt with -f, or add its images in a .tsv file in a --catalog folder "
        "(docs/catalog.md)");
}

std::string kubekey_release(const Catalog& catalog, const std::string& typed) {
    auto release = with_v(trim(typed));
    if (release.empty() || catalog.releases.contains(release)) return release;
    throw Error(Kind::input,
                cat("KubeKey ", release, " is not in the catalog; the nearest known are ",
                    neighbours(catalog.release_names(), release)),
                "use one of those, or add its row in a .tsv file in a --catalog folder (docs/catalog.md)");
}

std::string newest_release_for(const Catalog& catalog, const Strings& kubernetes) {
    auto releases = catalog.release_names();
    for (const auto& version : kubernetes) {
        const auto able = releases_for(catalog, version);
        std::erase_if(releases, [&](const std::string& release) { return !has(able, release); });
    }
    return releases.empty() ? "" : releases.back();
}

Error missing_checksum(const Catalog& catalog, const std::string& id, const std::string& version,
                       const std::string& arch, const std::string& release) {
    const auto known = catalog.versions_of(id, arch, release);
    const bool other_arch_only = has(catalog.versions_of(id, "", release), version) || known.empty();
    return Error(other_arch_only ? Kind::not_found : Kind::input,
                 cat("no ", arch, " checksum is known for ", id, ' ', version,
                     release.empty() ? "" : " in KubeKey " + release,
                     known.empty() ? "" : "; the nearest known are " + neighbours(known, version)),
                 cat("choose a known version, or add the line \"", id, ' ', version, ' ', arch,
                     " SHA256\" below the header \"component version arch sha256\" in a .tsv file in a --catalog "
                     "folder"))
        .about(cat(id, ' ', version, ' ', arch));
}

}  // namespace bundle
