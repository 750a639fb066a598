#include "base/stream.hpp"

#include <condition_variable>
#include <memory>
#include <mutex>
#include <thread>

#include "base/error.hpp"
#include "base/interrupt.hpp"
#include "base/text.hpp"

namespace bundle {
namespace {

class Pipe {
public:
    explicit Pipe(std::function<void(const ByteSink&)> producer)
        : thread_([this, run = std::move(producer)] { produce(run); }) {}
    Pipe(const Pipe&) = delete;
    Pipe& operator=(const Pipe&) = delete;
    ~Pipe() {
        const std::lock_guard guard(mutex_);
        abandoned_ = true;
        changed_.notify_all();
    }

    std::size_t read(std::span<char> buffer) {
        if (taken_ == front_.size()) {
            std::unique_lock lock(mutex_);
            changed_.wait(lock, [&] { return !back_.empty() || ended_; });
            if (back_.empty() && failure_) std::rethrow_exception(failure_);
            front_.swap(back_);
            back_.clear();
            taken_ = 0;
            changed_.notify_all();
        }
        const auto count = front_.copy(buffer.data(), buffer.size(), taken_);
        taken_ += count;
        return count;
    }

private:
    struct Abandoned : std::exception {};

    void produce(const std::function<void(const ByteSink&)>& producer) {
        std::exception_ptr failure;
        try {
            producer([&](std::string_view bytes) {
                std::unique_lock lock(mutex_);
                changed_.wait(lock, [&] { return back_.size() < chunk_size / 2 || abandoned_; });
                if (abandoned_) throw Abandoned{};
                back_ += bytes;
                changed_.notify_all();
            });
        } catch (...) {
            failure = std::current_exception();
        }
        const std::lock_guard guard(mutex_);
        failure_ = std::move(failure);
        ended_ = true;
        changed_.notify_all();
    }

    std::mutex mutex_;
    std::condition_variable changed_;
    std::string front_, back_;  // the reader's and the producer's
    std::size_t taken_ = 0;
    bool ended_ = false, abandoned_ = false;
    std::exception_ptr failure_;
    std::jthread thread_;  // last: it starts after, and ends before, everything that it uses
};

}  // namespace

ByteReader reader_of(std::string_view bytes) {
    return [bytes](std::span<char> buffer) mutable {
        const auto count = bytes.copy(buffer.data(), buffer.size());
        bytes.remove_prefix(count);
        return count;
    };
}

void drain(const ByteReader& in, const ByteSink& out) {
    const auto buffer = std::make_unique_for_overwrite<char[]>(chunk_size);
    while (const auto count = in({buffer.get(), chunk_size})) {
        check_interrupt();
        out({buffer.get(), count});
    }
}

std::string read_all(const ByteReader& in, std::uint64_t limit, std::string_view what) {
    std::string all;
    drain(in, [&](std::string_view bytes) {
        if (all.size() + bytes.size() > limit) {
            throw Error(Kind::input, cat(what, " is over the limit of ", human_size(limit)),
                        "check that it is the right file");
        }
        all += bytes;
    });
    return all;
}

std::size_t fill(const ByteReader& in, std::span<char> buffer) {
    std::size_t filled = 0;
    while (filled < buffer.size()) {
        const auto count = in(buffer.subspan(filled));
        if (count == 0) break;
        filled += count;
    }
    return filled;
}

ByteReader pull_from(std::function<void(const ByteSink&)> producer) {
    return
        [pipe = std::make_shared<Pipe>(std::move(producer))](std::span<char> buffer) { return pipe->read(buffer); };
}

}  // namespace bundle
