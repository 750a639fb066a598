#pragma once

#include "input/cluster.hpp"
#include "input/kubekey_manifest.hpp"

namespace bundle {

/// What the user asked for, by flags and files. Flags win over files.
struct Selection {
    Strings kubernetes;
    std::string kubesphere, kubekey, cni, runtime;
    std::set<std::string> features;
    Platforms arches;
    bool all_arches = false;
    Strings only, exclude;
    bool names_features_left_out = true;  // of no use once the bundle is built

    std::vector<ImageRequest> images;
    std::vector<FileRequest> files;
    std::vector<ChartRequest> charts;
    std::vector<Cluster> clusters;
    std::vector<KubekeyManifest> manifests;
    std::optional<KubesphereConfig> kubesphere_config;  // from a file with no Cluster in it
};

/// Adds an image list, or KubeKey's YAML documents, told apart by content. `text` is decoded already.
void add_input(Selection& selection, const std::string& text, const Path& file, Problems& problems);

}  // namespace bundle
