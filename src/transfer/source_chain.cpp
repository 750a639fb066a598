#include "transfer/source_chain.hpp"

#include "base/log.hpp"
#include "base/text.hpp"

namespace bundle {

std::size_t SourceChain::next_holder(const Digest& digest, std::size_t from) const {
    while (from < stores_.size() && !stores_[from]->holds(digest)) ++from;
    return from;
}

BlobStore* SourceChain::current(const Digest& digest) const {
    const std::lock_guard guard(mutex_);
    const auto moved_on = first_trusted_.find(digest);
    const auto index = moved_on == first_trusted_.end() ? next_holder(digest, 0) : moved_on->second;
    return index < stores_.size() ? stores_[index] : nullptr;
}

BlobStore& SourceChain::require(const Digest& digest) const {
    if (auto* store = current(digest)) return *store;
    throw Error(Kind::refused, cat("blob ", digest, " is not in this bundle"),
                "it is a delta: give its base with --reuse");
}

bool SourceChain::holds(const Digest& digest) const {
    return current(digest) != nullptr;
}

void SourceChain::read(const Descriptor& blob, ByteRange part, const ByteSink& out) {
    require(blob.digest).read(blob, part, out);
}

ByteReader SourceChain::open(const Descriptor& blob) {
    return require(blob.digest).open(blob);
}

bool SourceChain::splits(const Descriptor& blob) {
    auto* store = current(blob.digest);
    return store != nullptr && store->splits(blob);
}

bool SourceChain::distrust(const Descriptor& blob) {
    const std::lock_guard guard(mutex_);
    auto& trusted = first_trusted_.try_emplace(blob.digest, next_holder(blob.digest, 0)).first->second;
    const auto next = next_holder(blob.digest, trusted + 1);
    if (next >= stores_.size()) return false;
    warn(cat("blob ", blob.digest.brief(), " from ", stores_[trusted]->name(), " is damaged; taking it ",
             stores_[next] == stores_[trusted] ? "again" : "from " + stores_[next]->name()));
    trusted = next;
    return true;
}

}  // namespace bundle
