#pragma once

#include "catalog/catalog.hpp"
#include "input/selection.hpp"
#include "kubekey/archive_scan.hpp"

namespace bundle {

/// Everything in a KubeKey artifact or an OCI archive, pinned. `selection` may narrow it by --arch and --exclude,
/// and name the KubeKey release. Every image whose config contradicts its label is reported.
Lock import_archive(const ArchiveScan& scan, const std::string& name, const Catalog& catalog,
                    const Selection& selection);

}  // namespace bundle
