#pragma once

#include "catalog/catalog.hpp"
#include "catalog/plan.hpp"
#include "input/selection.hpp"

namespace bundle {

// Adds to a plan what the user named outright, as against what the catalog derives.

Image image_of(const ImageRequest& request, const Platforms& arches, const std::string& consumer = "user");

void add_requests(Plan& plan, Problems& problems, const Selection& selection, const Platforms& arches);
void add_addons(Plan& plan, Problems& problems, const Cluster& cluster, const Platforms& arches);
/// Takes the Manifest as written, and warns where KubeKey will want something else.
void add_manifest(Plan& plan, Problems& problems, const KubekeyManifest& manifest, const Catalog& catalog,
                  const std::string& release, const Platforms& arches);

/// The image names in rendered Kubernetes YAML.
Strings images_in(const Yaml& document);

}  // namespace bundle
