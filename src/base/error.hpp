#pragma once

#include <chrono>
#include <concepts>
#include <cstdint>
#include <functional>
#include <mutex>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace bundle {

/// Decides the exit code. When errors of several kinds meet, the one listed first wins.
enum class Kind : std::uint8_t { interrupted, internal, input, integrity, auth, not_found, refused, io, network };

/// How long repeating the failed work is worth it.
enum class Retry : std::uint8_t { never, briefly, fully };

struct Error : std::runtime_error {
    Error(Kind error_kind, const std::string& message, std::string next_step = {})
        : std::runtime_error(message), kind(error_kind), hint(std::move(next_step)) {}

    /// This error, as one about the named image, file or line.
    Error about(std::string name) const;
    Error retried(Retry how) const;

    Kind kind;
    std::string hint;
    std::string item;
    std::vector<std::string> context;  // innermost first
    Retry retry = Retry::never;
    std::optional<std::chrono::seconds> retry_after;
    int status = 0;  // of the HTTP reply that caused it
};

/// Several errors that are reported together.
struct ErrorList : std::runtime_error {
    explicit ErrorList(std::vector<Error> all) : std::runtime_error(all.front().what()), errors(std::move(all)) {}
    std::vector<Error> errors;
};

/// Collects errors from any thread, so that one run reports all of them.
class Problems {
public:
    void add(Error error);
    /// Runs `work` and keeps what it throws, naming `item` in errors that name none. Interruption passes through.
    bool attempt(const std::string& item, const std::function<void()>& work);
    bool empty() const;
    /// Throws an ErrorList, in the natural order of the items, if anything was collected.
    void raise() const;

private:
    mutable std::mutex mutex_;
    std::vector<Error> errors_;
};

decltype(auto) with_context(std::string_view doing, std::invocable auto&& work) {
    try {
        return work();
    } catch (Error& error) {
        error.context.emplace_back(doing);
        throw;
    }
}

std::string_view name_of(Kind kind);

}  // namespace bundle
