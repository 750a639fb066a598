#include "input/fields.hpp"

#include <map>

#include "base/encoding.hpp"
#include "base/log.hpp"

namespace bundle {
namespace {

std::string label(const Yaml& node) {
    return node.key.empty() ? "this entry" : node.key;
}

bool is_number(const std::string& text) {
    return !text.empty() && text != "." && text.find_first_not_of("0123456789.") == std::string::npos &&
           std::ranges::count(text, '.') <= 1;
}

bool starts_curly(const std::string& text) {
    return has_curly_quotes(text.substr(0, 3));
}

}  // namespace

std::string Fields::where(const Yaml& node) const {
    return node.present() ? cat(file_, ':', node.line) : file_.string();
}

void Fields::fail(const Yaml& node, const std::string& message, const std::string& hint) const {
    problems_.add(Error(Kind::input, message, hint).about(where(node)));
}

void Fields::warn(const Yaml& node, const std::string& message) const {
    bundle::warn(cat(where(node), ": ", message));
}

void Fields::choke(const Yaml& node, const std::string& message) const {
    warn(node, message);
    obstacles_.push_back(Error(Kind::refused, message, "correct that line").about(where(node)));
}

void Fields::attempt(const Yaml& node, const std::function<void()>& work) const {
    problems_.attempt(where(node), work);
}

std::string Fields::text(const Yaml& node) const {
    if (node.type == Yaml::Type::list || node.type == Yaml::Type::map) {
        fail(node, cat(label(node), " must be a single value"), "check the indentation below it");
    } else if (!node.quoted && is_number(node.text)) {
        warn(node, cat(label(node),
                       " is a number where KubeKey wants a string; it is used as typed, but put it in quotes for "
                       "KubeKey"));
    }
    return starts_curly(node.text) ? "" : node.text;  // refuse_pasted has reported it
}

std::string Fields::word(const Yaml& node) const {
    const auto raw = text(node);
    auto value = trim(raw);
    if (value.find_first_of(" \t\n") != std::string::npos) {
        fail(node, cat(label(node), " has a space in it"),
             "check for joined lines, and for a # with no space before it");
        return {};
    }
    if (value != raw)
        warn(node, cat(label(node), " has spaces around it, which KubeKey would keep; they are ignored here"));
    return value;
}

std::string Fields::choice(const Yaml& node, const Strings& allowed, const std::string& otherwise) const {
    const auto typed = word(node);
    if (typed.empty()) return otherwise;
    auto value = lower(typed);
    if (!has(allowed, value)) {
        const auto guess = nearest(value, allowed);
        fail(node, cat(label(node), " is \"", typed, "\", which KubeKey does not know"),
             guess ? cat("did you mean ", *guess, '?') : cat("use one of ", join(allowed)));
        return otherwise;
    }
    if (value != typed)
        choke(node, cat("KubeKey knows ", label(node), " only in lower case; it is read as ", value));
    return value;
}

bool Fields::flag(const Yaml& node, bool otherwise) const {
    if (node.is_null()) return otherwise;
    const auto value = lower(trim(node.text));
    const bool yes = has(Strings{"true", "yes", "on", "y"}, value);
    if (!yes && !has(Strings{"false", "no", "off", "n"}, value)) {
        fail(node, cat(label(node), " must be true or false"), "write true or false, without quotes");
        return otherwise;
    }
    if (node.quoted)
        choke(node,
              cat(label(node), " is in quotes, which KubeKey rejects; it is read as ", yes ? "true" : "false"));
    return yes;
}

const std::vector<Yaml>& Fields::list(const Yaml& node) const {
    static const std::vector<Yaml> none;
    if (node.type == Yaml::Type::list) return node.items;
    if (!node.is_null()) fail(node, cat(label(node), " must be a list"), "start each entry with \"- \"");
    return none;
}

Strings Fields::texts(const Yaml& node) const {
    Strings all;
    for (const auto& item : list(node)) {
        if (auto value = trim(text(item)); !value.empty()) all.push_back(std::move(value));
    }
    return all;
}

const Yaml& Fields::section(const Yaml& node, std::string_view known) const {
    if (node.type != Yaml::Type::map) {
        if (!node.is_null())
            fail(node, cat(label(node), " must be a map of keys"),
                 "check the indentation below it, and for a space after each colon");
        return node;
    }
    const auto names = words(known);
    const auto lower_names = words(lower(known));
    std::map<std::string, int> lines;
    for (const auto& member : node.items) {
        if (has(lower_names, lower(member.key))) {
            if (const auto [first, fresh] = lines.emplace(lower(member.key), member.line); !fresh) {
                fail(member, cat(member.key, " is already set on line ", first->second, ", in another case"),
                     "keep one of the two");
            }
            continue;
        }
        // A key with no value may be the tail of an unquoted password.
        const auto shown = member.is_null() ? "" : cat(" \"", member.key, '"');
        const auto guess = nearest(member.key, names);
        warn(member, cat("KubeKey ignores the unknown key", shown,
                         guess ? cat("; did you mean ", *guess, '?') : "; is its indentation right?"));
    }
    return node;
}

void Fields::refuse_pasted(const Yaml& node) const {
    if (starts_curly(node.key) || (!node.quoted && starts_curly(node.text))) {
        fail(node, "curly quotes (“ ” or ‘ ’) are not YAML quotes and would become part of the value",
             "retype them as plain \" quotes; the file looks pasted from a web page");
    } else if (contains(node.key, "\u00a0") || contains(node.key, "\u3000") || contains(node.key, "：")) {
        fail(node, "a no-break space or a full-width character stands where YAML needs a plain one",
             "retype the line; the file looks pasted from a web page");
    }
    for (const auto& item : node.items) refuse_pasted(item);
}

Path Fields::locate(const std::string& path) const {
    const auto beside = folder_of(file_) / path;
    return !is_file(path) && !is_folder(path) && (is_file(beside) || is_folder(beside)) ? beside : Path(path);
}

}  // namespace bundle
