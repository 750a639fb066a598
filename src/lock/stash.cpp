#include "lock/stash.hpp"

#include "base/limits.hpp"

namespace bundle {
namespace {

constexpr std::uint64_t memory_budget = 16 * mib;

}  // namespace

void Stash::keep(const Digest& digest, std::string bytes) {
    const std::lock_guard guard(mutex_);
    const auto size = bytes.size();
    if (in_memory_ + size <= memory_budget && small_.emplace(digest, std::move(bytes)).second) in_memory_ += size;
}

void Stash::keep(const Digest& digest, File file) {
    const std::lock_guard guard(mutex_);
    large_.emplace(digest, std::move(file));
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
        [&](std::span<char> buffer) {
            const auto count =
                file.read_at(part.offset, buffer.first(std::min<std::uint64_t>(buffer.size(), part.length)));
            file.discard({part.offset, count});
            part = {part.offset + count, part.length - count};
            return count;
        },
        out);
}

}  // namespace bundle
