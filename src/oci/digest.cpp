#include "oci/digest.hpp"

#include <charconv>

#include "base/encoding.hpp"
#include "base/error.hpp"
#include "base/text.hpp"

namespace bundle {

Digest Digest::parse(std::string_view text) {
    const auto bad = [](const std::string& problem) {
        return Error(Kind::input, problem, "copy the whole digest: sha256: and 64 hex digits");
    };
    if (!text.starts_with("sha256:")) throw bad("digest must start with sha256:");
    text.remove_prefix(7);
    if (text.find_first_not_of("0123456789abcdef") != std::string_view::npos)
        throw bad("digest has characters other than 0-9 and a-f");
    if (text.size() != 64) throw bad(cat("digest has ", text.size(), " hex digits, expected 64"));
    Sha256::Bytes bytes{};
    const auto* digits = text.begin();
    for (char& byte : bytes) {
        unsigned value = 0;
        digits = std::from_chars(digits, digits + 2, value, 16).ptr;
        byte = static_cast<char>(value);
    }
    return Digest(bytes);
}

std::optional<Digest> Digest::try_parse(std::string_view text) {
    if (text.size() != 71 || !text.starts_with("sha256:") ||
        text.find_first_not_of("0123456789abcdef", 7) != std::string_view::npos) {
        return std::nullopt;
    }
    return parse(text);
}

Digest Digest::from_hex(std::string_view hex) {
    return parse("sha256:" + lower(hex));
}

Digest Digest::of(std::string_view bytes) {
    Sha256 hash;
    hash.update(bytes);
    return Digest(hash.finish());
}

std::string Digest::hex() const {
    return to_hex(view());
}

}  // namespace bundle
