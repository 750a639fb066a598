#include "lock/stash.hpp"

#include "base/limits.hpp"
#include "base/text.hpp"

namespace bundle {
namespace {

constexpr std::uint64_t memory_budget = 16 * mib;
constexpr std::string_view infix = ".partial.spool-";
/// What was read last may not have reached the bundle when a kill comes, so its space is given back later.
constexpr std::uint64_t discard_lag = mib;

/// No digest vouches for half a spool, so it is trusted only while the page cache that it went through lasts.
std::string boot_id() {
    const Path path = "/proc/sys/kernel/random/boot_id";
    return is_file(path) ? read_file(path, kib) : "";
}

}  // namespace

Stash::Stash(Path output) : output_(std::move(output)) {
    for (const auto& path : files()) {
        if (const auto digest = Digest::try_parse("sha256:" + after_last(path.native(), '-')))
            large_.emplace(*digest, File::open_or_create(path));
    }
}

std::vector<Path> Stash::files() const {
    auto found = files_in(folder_of(output_));
    std::erase_if(found, [&](const Path& path) {
        return !path.filename().native().starts_with(cat(output_.filename(), infix));
    });
    return found;
}

std::optional<File> Stash::spool(const std::string& identity, bool resume) const {
    if (output_.empty()) return std::nullopt;
    const auto boot = boot_id();
    auto file = File::open_or_create(cat(output_, infix, Digest::of(boot + identity).hex().substr(0, 32)));
    if (!resume || boot.empty()) file.resize(0);
    return file;
}

void Stash::settle() {
    for (auto& [digest, file] : large_) {
        const Path name = cat(output_, infix, digest.hex());
        rename_file(file.path(), name);
        file = File::open_or_create(name);
    }
}

void Stash::remove_files() const {
    std::ranges::for_each(files(), remove_file);
}

void Stash::require_room_for(std::uint64_t bytes) const {
    if (output_.empty()) return;
    for (const auto& path : files()) bytes -= std::min(bytes, File::open(path).allocated());
    require_room(folder_of(output_), bytes, 0);
}

void Stash::keep(const Digest& digest, std::string bytes) {
    const std::lock_guard guard(mutex_);
    const auto size = bytes.size();
    if (in_memory_ + size <= memory_budget && small_.emplace(digest, std::move(bytes)).second) in_memory_ += size;
}

void Stash::keep(const Digest& digest, File file) {
    const std::lock_guard guard(mutex_);
    large_.insert_or_assign(digest, std::move(file));
}

std::uint64_t Stash::on_disk() const {
    const std::lock_guard guard(mutex_);
    std::uint64_t total = 0;
    for (const auto& [digest, file] : large_) total += file.allocated();
    return total;
}

bool Stash::holds(const Digest& digest) const {
    const std::lock_guard guard(mutex_);
    return small_.contains(digest) || large_.contains(digest);
}

void Stash::read(const Descriptor& blob, ByteRange part, const ByteSink& out) {
    std::unique_lock lock(mutex_);
    if (const auto found = small_.find(blob.digest); found != small_.end()) {
        const std::string_view bytes = found->second;
        lock.unlock();
        out(bytes.substr(std::min(part.offset, bytes.size()), part.length));
        return;
    }
    const auto& file = large_.at(blob.digest);
    lock.unlock();
    drain(
        [&, start = part.offset](std::span<char> buffer) {
            const auto count =
                file.read_at(part.offset, buffer.first(std::min<std::uint64_t>(buffer.size(), part.length)));
            part = {part.offset + count, part.length - count};
            const auto behind = part.length == 0 ? part.offset : part.offset - std::min(part.offset, discard_lag);
            if (behind > start) file.discard({start, behind - start});
            return count;
        },
        out);
}

}  // namespace bundle
