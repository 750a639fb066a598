#pragma once

#include "base/log.hpp"
#include "lock/locker.hpp"

namespace bundle {

/// Proves that the file is there, and fills in the checksum and size where that takes no download.
void probe_file(FileItem& file, LockContext& context);
/// Pins a file by fetching it.
void download_file(FileItem& file, LockContext& context, Progress& progress);

/// The checksum for `name` in the text of an upstream's checksum file: a bare one, or a `sha256sum` listing.
std::optional<Digest> checksum_in(const std::string& text, const std::string& name);

}  // namespace bundle
