#include "archive/writer.hpp"

#include "base/limits.hpp"

namespace bundle {
namespace {

/// With the write buffer, this bounds what a kill makes one connection fetch again.
constexpr std::uint64_t journal_interval = 512 * kib;
constexpr std::uint64_t writeback_interval = 2 * mib;

/// One run of bytes on its way to its place.
class Run {
public:
    /// Unless the bytes will be `read_back`, they leave the page cache soon after they are written.
    Run(const Output& output, Journal& journal, ByteRange place, bool read_back)
        : output_(output),
          journal_(journal),
          read_back_(read_back),
          end_(place.end()),
          written_(place.offset),
          noted_(place.offset),
          flushing_(place.offset) {
        buffer_.reserve(std::min<std::uint64_t>(place.length, chunk_size));
    }

    void add(std::string_view bytes) {
        if (bytes.size() > end_ - written_ - buffer_.size())
            throw Error(Kind::integrity, "the source sent more bytes than the blob has",
                        "take it from another source");
        while (!bytes.empty()) {
            // Writes end on aligned offsets, so that no page is dirtied twice.
            const auto room = chunk_size - (written_ + buffer_.size()) % chunk_size;
            const auto part = bytes.substr(0, room);
            buffer_ += part;
            bytes.remove_prefix(part.size());
            if (part.size() == room) flush(journal_interval, writeback_interval);
        }
    }

    void finish() { flush(1, chunk_size); }

private:
    void flush(std::uint64_t note_from, std::uint64_t writeback_from) {
        output_.write(written_, buffer_);
        written_ += buffer_.size();
        buffer_.clear();
        if (written_ - noted_ >= note_from) {
            journal_.add_written({noted_, written_ - noted_});
            noted_ = written_;
        }
        if (written_ - flushing_ >= writeback_from) {
            const ByteRange latest{flushing_, written_ - flushing_};
            output_.start_writeback(latest);
            flushing_ = written_;
            // Reused pages cost less than fresh ones, and the progress shown is then that of the medium.
            if (!read_back_ && earlier_.length > 0) output_.evict(earlier_);
            earlier_ = latest;
        }
    }

    const Output& output_;
    Journal& journal_;
    bool read_back_;
    ByteRange earlier_;
    std::uint64_t end_, written_, noted_, flushing_;
    std::string buffer_;
};

}  // namespace

std::uint64_t BundleWriter::offset_of(const Descriptor& blob) const {
    if (const auto* found = layout_.find(blob.digest)) return found->offset;
    throw Error(Kind::internal, cat("blob ", blob.digest, " has no place in the bundle"));
}

std::vector<ByteRange> BundleWriter::missing(const Descriptor& blob, std::uint64_t longest) {
    const auto start = offset_of(blob);
    std::vector<ByteRange> parts;
    for (const auto& gap : journal_.gaps({start, blob.size})) {
        const Split even{Split{Split{longest}.count(gap.length)}.count(gap.length)};
        for (std::size_t index = 0; index < even.count(gap.length); ++index)
            parts.push_back({gap.offset - start + index * even.volume_size, even.size_of(index, gap.length)});
    }
    return parts;
}

void BundleWriter::put(const Descriptor& blob, ByteRange part, BlobSource& from) {
    Run run(output_, journal_, {offset_of(blob) + part.offset, part.length}, part.offset != 0);
    Prefix prefix;
    try {
        from.read(blob, part, [&](std::string_view bytes) {
            run.add(bytes);
            if (part.offset != 0) return;
            prefix.hash.update(bytes);
            prefix.length += bytes.size();
        });
    } catch (const Error& error) {
        if (error.kind == Kind::network || error.kind == Kind::interrupted) run.finish();
        throw;
    }
    run.finish();
    const std::lock_guard guard(mutex_);
    if (part.offset == 0) prefixes_.insert_or_assign(blob.digest, std::move(prefix));
}

void BundleWriter::commit(const Descriptor& blob) {
    std::unique_lock lock(mutex_);
    auto node = prefixes_.extract(blob.digest);
    lock.unlock();
    auto prefix = node.empty() ? Prefix{} : std::move(node.mapped());
    // What came by other connections or in an earlier run is hashed from the file.
    if (prefix.length < blob.size) {
        drain(
            [&, start = offset_of(blob)](std::span<char> buffer) {
                const auto part = buffer.first(std::min<std::uint64_t>(buffer.size(), blob.size - prefix.length));
                output_.read(start + prefix.length, part);
                prefix.length += part.size();
                return part.size();
            },
            [&](std::string_view bytes) { prefix.hash.update(bytes); });
    }
    if (const Digest actual(prefix.hash.finish()); actual != blob.digest)
        throw digest_mismatch(blob.digest, actual);
    lock.lock();
    committed_.insert(blob.digest);
}

bool BundleWriter::has_committed(const Digest& digest) {
    const std::lock_guard guard(mutex_);
    return committed_.contains(digest);
}

std::vector<Path> BundleWriter::finish() {
    if (committed_.size() != layout_.blobs().size()) throw Error(Kind::internal, "the bundle would be incomplete");
    layout_.each_fixed([&](std::uint64_t offset, std::string_view bytes) { output_.write(offset, bytes); });
    auto files = output_.commit();
    journal_.remove();
    return files;
}

}  // namespace bundle
