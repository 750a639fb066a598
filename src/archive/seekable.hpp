#pragma once

#include "archive/storage.hpp"

namespace bundle {

// Zstandard's seekable format: independent frames, then a table of their sizes in a frame that `zstd -d` skips.

/// Whether the file ends in such a table.
bool is_seekable_zstd(const Path& path);
std::unique_ptr<Storage> open_seekable_zstd(const Path& path);
void write_seekable_zstd(const ByteReader& in, const ByteSink& out);

}  // namespace bundle
