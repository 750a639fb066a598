#include "base/pool.hpp"

#include <condition_variable>
#include <exception>
#include <mutex>
#include <thread>
#include <vector>

#include "base/interrupt.hpp"

namespace bundle {

void parallel_for(std::size_t count, const Width& width, const std::function<void(std::size_t)>& work) {
    std::mutex mutex;
    std::condition_variable all_started;
    std::size_t next = 0;
    std::exception_ptr failure;
    const auto worker = [&] {
        std::unique_lock lock(mutex);
        while (next < count) {
            const auto index = next++;
            lock.unlock();
            try {
                check_interrupt();
                work(index);
                lock.lock();
            } catch (...) {
                lock.lock();
                if (!failure) failure = std::current_exception();
                next = count;
            }
        }
        all_started.notify_one();
    };
    {
        std::vector<std::jthread> threads;
        std::unique_lock lock(mutex);
        while (next < count) {
            while (threads.size() < std::min(count, width())) threads.emplace_back(worker);
            all_started.wait_for(lock, std::chrono::milliseconds(20));
        }
    }
    if (failure) std::rethrow_exception(failure);
}

std::size_t core_count() {
    return std::max(1U, std::thread::hardware_concurrency());
}

}  // namespace bundle
