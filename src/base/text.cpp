#include "base/text.hpp"

#include <fnmatch.h>

#include <array>
#include <charconv>
#include <cmath>
#include <cstdio>
#include <numeric>

namespace bundle {
namespace {

std::size_t edit_distance(std::string_view a, std::string_view b) {
    std::vector<std::size_t> row(b.size() + 1);
    std::iota(row.begin(), row.end(), 0);
    for (const char letter : a) {
        std::size_t diagonal = row[0]++;
        for (std::size_t j = 1; j <= b.size(); ++j) {
            const std::size_t best =
                std::min({row[j] + 1, row[j - 1] + 1, diagonal + (letter == b[j - 1] ? 0 : 1)});
            diagonal = row[j];
            row[j] = best;
        }
    }
    return row.back();
}

}  // namespace

bool contains(std::string_view text, std::string_view part) {
    return text.find(part) != std::string_view::npos;
}

Strings split(std::string_view text, char separator) {
    Strings parts;
    for (auto at = text.find(separator); at != std::string_view::npos; at = text.find(separator)) {
        parts.emplace_back(text.substr(0, at));
        text.remove_prefix(at + 1);
    }
    parts.emplace_back(text);
    return parts;
}

Strings words(std::string_view text, std::string_view separators) {
    Strings parts;
    while (!text.empty()) {
        const auto end = static_cast<std::size_t>(std::ranges::find_first_of(text, separators) - text.begin());
        if (auto word = trim(text.substr(0, end)); !word.empty()) parts.push_back(std::move(word));
        text.remove_prefix(std::min(end + 1, text.size()));
    }
    return parts;
}

std::pair<std::string, std::string> cut(std::string_view text, std::string_view separator) {
    const auto at = text.find(separator);
    if (at == std::string_view::npos) return {std::string(text), {}};
    return {std::string(text.substr(0, at)), std::string(text.substr(at + separator.size()))};
}

std::string after_last(std::string_view text, char separator) {
    return std::string(text.substr(text.rfind(separator) + 1));
}

std::string trim(std::string_view text) {
    static constexpr std::array<std::string_view, 10> spaces = {" ",      "\t",     "\r",     "\n",     "\x1a",
                                                                "\u00a0", "\u3000", "\u200b", "\u202f", "\ufeff"};
    const auto visible = [](char c) { return c > ' ' && c <= '~'; };
    for (std::size_t before = 0; before != text.size();) {
        if (text.empty() || (visible(text.front()) && visible(text.back()))) break;
        before = text.size();
        for (const auto space : spaces) {
            if (text.starts_with(space)) text.remove_prefix(space.size());
            if (text.ends_with(space)) text.remove_suffix(space.size());
        }
    }
    return std::string(text);
}

std::string lower(std::string_view text) {
    std::string out(text);
    for (char& c : out) {
        if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
    }
    return out;
}

std::string replace_all(std::string text, std::string_view from, std::string_view to) {
    if (from.empty() || !contains(text, from)) return text;
    std::string out;
    std::size_t done = 0;
    for (auto at = text.find(from); at != std::string::npos; at = text.find(from, done)) {
        out.append(text, done, at - done).append(to);
        done = at + from.size();
    }
    return out.append(text, done);
}

std::string join_path(const Strings& parts) {
    Strings kept = parts;
    std::erase(kept, "");
    return join(kept, "/");
}

std::optional<std::uint64_t> parse_number(std::string_view text) {
    std::uint64_t value = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
    if (error != std::errc{} || end != text.end()) return std::nullopt;
    return value;
}

std::optional<std::uint64_t> parse_size(std::string_view text) {
    double value = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), value, std::chars_format::fixed);
    if (error != std::errc{}) return std::nullopt;
    const auto unit = lower(trim({end, text.end()}));
    if (!unit.empty() && unit != "b") {
        const auto power = std::string_view("kmgt").find(unit[0]);
        const auto rest = unit.substr(1);
        if (power == std::string_view::npos || !(rest.empty() || rest == "b" || rest == "ib")) return std::nullopt;
        value *= std::pow(rest == "b" ? 1000.0 : 1024.0, static_cast<double>(power + 1));
    }
    if (std::isnan(value) || value < 0 || value > 1e18) return std::nullopt;
    return static_cast<std::uint64_t>(value);
}

std::string human_size(std::uint64_t bytes) {
    if (bytes < 1000) return cat(bytes, " B");
    auto value = static_cast<double>(bytes) / 1000;
    const char* unit = "kMGTPE";
    for (; value >= 999.95; ++unit) value /= 1000;
    std::array<char, 32> text{};
    std::snprintf(text.data(), text.size(), "%.1f %cB", value, *unit);
    return text.data();
}

std::string count_of(std::uint64_t count, std::string_view noun) {
    return cat(count, ' ', noun, count == 1 ? "" : "s");
}

std::string wrapped(std::string_view text, std::size_t column, std::size_t indent, std::size_t width) {
    std::string out;
    for (const auto& word : words(text)) {
        if (!out.empty() && column + 1 + word.size() > width) {
            out.append("\n").append(indent, ' ');
            column = indent;
        } else if (!out.empty()) {
            out += ' ';
            ++column;
        }
        out += word;
        column += word.size();
    }
    return out;
}

bool glob_matches(const std::string& pattern, const std::string& text) {
    return fnmatch(pattern.c_str(), text.c_str(), 0) == 0;
}

std::optional<std::string> nearest(std::string_view text, const Strings& candidates) {
    std::optional<std::string> best;
    if (text.size() > 100) return best;
    std::size_t least = std::max<std::size_t>(2, text.size() / 3) + 1;
    for (const auto& candidate : candidates) {
        if (const auto distance = edit_distance(lower(text), lower(candidate)); distance < least) {
            least = distance;
            best = candidate;
        }
    }
    return best;
}

}  // namespace bundle
