#include "base/tar_stream.hpp"

#include <archive.h>
#include <archive_entry.h>
#include <zlib.h>
#include <zstd.h>

#include <vector>

#include "base/error.hpp"
#include "base/interrupt.hpp"
#include "base/limits.hpp"
#include "base/owner.hpp"
#include "base/text.hpp"

namespace bundle {
namespace {

Error damaged(const std::string& what, const char* cause) {
    return {Kind::integrity,
            cat(what, " is damaged or not an archive: ", cause == nullptr ? "it is cut short" : cause),
            "get a good copy of it"};
}

/// Uses zlib and zstd directly: libarchive's gzip filter does not check the CRC.
class Decompressor {
public:
    Decompressor(ByteReader in, std::uint64_t limit, std::string what)
        : in_(std::move(in)), limit_(limit), what_(std::move(what)) {
        pending_ = {buffer_.data(), fill(in_, {buffer_.data(), 4})};
        gzip_ = pending_.starts_with("\x1f\x8b");
        if (gzip_ && inflateInit2(&zlib_, 16 + MAX_WBITS) != Z_OK) throw std::bad_alloc();
        if (pending_ == zstd_magic) zstd_.reset(ZSTD_createDCtx());
    }
    Decompressor(const Decompressor&) = delete;
    Decompressor& operator=(const Decompressor&) = delete;
    ~Decompressor() {
        if (gzip_) inflateEnd(&zlib_);
    }

    std::size_t read(std::span<char> out) {
        for (;;) {
            check_interrupt();
            if (pending_.empty()) pending_ = {buffer_.data(), in_(buffer_)};
            const bool ended = pending_.empty();
            if (ended && !inside_frame_) return 0;
            const auto count = step(out);
            total_ += count;
            if (total_ > limit_) {
                throw Error(Kind::input, cat(what_, " unpacks to over the limit of ", human_size(limit_)),
                            "check where it came from: real content does not compress this well");
            }
            if (count > 0) return count;
            if (ended && inside_frame_) throw damaged(what_, nullptr);
        }
    }

private:
    std::size_t step(std::span<char> out) {
        if (gzip_) return inflate_some(out);
        if (zstd_) {
            ZSTD_inBuffer from{pending_.data(), pending_.size(), 0};
            ZSTD_outBuffer to{out.data(), out.size(), 0};
            const auto result = ZSTD_decompressStream(zstd_.get(), &to, &from);
            if (ZSTD_isError(result) != 0) throw damaged(what_, ZSTD_getErrorName(result));
            inside_frame_ = result != 0;
            pending_.remove_prefix(from.pos);
            return to.pos;
        }
        const auto count = pending_.copy(out.data(), out.size());
        pending_.remove_prefix(count);
        return count;
    }

    std::size_t inflate_some(std::span<char> out) {
        if (!inside_frame_ && pending_.front() == '\0') {  // tape padding after the last member
            pending_.remove_prefix(1);
            return 0;
        }
        zlib_.next_in = reinterpret_cast<const Bytef*>(pending_.data());
        zlib_.avail_in = static_cast<uInt>(pending_.size());
        zlib_.next_out = reinterpret_cast<Bytef*>(out.data());
        zlib_.avail_out = static_cast<uInt>(out.size());
        const int result = inflate(&zlib_, Z_NO_FLUSH);
        if (result != Z_OK && result != Z_STREAM_END && result != Z_BUF_ERROR) throw damaged(what_, zlib_.msg);
        pending_.remove_prefix(pending_.size() - zlib_.avail_in);
        const auto count = out.size() - zlib_.avail_out;
        inside_frame_ = result != Z_STREAM_END;
        if (!inside_frame_) inflateReset(&zlib_);
        return count;
    }

    ByteReader in_;
    std::uint64_t limit_, total_ = 0;
    std::string what_;
    std::vector<char> buffer_ = std::vector<char>(64 * kib);
    std::string_view pending_;
    bool gzip_ = false, inside_frame_ = false;
    z_stream zlib_{};
    Owner<ZSTD_DCtx, ZSTD_freeDCtx> zstd_;
};

std::string plain_name(const char* raw) {
    std::string_view name = raw == nullptr ? "" : raw;
    while (name.starts_with("./") || name.starts_with('/')) name.remove_prefix(name.find('/') + 1);
    while (name.ends_with('/')) name.remove_suffix(1);
    return std::string(name);
}

TarMember describe(archive_entry* entry) {
    TarMember member;
    member.name = plain_name(archive_entry_pathname(entry));
    member.size = static_cast<std::uint64_t>(std::max<la_int64_t>(0, archive_entry_size(entry)));
    if (const char* target = archive_entry_hardlink(entry)) {
        member.type = TarMember::Type::hardlink;
        member.link = plain_name(target);
    } else if (const char* link = archive_entry_symlink(entry)) {
        member.type = TarMember::Type::symlink;
        member.link = link;
    } else if (archive_entry_filetype(entry) == AE_IFREG) {
        member.type = TarMember::Type::file;
    } else if (archive_entry_filetype(entry) == AE_IFDIR) {
        member.type = TarMember::Type::folder;
    }
    return member;
}

/// Exceptions must not unwind through libarchive, so callbacks park them here.
struct Input {
    const ByteReader& in;
    std::vector<char> buffer = std::vector<char>(chunk_size);
    std::exception_ptr failure;

    static la_ssize_t read(archive* /*handle*/, void* self, const void** bytes) {
        auto& input = *static_cast<Input*>(self);
        try {
            *bytes = input.buffer.data();
            return static_cast<la_ssize_t>(input.in(input.buffer));
        } catch (...) {
            input.failure = std::current_exception();
            return ARCHIVE_FATAL;
        }
    }
};

}  // namespace

ByteReader decompressed(ByteReader in, std::uint64_t limit, const std::string& what) {
    return [state = std::make_shared<Decompressor>(std::move(in), limit, what)](std::span<char> out) {
        return state->read(out);
    };
}

std::uint64_t unpack_limit(std::uint64_t packed_size) {
    return std::max(limits::unpack_floor, packed_size * limits::unpack_ratio);
}

void read_tar(const ByteReader& in, const std::string& what,
              const std::function<bool(const TarMember&, const ByteReader&)>& visit) {
    Input input{.in = in};
    const Owner<archive, archive_read_free> tar(archive_read_new());
    const auto check = [&](la_ssize_t result) {
        if (input.failure) std::rethrow_exception(input.failure);
        if (result < 0 && result != ARCHIVE_WARN) throw damaged(what, archive_error_string(tar.get()));
        return result;
    };
    archive_read_support_format_tar(tar.get());
    archive_read_support_format_empty(tar.get());
    check(archive_read_open(tar.get(), &input, nullptr, Input::read, nullptr));
    const ByteReader content = [&](std::span<char> buffer) {
        const auto count = check(archive_read_data(tar.get(), buffer.data(), buffer.size()));
        if (count < 0) throw damaged(what, archive_error_string(tar.get()));
        return static_cast<std::size_t>(count);
    };
    archive_entry* entry = nullptr;
    for (std::uint64_t count = 1; check(archive_read_next_header(tar.get(), &entry)) != ARCHIVE_EOF; ++count) {
        if (count > limits::archive_members) {
            throw Error(Kind::input, cat(what, " has over the limit of ", limits::archive_members, " members"),
                        "check where it came from");
        }
        auto member = describe(entry);
        // A sparse member yields far more bytes than the stream holds, past any limit on the stream.
        if (archive_entry_sparse_count(entry) > 0) member.type = TarMember::Type::other;
        if (!visit(member, content)) return;
    }
    drain(in, [](std::string_view) {});  // a checksum may follow the last member
}

struct StoredTarGz::State {
    ByteSink out;
    std::exception_ptr failure;
    Owner<archive, archive_write_free> tar{archive_write_new()};

    static la_ssize_t write(archive* /*handle*/, void* self, const void* bytes, std::size_t size) {
        auto& state = *static_cast<State*>(self);
        try {
            if (state.out) state.out({static_cast<const char*>(bytes), size});
            return static_cast<la_ssize_t>(size);
        } catch (...) {
            state.failure = std::current_exception();
            return ARCHIVE_FATAL;
        }
    }

    void check(la_ssize_t result) const {
        if (failure) std::rethrow_exception(failure);
        if (result < ARCHIVE_WARN)
            throw Error(Kind::internal, cat("cannot write a tar: libarchive error ", archive_errno(tar.get())));
    }
};

StoredTarGz::StoredTarGz(ByteSink out) : state_(std::make_unique<State>()) {
    state_->out = std::move(out);
    auto* tar = state_->tar.get();
    state_->check(archive_write_set_format_pax_restricted(tar));
    state_->check(archive_write_add_filter_gzip(tar));
    state_->check(archive_write_set_options(tar, "gzip:compression-level=0,gzip:!timestamp"));
    state_->check(archive_write_set_bytes_per_block(tar, chunk_size));
    state_->check(archive_write_set_bytes_in_last_block(tar, 1));
    state_->check(archive_write_open(tar, state_.get(), nullptr, State::write, nullptr));
}

// Freeing an unfinished archive would pad it out and close it like a finished one.
StoredTarGz::~StoredTarGz() {
    state_->out = nullptr;
}

void StoredTarGz::add(const std::string& name, std::uint64_t size, unsigned mode, const ByteReader& content) {
    const Owner<archive_entry, archive_entry_free> entry(archive_entry_new());
    archive_entry_set_pathname(entry.get(), name.c_str());
    archive_entry_set_mode(entry.get(), AE_IFREG | mode);
    archive_entry_set_size(entry.get(), static_cast<la_int64_t>(size));
    state_->check(archive_write_header(state_->tar.get(), entry.get()));
    std::uint64_t written = 0;
    drain(content, [&](std::string_view bytes) {
        state_->check(archive_write_data(state_->tar.get(), bytes.data(), bytes.size()));
        written += bytes.size();
    });
    if (written != size) throw Error(Kind::internal, cat(name, " has ", written, " bytes, not ", size));
}

void StoredTarGz::finish() {
    state_->check(archive_write_close(state_->tar.get()));
}

}  // namespace bundle
