#include "archive/salvage.hpp"

#include "base/log.hpp"
#include "lock/format.hpp"

namespace bundle {

class Salvage::Source : public BlobSource {
public:
    Source(const Salvage& old, std::uint64_t offset) : old_(old), offset_(offset) {}

    void read(const Descriptor& /*blob*/, ByteRange part, const ByteSink& out) override {
        old_.split_.each_piece(
            {offset_ + part.offset, part.length}, [&](std::size_t index, ByteRange piece, std::uint64_t) {
                const auto& file = old_.files_.at(index);
                drain(
                    [&](std::span<char> buffer) {
                        const auto count = file.read_at(
                            piece.offset, buffer.first(std::min<std::uint64_t>(buffer.size(), piece.length)));
                        file.discard({piece.offset, count});
                        piece = {piece.offset + count, piece.length - count};
                        return count;
                    },
                    out);
            });
    }

private:
    const Salvage& old_;
    std::uint64_t offset_;
};

Salvage::Salvage(const Path& output, const Journal& journal, const std::string& lock_text,
                 std::uint64_t volume_size) {
    const auto begun = journal.last_begun();
    if (!begun || (begun->first == lock_text && begun->second == volume_size)) return;
    Problems().attempt("", [&] {
        const auto lock = read_lock(begun->first, "the journal's lock", Kind::integrity);
        const Layout layout(lock, begun->first);
        split_ = {begun->second == 0 ? layout.size() : begun->second};
        for (std::size_t number = 1; number <= split_.count(layout.size()); ++number) {
            const auto path = with_suffix(begun->second == 0 ? output : volume_path(output, number), ".partial");
            if (!is_file(path)) return;
            files_.push_back(File::open_or_create(path));
        }
        std::ranges::copy_if(layout.blobs(), std::back_inserter(blobs_), [&](const Layout::Blob& blob) {
            return journal.gaps({blob.offset, blob.descriptor.size}).empty();
        });
    });
}

std::uint64_t Salvage::on_disk() const {
    std::uint64_t total = 0;
    for (const auto& file : files_) total += file.allocated();
    return total;
}

void Salvage::move_into(BundleWriter& writer, const Layout& layout) {
    for (const auto& old : blobs_) {
        const auto* wanted = layout.find(old.descriptor.digest);
        if (wanted == nullptr || wanted->descriptor.size != old.descriptor.size) continue;
        try {
            Source source(*this, old.offset);
            writer.put(old.descriptor, {0, old.descriptor.size}, source);
            writer.commit(old.descriptor);
        } catch (const Error& error) {
            if (error.kind != Kind::integrity) throw;
            debug(cat(old.descriptor.digest, " was damaged in the unfinished bundle, and is fetched again"));
        }
    }
    files_.clear();
}

}  // namespace bundle
