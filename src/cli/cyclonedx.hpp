#pragma once

#include "lock/lock.hpp"

namespace bundle {

/// A CycloneDX 1.5 inventory of the images, files and charts. It does not look inside them.
Json cyclonedx_of(const Lock& lock, const std::string& name, const Digest& lock_digest);

}  // namespace bundle
