#include "archive/verify.hpp"

#include "base/log.hpp"
#include "base/pool.hpp"

namespace bundle {

Verdict verify_bundle(Bundle& bundle) {
    Verdict verdict{.faults = bundle.frame_faults()};
    auto blobs = bundle.layout().blobs();
    std::ranges::sort(blobs, std::greater{}, [](const Layout::Blob& blob) { return blob.descriptor.size; });
    Progress progress("verifying", bundle.layout().size());
    std::mutex mutex;
    std::map<Digest, Error> causes;
    parallel_for(blobs.size(), core_count, [&](std::size_t index) {
        const auto& blob = blobs[index].descriptor;
        try {
            drain(verified(blob, bundle.open(blob)),
                  [&](std::string_view bytes) { progress.done += bytes.size(); });
        } catch (const Error& error) {
            if (error.kind == Kind::interrupted) throw;
            const auto place = bundle.storage().locate({blobs[index].offset, blob.size});
            const std::lock_guard guard(mutex);
            verdict.damaged.insert(blob.digest);
            // Only the storage names an item: a volume or file that is missing or cut short.
            causes.emplace(
                blob.digest,
                !error.item.empty()
                    ? Error(Kind::integrity, cat("cannot be checked without the whole of ", error.item), error.hint)
                    : Error(Kind::integrity,
                            cat("blob ", blob.digest.brief(), " in ", place,
                                error.kind == Kind::io ? cat(" is unreadable: ", error.what()) : " is damaged"),
                            "copy the file again; or `bundle verify --receipt FILE`, and `bundle build --since "
                            "FILE` then carries only the damage"));
        }
    });
    if (verdict.damaged.empty()) return verdict;
    std::set<std::string> said;
    for (const auto& [digest, users] : bundle.lock().users_of(verdict.damaged)) {
        for (const auto& user : users) {
            if (said.insert(causes.at(digest).what() + user).second)
                verdict.faults.push_back(causes.at(digest).about(user));
        }
    }
    return verdict;
}

void stream_bundle(Bundle& bundle, const ByteSink& out) {
    std::uint64_t done = 0;
    auto next = bundle.layout().blobs().begin();
    bundle.layout().each_fixed([&](std::uint64_t offset, std::string_view bytes) {
        for (; done < offset; ++next) {
            drain(verified(next->descriptor, bundle.open(next->descriptor)), out);
            done += next->descriptor.size;
        }
        out(bytes);
        done += bytes.size();
    });
}

}  // namespace bundle
