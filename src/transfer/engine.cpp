#include "transfer/engine.hpp"

#include <atomic>
#include <deque>
#include <set>

#include "base/limits.hpp"
#include "base/log.hpp"
#include "base/text.hpp"

namespace bundle {
namespace {

constexpr std::uint64_t shortest_part = 8 * mib;

/// Counts what passes, and stops transfers under way once the copy is called off.
class MeteredSource : public BlobSource {
public:
    struct CalledOff : std::exception {};

    MeteredSource(BlobSource& inner, Progress& progress) : inner_(inner), progress_(progress) {}

    void read(const Descriptor& blob, ByteRange part, const ByteSink& out) override {
        inner_.read(blob, part, [&](std::string_view bytes) {
            out(bytes);
            count(bytes.size());
        });
    }
    ByteReader open(const Descriptor& blob) override {
        return [this, in = inner_.open(blob)](std::span<char> buffer) { return count(in(buffer)); };
    }

    std::atomic<bool> called_off = false;

private:
    std::size_t count(std::size_t bytes) {
        if (called_off) throw CalledOff{};
        progress_.done += bytes;
        return bytes;
    }

    BlobSource& inner_;
    Progress& progress_;
};

class Copy {
public:
    Copy(BlobSource& from, BlobSink& to, const CopyOptions& options)
        : from_(from), to_(to), options_(options), progress_(options.label, 0), metered_(from, progress_) {}

    std::map<Digest, Error> run(const std::vector<Descriptor>& blobs) {
        plan(blobs);
        parallel_for(parts_.size(), options_.width, [&](std::size_t index) { work(parts_[index]); });
        return std::move(failures_);
    }

private:
    struct Job {
        const Descriptor* blob = nullptr;
        std::atomic<std::size_t> parts_left = 0;
        std::atomic<bool> start_over = false, failed = false;
    };
    struct Part {
        Job* job;
        ByteRange range;
    };

    void plan(const std::vector<Descriptor>& blobs) {
        std::set<Digest> seen;
        std::uint64_t total = 0;
        for (const auto& blob : blobs) {
            if (!seen.insert(blob.digest).second) continue;
            jobs_.emplace_back().blob = &blob;
            total += blob.size;
        }
        // No part is so long that one connection is still busy with it when the others have done all the rest.
        const auto longest = std::max(shortest_part, total / options_.width() / 2);
        for (auto& job : jobs_) {
            const bool split = options_.width() > 1 && from_.splits(*job.blob);
            auto ranges = to_.missing(*job.blob, split ? longest : limits::blob);
            if (ranges.empty()) ranges.push_back({job.blob->size, 0});  // nothing to fetch, but still to commit
            job.parts_left = ranges.size();
            for (const auto& range : ranges) {
                parts_.push_back({&job, range});
                progress_.total += range.length;
            }
        }
        std::ranges::stable_sort(parts_, std::greater{}, [](const Part& part) { return part.job->blob->size; });
    }

    void work(const Part& part) {
        auto& job = *part.job;
        if (metered_.called_off || job.failed) return;
        try {
            if (!job.start_over && (part.range.length > 0 || job.blob->size == 0)) put(job, part.range);
            if (--job.parts_left == 0) finish(job, part.range.length != job.blob->size);
        } catch (const MeteredSource::CalledOff&) {
            job.failed = true;
        } catch (const Error& error) {
            if (error.kind == Kind::interrupted) throw;
            job.failed = true;
            if (!options_.keep_going && error.kind != Kind::not_found && error.kind != Kind::integrity)
                metered_.called_off = true;
            const std::lock_guard guard(mutex_);
            failures_.emplace(job.blob->digest, error);
        }
    }

    void put(Job& job, ByteRange range) {
        try {
            to_.put(*job.blob, range, metered_);
        } catch (const CannotSeek&) {
            job.start_over = true;
        } catch (const Error& error) {
            if (error.kind != Kind::integrity || !from_.distrust(*job.blob)) throw;
            job.start_over = true;
        }
    }

    /// `pieced`: the blob holds bytes from several requests or an earlier run, so a mismatch may be no source's
    /// fault.
    void finish(Job& job, bool pieced) {
        const auto& blob = *job.blob;
        for (;;) {
            while (job.start_over.exchange(false)) {
                progress_.total += blob.size;
                pieced = false;
                put(job, {0, blob.size});
            }
            try {
                to_.commit(blob);
                return;
            } catch (const Error& error) {
                if (error.kind != Kind::integrity || !(pieced || from_.distrust(blob))) throw;
                debug(cat(blob.digest, " came out wrong and is taken again"));
                job.start_over = true;
            }
        }
    }

    BlobSource& from_;
    BlobSink& to_;
    const CopyOptions& options_;
    Progress progress_;
    MeteredSource metered_;
    std::deque<Job> jobs_;
    std::vector<Part> parts_;
    std::mutex mutex_;
    std::map<Digest, Error> failures_;
};

}  // namespace

std::map<Digest, Error> copy_blobs(const std::vector<Descriptor>& blobs, BlobSource& from, BlobSink& to,
                                   const CopyOptions& options) {
    return Copy(from, to, options).run(blobs);
}

}  // namespace bundle
