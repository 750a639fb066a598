#pragma once

#include <atomic>
#include <cstdint>
#include <string>
#include <string_view>

namespace bundle {

class Progress;

enum class Level : std::uint8_t { debug, note, warning, omission };

/// Receives what the lower layers have to say; they never print. Called from any thread.
struct Listener {
    virtual ~Listener() = default;
    virtual void message(Level level, const std::string& text) = 0;
    /// The work now under way, or null when it has ended.
    virtual void watch(const Progress* progress) = 0;
};

void set_listener(Listener* listener);
void debug(const std::string& text);
void note(const std::string& text);
void warn(const std::string& text);
/// A warning that something wanted is left out, which not even --quiet hides.
void warn_omitted(const std::string& text);

/// Counts work for as long as it lives.
class Progress {
public:
    enum class Unit : std::uint8_t { bytes, items };
    Progress(std::string what, std::uint64_t amount, Unit counted = Unit::bytes);
    ~Progress();
    Progress(const Progress&) = delete;
    Progress& operator=(const Progress&) = delete;

    const std::string label;
    const Unit unit;
    std::atomic<std::uint64_t> total;
    std::atomic<std::uint64_t> done = 0;
};

/// Registers a password or token, so that `mask_secrets` hides it where a server or program echoes it.
void remember_secret(const std::string& secret);
/// For foreign text only: a password that is also a common word would garble our own messages.
std::string mask_secrets(std::string text);
/// Hides the `user:password@` of every URL in the text.
std::string mask_userinfo(std::string text);

}  // namespace bundle
