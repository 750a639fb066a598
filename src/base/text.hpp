#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace bundle {

using Strings = std::vector<std::string>;

/// Joins strings, numbers, paths and anything with a `str()`.
template <class... Parts>
std::string cat(const Parts&... parts) {
    std::string out;
    const auto append = [&out]<class Part>(const Part& part) {
        if constexpr (std::is_arithmetic_v<Part> && !std::is_same_v<Part, char>) {
            out += std::to_string(part);
        } else if constexpr (requires { part.str(); }) {
            out += part.str();
        } else if constexpr (requires { part.native(); }) {
            out += part.native();
        } else {
            out += part;
        }
    };
    (append(parts), ...);
    return out;
}

template <class Range>
std::string join(const Range& parts, std::string_view separator = ", ") {
    std::string out;
    bool first = true;
    for (const auto& part : parts) {
        if (!first) out += separator;
        out += cat(part);
        first = false;
    }
    return out;
}

template <class Range, class Value>
bool has(const Range& range, const Value& value) {
    return std::find(std::begin(range), std::end(range), value) != std::end(range);
}

template <class Value>
void add_once(std::vector<Value>& values, const std::type_identity_t<Value>& value) {
    if (!has(values, value)) values.push_back(value);
}

bool contains(std::string_view text, std::string_view part);
Strings split(std::string_view text, char separator);
/// The trimmed, non-empty parts between any of the separators.
Strings words(std::string_view text, std::string_view separators = " \t");
/// The text before and after the first separator; without one, all of it and nothing.
std::pair<std::string, std::string> cut(std::string_view text, std::string_view separator);
/// The text after the last separator; without one, all of it.
std::string after_last(std::string_view text, char separator);
/// Drops white space at both ends, the Unicode spaces that web pages and Chinese input methods add included.
std::string trim(std::string_view text);
std::string lower(std::string_view text);
std::string replace_all(std::string text, std::string_view from, std::string_view to);
/// Joins the non-empty parts with "/".
std::string join_path(const Strings& parts);

std::optional<std::uint64_t> parse_number(std::string_view text);
/// "700M", "4G", "1.5GiB", "500kB": K, M, G, T and KiB… count in 1024s, kB, MB… in 1000s.
std::optional<std::uint64_t> parse_size(std::string_view text);
std::string human_size(std::uint64_t bytes);
/// "1 image", "2 images".
std::string count_of(std::uint64_t count, std::string_view noun);

/// Broken at spaces to fit `width`, for text that starts at `column` and goes on at `indent`.
std::string wrapped(std::string_view text, std::size_t column, std::size_t indent, std::size_t width);

bool glob_matches(const std::string& pattern, const std::string& text);
/// The candidate that `text` is most likely a misspelling of.
std::optional<std::string> nearest(std::string_view text, const Strings& candidates);

}  // namespace bundle
