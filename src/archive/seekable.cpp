#include "archive/seekable.hpp"

#include <zstd.h>

#include <list>

#include "base/limits.hpp"
#include "base/owner.hpp"
#include "base/pool.hpp"
#include "base/text.hpp"
#include "oci/digest.hpp"

namespace bundle {
namespace {

constexpr std::uint32_t table_magic = 0x184D2A5E, footer_magic = 0x8F92EAB1, seal_magic = 0x184D2A5B;
constexpr std::size_t footer_size = 9, entry_size = 8, seal_size = 8 + 32;
constexpr std::size_t frame_size = mib;
constexpr std::size_t cached_frames = 24;

void put32(std::string& out, std::uint64_t value) {
    for (int shift = 0; shift < 32; shift += 8) out += static_cast<char>(value >> shift);
}

std::uint32_t get32(std::string_view bytes, std::size_t at) {
    std::uint32_t value = 0;
    for (std::size_t i = 4; i-- > 0;) value = (value << 8) | static_cast<unsigned char>(bytes.at(at + i));
    return value;
}

std::string read_part(const File& file, ByteRange range) {
    std::string bytes(range.length, '\0');
    file.read_at(range.offset, bytes);
    return bytes;
}

/// A skippable frame with the SHA-256 of a packed frame. Zstandard's own checksum covers the content only, and
/// lets some changed bits of the frame through.
std::string seal_of(std::string_view packed) {
    std::string seal;
    put32(seal, seal_magic);
    put32(seal, 32);
    Sha256 hash;
    hash.update(packed);
    const auto sum = hash.finish();
    return seal.append(sum.data(), sum.size());
}

std::string compress(std::string_view plain) {
    std::string packed(ZSTD_compressBound(plain.size()), '\0');
    const Owner<ZSTD_CCtx, ZSTD_freeCCtx> context(ZSTD_createCCtx());
    ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 1);
    const auto size = ZSTD_compress2(context.get(), packed.data(), packed.size(), plain.data(), plain.size());
    if (ZSTD_isError(size) != 0) throw Error(Kind::internal, cat("zstd failed: ", ZSTD_getErrorName(size)));
    packed.resize(size);
    return packed;
}

class SeekableZstd : public Storage {
public:
    explicit SeekableZstd(const Path& path) : file_(File::open(path)) {
        const auto length = file_.size();
        if (length < footer_size + 8) throw damaged();
        const auto footer = read_part(file_, {length - footer_size, footer_size});
        const std::uint64_t count = get32(footer, 0), table_size = count * entry_size + footer_size;
        if (get32(footer, 5) != footer_magic || footer[4] != 0 || table_size + 8 > length ||
            count > 2 * limits::blob / frame_size || count % 2 != 0)
            throw damaged();
        const auto table = read_part(file_, {length - table_size - 8, table_size + 8});
        if (get32(table, 0) != table_magic || get32(table, 4) != table_size) throw damaged();
        std::uint64_t offset = 0;
        for (std::size_t at = 8; at < 8 + count * entry_size; at += 2 * entry_size) {
            const std::uint64_t packed = get32(table, at), plain = get32(table, at + 4);
            const bool fits = size_ % frame_size == 0 && plain > 0 && plain <= frame_size &&
                              packed <= ZSTD_compressBound(frame_size);
            if (!fits || get32(table, at + 8) != seal_size || get32(table, at + 12) != 0) throw damaged();
            frames_.push_back({offset, packed + seal_size});
            offset += packed + seal_size;
            size_ += plain;
        }
        if (offset + table.size() != length) throw damaged();
    }

    void read(std::uint64_t offset, std::span<char> buffer) const override {
        if (offset + buffer.size() > size_) throw wrong_length(file_.path(), std::nullopt, size_);
        while (!buffer.empty()) {
            const auto count = frame(offset / frame_size)->copy(buffer.data(), buffer.size(), offset % frame_size);
            offset += count;
            buffer = buffer.subspan(count);
        }
    }
    std::string locate(ByteRange /*range*/) const override { return file_.path(); }
    std::vector<Error> faults(std::optional<std::uint64_t> expected_size) const override {
        if (!expected_size || size_ == expected_size) return {};
        return {wrong_length(file_.path(), expected_size, size_)};
    }

private:
    using Frame = std::shared_ptr<const std::string>;

    Error damaged() const {
        return Error(Kind::integrity,
                     cat(file_.path(),
                         " is cut short or damaged, or was not written by `bundle export --format zstd`"),
                     "copy it again; `zstd -d` unpacks a plain .zst")
            .about(file_.path());
    }

    Frame frame(std::size_t index) const {
        {
            const std::lock_guard guard(mutex_);
            if (const auto found = std::ranges::find(cache_, index, &Cache::value_type::first);
                found != cache_.end()) {
                cache_.splice(cache_.begin(), cache_, found);
                return found->second;
            }
        }
        const auto bytes = read_part(file_, frames_.at(index));
        const auto packed = std::string_view(bytes).substr(0, bytes.size() - seal_size);
        auto plain =
            std::make_shared<std::string>(std::min<std::uint64_t>(frame_size, size_ - index * frame_size), '\0');
        if (!bytes.ends_with(seal_of(packed)) ||
            ZSTD_decompress(plain->data(), plain->size(), packed.data(), packed.size()) != plain->size())
            throw damaged();
        const std::lock_guard guard(mutex_);
        cache_.emplace_front(index, plain);
        if (cache_.size() > cached_frames) cache_.pop_back();
        return plain;
    }

    using Cache = std::list<std::pair<std::size_t, Frame>>;
    File file_;
    std::vector<ByteRange> frames_;  // each with its seal
    std::uint64_t size_ = 0;
    mutable std::mutex mutex_;
    mutable Cache cache_;  // most recently used first
};

}  // namespace

bool is_seekable_zstd(const Path& path) {
    if (!is_file(path)) return false;
    const auto file = File::open(path);
    return file.size() >= 4 && get32(read_part(file, {file.size() - 4, 4}), 0) == footer_magic;
}

std::unique_ptr<Storage> open_seekable_zstd(const Path& path) {
    return std::make_unique<SeekableZstd>(path);
}

void write_seekable_zstd(const ByteReader& in, const ByteSink& out) {
    std::string table;
    for (bool more = true; more;) {
        Strings batch;
        while (more && batch.size() < 16) {
            std::string plain(frame_size, '\0');
            plain.resize(fill(in, plain));
            more = plain.size() == frame_size;
            if (!plain.empty()) batch.push_back(std::move(plain));
        }
        Strings packed(batch.size());
        parallel_for(batch.size(), core_count, [&](std::size_t index) {
            packed[index] = compress(batch[index]);
            packed[index] += seal_of(packed[index]);
        });
        for (std::size_t index = 0; index < batch.size(); ++index) {
            out(packed[index]);
            for (const auto value :
                 {packed[index].size() - seal_size, batch[index].size(), seal_size, std::size_t{0}})
                put32(table, value);
        }
    }
    std::string tail;
    put32(tail, table_magic);
    put32(tail, table.size() + footer_size);
    tail += table;
    put32(tail, table.size() / entry_size);
    tail += '\0';
    put32(tail, footer_magic);
    out(tail);
}

}  // namespace bundle
