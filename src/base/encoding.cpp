#include "base/encoding.hpp"

#include <openssl/evp.h>

#include <cctype>
#include <charconv>

#include "base/text.hpp"

namespace bundle {
namespace {

using namespace std::string_view_literals;

constexpr char32_t replacement = 0xFFFD;

bool is_scalar(char32_t point) {
    return point <= 0x10FFFF && (point < 0xD800 || point > 0xDFFF);
}

void append_utf8(std::string& out, char32_t point) {
    if (point < 0x80) {
        out += static_cast<char>(point);
        return;
    }
    const int tail = 1 + int{point >= 0x800} + int{point >= 0x10000};
    out += static_cast<char>((0xFF80U >> tail) | (point >> (6 * tail)));
    for (int i = tail - 1; i >= 0; --i) out += static_cast<char>(0x80 | ((point >> (6 * i)) & 0x3F));
}

/// Takes one code point off the front of non-empty text.
char32_t take_utf8(std::string_view& text) {
    const auto lead = static_cast<unsigned char>(text.front());
    text.remove_prefix(1);
    if (lead < 0x80) return lead;
    const std::size_t tail = 1U + unsigned{lead >= 0xE0} + unsigned{lead >= 0xF0};
    if (lead < 0xC2 || lead > 0xF4 || text.size() < tail) return replacement;
    char32_t point = lead & (0x3FU >> tail);
    for (const char byte : text.substr(0, tail)) {
        if ((byte & 0xC0) != 0x80) return replacement;
        point = (point << 6) | (static_cast<unsigned char>(byte) & 0x3FU);
    }
    text.remove_prefix(tail);
    const bool overlong = (tail == 2 && point < 0x800) || (tail == 3 && point < 0x10000);
    return overlong || !is_scalar(point) ? replacement : point;
}

std::string from_wide(std::string_view bytes, std::size_t width, bool big_endian) {
    const auto take = [&] {
        char32_t unit = 0;
        for (std::size_t i = 0; i < width; ++i) {
            unit = (unit << 8) | static_cast<unsigned char>(bytes[big_endian ? i : width - 1 - i]);
        }
        bytes.remove_prefix(width);
        return unit;
    };
    std::string out;
    while (bytes.size() >= width) {
        char32_t point = take();
        if (width == 2 && (point & 0xFC00) == 0xD800 && bytes.size() >= 2) {
            point = 0x10000 + ((point & 0x3FF) << 10) + (take() & 0x3FF);
        }
        append_utf8(out, is_scalar(point) ? point : replacement);
    }
    return out;
}

std::string to_utf8(std::string_view bytes) {
    if (bytes.starts_with("\xFF\xFE\0\0"sv)) return from_wide(bytes, 4, false);
    if (bytes.starts_with("\0\0\xFE\xFF"sv)) return from_wide(bytes, 4, true);
    if (bytes.size() >= 2) {
        if (bytes.starts_with("\xFF\xFE") || (bytes[0] != 0 && bytes[1] == 0)) return from_wide(bytes, 2, false);
        if (bytes.starts_with("\xFE\xFF") || (bytes[0] == 0 && bytes[1] != 0)) return from_wide(bytes, 2, true);
    }
    std::string out;
    out.reserve(bytes.size());
    while (!bytes.empty()) append_utf8(out, take_utf8(bytes));
    return out;
}

}  // namespace

std::string decode_text(std::string_view bytes) {
    // Files joined with `cat` have a BOM in the middle too.
    auto text = replace_all(to_utf8(bytes), "\ufeff", "");
    if (text.ends_with('\x1a')) text.pop_back();
    return replace_all(replace_all(replace_all(std::move(text), "\r\r\n", "\n"), "\r\n", "\n"), "\r", "\n");
}

std::string printable(std::string_view text) {
    std::string out;
    while (!text.empty()) {
        const char32_t point = take_utf8(text);
        const bool control = point < 0x20 || (point >= 0x7F && point < 0xA0);
        const bool reorders = (point >= 0x2028 && point <= 0x202E) || (point >= 0x2066 && point <= 0x2069);
        append_utf8(out, control || reorders ? U'?' : point);
    }
    return out;
}

bool has_curly_quotes(std::string_view text) {
    return contains(text, "“") || contains(text, "”") || contains(text, "‘") || contains(text, "’");
}

std::string to_hex(std::string_view bytes) {
    constexpr std::string_view digits = "0123456789abcdef";
    std::string out;
    out.reserve(bytes.size() * 2);
    for (const char byte : bytes) {
        out += digits[static_cast<unsigned char>(byte) >> 4];
        out += digits[static_cast<unsigned char>(byte) & 15];
    }
    return out;
}

std::string base64_encode(std::string_view bytes) {
    std::string out((bytes.size() + 2) / 3 * 4, '\0');
    EVP_EncodeBlock(reinterpret_cast<unsigned char*>(out.data()),
                    reinterpret_cast<const unsigned char*>(bytes.data()), static_cast<int>(bytes.size()));
    return out;
}

std::optional<std::string> base64_decode(std::string_view text) {
    auto padded = replace_all(replace_all(replace_all(trim(text), "-", "+"), "_", "/"), "=", "");
    const auto size = padded.size() * 3 / 4;
    padded.append((4 - padded.size() % 4) % 4, '=');
    std::string out(padded.size(), '\0');
    if (EVP_DecodeBlock(reinterpret_cast<unsigned char*>(out.data()),
                        reinterpret_cast<const unsigned char*>(padded.data()),
                        static_cast<int>(padded.size())) < 0) {
        return std::nullopt;
    }
    out.resize(size);
    return out;
}

std::string percent_encode(std::string_view text) {
    std::string out;
    for (const char c : text) {
        if (std::isalnum(static_cast<unsigned char>(c)) != 0 || contains("-._~", {&c, 1})) {
            out += c;
        } else {
            out += '%';
            for (const char digit : to_hex({&c, 1})) out += static_cast<char>(std::toupper(digit));
        }
    }
    return out;
}

std::string percent_decode(std::string_view text) {
    std::string out;
    while (!text.empty()) {
        unsigned byte = 0;
        const bool escape = text.size() >= 3 && text[0] == '%' &&
                            std::from_chars(text.begin() + 1, text.begin() + 3, byte, 16).ptr == text.begin() + 3;
        out += escape ? static_cast<char>(byte) : text[0];
        text.remove_prefix(escape ? 3 : 1);
    }
    return out;
}

}  // namespace bundle
