#pragma once

#include "lock/lock.hpp"
#include "oci/blob.hpp"
#include "transfer/source_chain.hpp"

namespace bundle {

/// Three readings of the architecture of one image on one platform.
struct DeepReading {
    std::string image;
    std::string index, config, program;  // empty where there is none
    std::string not_checked;             // why, if something could not be looked at
};

/// Unpacks every layer as a stream, checks it against its diff_id, and judges each entry point.
std::vector<DeepReading> verify_deep(const Lock& lock, BlobStore& blobs, Problems& problems);

}  // namespace bundle
