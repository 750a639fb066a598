#pragma once

#include <map>

#include "archive/build.hpp"

namespace bundle {

/// What one pass over a KubeKey artifact or an OCI archive finds. Every member is hashed; none is unpacked to disk.
struct ArchiveScan {
    struct Member {
        Descriptor blob;
        std::string text;  // kept only for metadata and charts
    };

    static ArchiveScan read(const ByteReader& packed, std::uint64_t size, const std::string& what);

    std::map<std::string, Member> members;
};

/// By its first bytes: gzip, zstd or tar.
bool is_archive(const Path& path);
ArchiveScan scan_archive(const Path& path);
/// A second pass, which offers the members that `scan` found.
Sweep sweep_of(const Path& path, const ArchiveScan& scan);

}  // namespace bundle
