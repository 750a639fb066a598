#pragma once

#include "input/auths.hpp"
#include "input/requests.hpp"
#include "oci/platform.hpp"

namespace bundle {

/// KubeKey's Manifest: an explicit list, taken as written.
struct KubekeyManifest {
    struct Component {
        std::string id;       // the catalog's
        std::string version;  // empty: that of the KubeKey release
    };

    std::string file;  // its name alone
    Platforms arches;
    Strings kubernetes;
    std::vector<Component> components;
    std::vector<ImageRequest> images;
    std::vector<FileRequest> isos;
    RegistryAuths auths;
};

KubekeyManifest read_kubekey_manifest(const Yaml& document, const Fields& fields);

}  // namespace bundle
