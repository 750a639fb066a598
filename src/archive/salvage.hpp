#pragma once

#include "archive/writer.hpp"

namespace bundle {

/// The blobs that an unfinished build of another lock had fetched in full, so that a changed selection does not
/// lose them.
class Salvage {
public:
    /// Opens the old files, which may then be removed. Finds nothing if the journal is for this lock and volume
    /// size.
    Salvage(const Path& output, const Journal& journal, const std::string& lock_text, std::uint64_t volume_size);

    std::uint64_t on_disk() const;
    /// Copies those that are still wanted, each checked, and gives their space back as it goes.
    void move_into(BundleWriter& writer, const Layout& layout);

private:
    class Source;

    std::vector<Layout::Blob> blobs_;
    std::vector<File> files_;
    Split split_{1};
};

}  // namespace bundle
