#pragma once

#include <map>
#include <memory>

#include "base/stream.hpp"
#include "base/tar_stream.hpp"
#include "base/text.hpp"
#include "oci/manifest.hpp"

namespace bundle {

/// What one layer holds, as far as finding and judging an entry point needs it.
struct LayerListing {
    struct Entry {
        TarMember::Type type = TarMember::Type::other;
        bool empty = false;
        std::string link;
        std::string head;  // an ELF header's first bytes, or a #! line
    };

    /// Reads an uncompressed layer to its end.
    static LayerListing read(const ByteReader& tar, const std::string& what);
    std::map<std::string, Entry> entries;
};

/// What an image would run.
struct EntryPoint {
    enum class State : std::uint8_t { elf, empty, not_checked };
    State state = State::not_checked;
    std::string path;    // of the file that decided
    std::string detail;  // the architecture, or why it could not be checked
};

/// Follows PATH, symlinks, whiteouts and #! lines through the layers, lowest first.
EntryPoint find_entry_point(const ImageConfig& config,
                            const std::vector<std::shared_ptr<const LayerListing>>& layers);

}  // namespace bundle
