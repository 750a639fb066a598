#include "catalog/catalog.hpp"
#include "cli/command.hpp"
#include "lock/lock.hpp"

namespace bundle {

std::string program_version() {
    return BUNDLE_VERSION;
}

void print_version(Console& console) {
    const auto catalog = Catalog::load({});
    const auto range = [](const Strings& versions) { return cat(versions.front(), " to ", versions.back()); };
    const auto covered =
        cat("Kubernetes ", range(catalog.versions_of("kubeadm")), ", KubeKey ", range(catalog.release_names()),
            ", KubeSphere ", catalog.kubesphere.begin()->first, " to ", catalog.kubesphere.rbegin()->first);
    console.set("version", program_version());
    console.set("catalog", covered);
    console.set("format", format_version);
    console.text(cat("bundle ", program_version(), "\ncatalog: ", covered, "\nformat: ", format_version));
}

}  // namespace bundle
