#include "cli/console.hpp"

#include <unistd.h>

#include <csignal>
#include <cstdio>

#include "base/encoding.hpp"
#include "base/interrupt.hpp"
#include "base/process.hpp"
#include "cli/program_name.hpp"

namespace bundle {
namespace {

constexpr const char* red = "\x1b[1;31m";
constexpr const char* yellow = "\x1b[1;33m";
constexpr const char* cyan = "\x1b[1;36m";

/// Messages quote a command as `bundle ...`, whatever the program is called.
std::string renamed(const std::string& text) {
    return replace_all(text, "`bundle ", cat('`', program_name(), ' '));
}

std::string safe(const std::string& text) {
    return printable(mask_userinfo(renamed(text)));
}

int exit_code(Kind kind) {
    switch (kind) {
        case Kind::interrupted:
            return 128 + (stop_signal() != 0 ? stop_signal() : SIGINT);
        case Kind::input:
            return 2;
        case Kind::not_found:
            return 3;
        case Kind::auth:
            return 4;
        case Kind::network:
            return 5;
        case Kind::integrity:
            return 6;
        case Kind::refused:
            return 7;
        case Kind::io:
            return 8;
        case Kind::internal:
            break;
    }
    return 1;
}

Json to_json(const Error& error) {
    return Json::object({{"kind", name_of(error.kind)},
                         {"item", safe(error.item)},
                         {"message", safe(error.what())},
                         {"hint", safe(error.hint)}})
        .set_if_any("context", Json::array(error.context, safe));
}

}  // namespace

Console::Console(Mode mode) : mode_(mode), colour_(live_ && environment("NO_COLOR").empty()) {
    set_listener(this);
}

Console::~Console() {
    set_listener(nullptr);
}

void Console::line(const std::string& text) {
    if (mode_.json) return;
    const auto bytes = printable(renamed(text)) + '\n';
    if (std::fwrite(bytes.data(), 1, bytes.size(), stdout) != bytes.size()) output_failure_ = errno;
}

void Console::text(const std::string& lines) {
    for (const auto& one : split(lines.ends_with('\n') ? lines.substr(0, lines.size() - 1) : lines, '\n'))
        line(one);
}

void Console::table(const std::vector<Strings>& rows) {
    constexpr std::size_t widest = 60;
    std::vector<std::size_t> widths;
    for (const auto& row : rows) {
        widths.resize(std::max(widths.size(), row.size()));
        for (std::size_t i = 0; i < row.size(); ++i)
            widths[i] = std::max(widths[i], row[i].size() <= widest ? row[i].size() : 0);
    }
    for (const auto& row : rows) {
        std::string text;
        for (std::size_t i = 0; i < row.size(); ++i)
            text += cat("  ", row[i], std::string(widths[i] - std::min(widths[i], row[i].size()), ' '));
        line(text.substr(0, text.find_last_not_of(' ') + 1));
    }
}

void Console::summary(const std::string& text) {
    if (!mode_.quiet) line(text);
}

void Console::flush() {
    if (std::fflush(stdout) != 0) output_failure_ = errno;
}

void Console::tell(const std::string& label, const char* colour, const std::string& text) {
    view_.print(cat(colour_ && colour != nullptr ? cat(colour, label, "\x1b[0m") : label,
                    live_ ? wrapped(safe(text), label.size(), 4, terminal_columns() - 1) : safe(text)));
}

void Console::message(Level level, const std::string& text) {
    if (level == Level::debug) {
        if (mode_.verbose) tell("debug: ", nullptr, text);
        return;
    }
    const std::lock_guard guard(mutex_);
    if (!said_.insert(text).second) return;
    (level == Level::note ? notes_ : warnings_).push_back(text);
    if (mode_.quiet && level == Level::warning) held_back_.push_back(text);
    if (!mode_.quiet || level == Level::omission)
        tell(level == Level::note ? "note: " : "warning: ", level == Level::note ? nullptr : yellow, text);
}

void Console::watch(const Progress* progress) {
    if (!mode_.quiet) view_.watch(progress);
}

/// Errors with one cause are told once, with all their items; a hint that holds for several follows the last.
void Console::report(const std::vector<Error>& errors) {
    std::vector<std::pair<const Error*, Strings>> groups;
    std::map<std::string, std::size_t> by_message;
    for (const auto& error : errors) {
        const auto [place, fresh] = by_message.try_emplace(error.what() + error.hint, groups.size());
        if (fresh) groups.emplace_back(&error, Strings{});
        if (!error.item.empty()) groups[place->second].second.push_back(error.item);
    }
    for (auto group = groups.begin(); group != groups.end(); ++group) {
        const auto& [error, items] = *group;
        const bool prefix = items.size() == 1 && !contains(error->what(), items.front());
        tell("error: ", red, cat(prefix ? items.front() + ": " : "", error->what()));
        for (const auto& item : items.size() > 1 ? items : Strings{}) tell("  for ", nullptr, item);
        for (const auto& doing : items.size() > 1 ? Strings{} : error->context) tell("  while ", nullptr, doing);
        const auto next = std::next(group);
        if (!error->hint.empty() && (next == groups.end() || next->first->hint != error->hint))
            tell("hint: ", cyan, error->hint);
    }
}

int Console::finish(const std::vector<Error>& errors) {
    if (mode_.json) {
        result_.set("ok", errors.empty()).set("errors", Json::array(errors, [](const Error& error) {
                                                  return to_json(error);
                                              }));
        const auto bytes =
            result_.set("warnings", Json::array(warnings_, safe)).set("notes", Json::array(notes_, safe)).pretty();
        if (std::fwrite(bytes.data(), 1, bytes.size(), stdout) != bytes.size()) output_failure_ = errno;
    }
    flush();
    for (const auto& warning : errors.empty() ? Strings{} : held_back_) tell("warning: ", yellow, warning);
    report(errors);
    if (!errors.empty()) return exit_code(std::ranges::min(errors, {}, &Error::kind).kind);
    if (output_failure_ == 0) return 0;
    // A reader that has gone, as `head` does, needs no explanation.
    if (output_failure_ != EPIPE)
        tell("error: ", red,
             "cannot write to standard output: " + std::generic_category().message(output_failure_));
    return exit_code(Kind::io);
}

}  // namespace bundle
