#include "cli/progress_view.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <cstdio>

#include "base/process.hpp"

namespace bundle {
namespace {

using namespace std::chrono_literals;

void put(const std::string& text) {
    std::fwrite(text.data(), 1, text.size(), stderr);
}

std::string duration_of(std::uint64_t seconds) {
    if (seconds >= 3600) return cat(seconds / 3600, "h", seconds % 3600 / 60, "m");
    return seconds >= 60 ? cat(seconds / 60, "m", seconds % 60, "s") : cat(seconds, "s");
}

}  // namespace

std::size_t terminal_columns() {
    winsize size{};
    return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

bool is_live_terminal() {
    return isatty(STDERR_FILENO) == 1 && environment("TERM") != "dumb";
}

void ProgressView::watch(const Progress* progress) {
    const std::lock_guard guard(mutex_);
    erase();
    progress_ = progress;
    samples_ = {{Clock::now(), 0}};
    next_draw_ = Clock::now() + (live_ ? 100ms : 10s);
    if (ticker_.joinable()) return;
    ticker_ = std::jthread([this](const std::stop_token& stop) {
        std::unique_lock lock(mutex_);
        while (!wake_.wait_for(lock, stop, 200ms, [&] { return stop.stop_requested(); })) tick();
    });
}

void ProgressView::print(const std::string& line) {
    const std::lock_guard guard(mutex_);
    erase();
    put(line + '\n');
}

void ProgressView::erase() {
    if (drawn_) put("\r\x1b[K");
    drawn_ = false;
}

std::string ProgressView::figures() {
    const auto [now, done] = samples_.back();
    const std::uint64_t total = std::max(progress_->total.load(), done);
    if (progress_->unit == Progress::Unit::items) return cat(done, '/', total);
    const auto rate =
        static_cast<std::uint64_t>(static_cast<double>(done - samples_.front().second) /
                                   std::chrono::duration<double>(now - samples_.front().first).count());
    return cat(human_size(done), '/', human_size(total), "  ", human_size(rate), "/s",
               rate == 0 ? "" : cat("  ", duration_of((total - done) / rate), " left"));
}

void ProgressView::tick() {
    if (progress_ == nullptr) return;
    const auto now = Clock::now();
    samples_.emplace_back(now, progress_->done.load());
    while (samples_.size() > 2 && now - samples_.front().first > 5s) samples_.pop_front();
    if (now < next_draw_) return;
    if (!live_) {
        put(cat(progress_->label, ": ", figures(), '\n'));
        next_draw_ = now + 30s;
        return;
    }
    constexpr std::size_t room_for_text = 58;
    const auto width = std::min<std::size_t>(40, terminal_columns() - std::min(terminal_columns(), room_for_text));
    const auto filled =
        std::min<std::size_t>(width, samples_.back().second * width / std::max<std::uint64_t>(1, progress_->total));
    const auto bar = width < 5 ? "" : cat('[', std::string(filled, '#'), std::string(width - filled, '-'), "] ");
    put(cat('\r', cat(progress_->label, ' ', bar, figures()).substr(0, terminal_columns() - 1), "\x1b[K"));
    drawn_ = true;
}

}  // namespace bundle
