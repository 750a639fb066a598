#include "base/log.hpp"

#include <mutex>
#include <set>

#include "base/text.hpp"

namespace bundle {
namespace {

std::atomic<Listener*> current = nullptr;
std::mutex secrets_mutex;
std::set<std::string> secrets;

void say(Level level, const std::string& text) {
    if (auto* listener = current.load()) listener->message(level, text);
}

void watch(const Progress* progress) {
    if (auto* listener = current.load()) listener->watch(progress);
}

}  // namespace

void set_listener(Listener* listener) {
    current = listener;
}
void debug(const std::string& text) {
    say(Level::debug, text);
}
void note(const std::string& text) {
    say(Level::note, text);
}
void warn(const std::string& text) {
    say(Level::warning, text);
}

void warn_omitted(const std::string& text) {
    say(Level::omission, text);
}

Progress::Progress(std::string what, std::uint64_t amount, Unit counted)
    : label(std::move(what)), unit(counted), total(amount) {
    watch(this);
}

Progress::~Progress() {
    watch(nullptr);
}

void remember_secret(const std::string& secret) {
    const std::lock_guard guard(secrets_mutex);
    if (secret.size() >= 3) secrets.insert(secret);
}

std::string mask_secrets(std::string text) {
    const std::lock_guard guard(secrets_mutex);
    for (const auto& secret : secrets) text = replace_all(std::move(text), secret, "***");
    return text;
}

std::string mask_userinfo(std::string text) {
    for (auto at = text.find("://"); at != std::string::npos; at = text.find("://", at + 3)) {
        const auto start = at + 3;
        const auto url = std::string_view(text).substr(start, text.find_first_of(" \n", start) - start);
        const auto sign = url.rfind('@');
        if (sign == std::string_view::npos || url.substr(sign).starts_with("@sha256:")) continue;
        // A slash before any colon starts the path; a later one may be part of a password that was not escaped.
        if (url.find('/') < std::min(sign, url.find(':'))) continue;
        text.replace(start, sign, "***");
    }
    return text;
}

}  // namespace bundle
