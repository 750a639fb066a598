#pragma once

#include "archive/storage.hpp"
#include "oci/digest.hpp"

namespace bundle {

/// NAME.tar, given it, one of its volumes or its checksum file.
Path set_name(const Path& path);
/// Numbered from 1.
Path volume_path(const Path& name, std::size_t number);
Path checksum_path(const Path& name);
/// The checksum file of a new set whose volumes are complete, and not yet all under their final names.
Path pending_checksum_path(const Path& name);

/// How a tar is divided into volumes.
struct Split {
    std::uint64_t volume_size;

    std::size_t count(std::uint64_t total) const { return (total + volume_size - 1) / volume_size; }
    std::uint64_t size_of(std::size_t index, std::uint64_t total) const {
        return std::min(volume_size, total - index * volume_size);
    }
    /// Calls `visit` with the volume's index, the range inside that volume, and how far into `range` it starts.
    void each_piece(ByteRange range, const std::function<void(std::size_t, ByteRange, std::uint64_t)>& visit) const;
};

/// The text of a set's checksum file: `sha256sum` lines, and comments by which each volume is known at a glance.
std::string describe_volumes(const Path& name, const std::vector<File>& volumes);

/// Opens a single file, or the set that `path` belongs to, whose volumes may also be in `folders`.
std::unique_ptr<Storage> open_volumes(const Path& path, const std::vector<Path>& folders);

}  // namespace bundle
