#pragma once

#include "archive/volumes.hpp"

namespace bundle {

/// The file or volumes of a bundle being built, under .partial names until `commit`. Thread-safe.
class Output {
public:
    /// `volume_size` 0 means one file. Refuses, before it creates anything, an output that will not fit;
    /// `freed` bytes will be given back to that disk as the build goes on.
    Output(Path name, std::uint64_t size, std::uint64_t volume_size, bool keep_content, std::uint64_t freed);

    void write(std::uint64_t offset, std::string_view bytes) const;
    void read(std::uint64_t offset, std::span<char> buffer) const;
    void start_writeback(ByteRange range) const;
    void evict(ByteRange range) const;
    /// Syncs, and puts the new bundle in the place of any old one, whole or not at all. Returns its files.
    std::vector<Path> commit();

private:
    Path name_;
    bool is_set_;
    Split split_;
    std::vector<File> files_;
};

/// Completes the replacement of a set, if a kill came between its renames.
void finish_pending_set(const Path& name);

}  // namespace bundle
