#pragma once

#include <map>
#include <string>

#include "base/pool.hpp"
#include "oci/blob.hpp"

namespace bundle {

struct CopyOptions {
    std::string label;  // for the progress bar
    Width width;
    /// Go on after any failure, not only after one that concerns a single blob.
    bool keep_going = false;
};

/// Copies each blob once, largest first, a very large one in parts. A blob that comes out wrong is taken again,
/// from another place if the source has one. Returns the blobs that failed; only interruption throws.
std::map<Digest, Error> copy_blobs(const std::vector<Descriptor>& blobs, BlobSource& from, BlobSink& to,
                                   const CopyOptions& options);

}  // namespace bundle
