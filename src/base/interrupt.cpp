#include "base/interrupt.hpp"

#include <unistd.h>

#include <atomic>
#include <csignal>
#include <thread>

#include "base/error.hpp"

namespace bundle {
namespace {

std::atomic<int> received = 0;

void on_signal(int number) {
    if (received.exchange(number) != 0) _exit(128 + number);
}

}  // namespace

void install_signal_handlers() {
    struct sigaction action{};
    action.sa_handler = on_signal;
    sigaction(SIGINT, &action, nullptr);
    sigaction(SIGTERM, &action, nullptr);
    // Under nohup a dropped SSH session must not stop the work.
    if (std::signal(SIGHUP, SIG_IGN) != SIG_IGN) sigaction(SIGHUP, &action, nullptr);
    std::signal(SIGPIPE, SIG_IGN);
    std::signal(SIGXFSZ, SIG_IGN);
}

int stop_signal() {
    return received;
}

void check_interrupt() {
    if (received != 0) throw Error(Kind::interrupted, "interrupted", "run the same command again to go on");
}

void pause_for(std::chrono::nanoseconds duration) {
    using Clock = std::chrono::steady_clock;
    for (const auto end = Clock::now() + duration; Clock::now() < end;) {
        check_interrupt();
        std::this_thread::sleep_until(std::min(end, Clock::now() + std::chrono::milliseconds(50)));
    }
}

}  // namespace bundle
