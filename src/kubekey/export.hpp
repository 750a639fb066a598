#pragma once

#include "base/file.hpp"
#include "seed/naming.hpp"
#include "transfer/source_chain.hpp"

namespace bundle {

struct ExportReport {
    std::uint64_t size = 0;
    std::size_t images = 0, files = 0, charts = 0;
};

/// Writes the artifact that the lock's KubeKey release unpacks. Charts ride along in charts/.
ExportReport export_artifact(const Lock& lock, BlobStore& blobs, const Target& target, const Path& output);

/// Lays binaries and charts out as KubeKey's work folder, with a SHA256SUMS.
ExportReport export_files(const Lock& lock, BlobStore& blobs, const Path& folder);

/// A binary or chart at its place in KubeKey's work folder.
struct WorkFile {
    std::string path;
    Descriptor blob;
    unsigned mode = 0644;
};

std::vector<WorkFile> work_files(const Plan& plan);

/// Refuses a delta whose base was not given.
void require_blobs(const Lock& lock, const BlobStore& blobs, const std::vector<Descriptor>& wanted);

}  // namespace bundle
