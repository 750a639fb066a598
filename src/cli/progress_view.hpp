#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <set>
#include <thread>

#include "base/log.hpp"

namespace bundle {

/// Whether standard error is a terminal that can redraw a line.
bool is_live_terminal();
std::size_t terminal_columns();

/// Standard error: a live bar on a terminal, a plain line now and then anywhere else, and messages between them.
class ProgressView {
public:
    void watch(const Progress* progress);
    void print(const std::string& line);

private:
    using Clock = std::chrono::steady_clock;

    void tick();
    std::string figures();
    void erase();

    const bool live_ = is_live_terminal();
    std::mutex mutex_;
    const Progress* progress_ = nullptr;
    std::deque<std::pair<Clock::time_point, std::uint64_t>> samples_;  // of the last few seconds
    Clock::time_point next_draw_;
    bool drawn_ = false;
    std::condition_variable_any wake_;
    std::jthread ticker_;
};

}  // namespace bundle
