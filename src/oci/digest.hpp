#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/hash.hpp"

namespace bundle {

class Digest {
public:
    Digest() = default;
    explicit Digest(const Sha256::Bytes& bytes) : bytes_(bytes) {}
    /// "sha256:" and 64 lowercase hex digits, or throws.
    static Digest parse(std::string_view text);
    static std::optional<Digest> try_parse(std::string_view text);
    /// A checksum as people copy it: 64 hex digits in either case.
    static Digest from_hex(std::string_view hex);
    static Digest of(std::string_view bytes);

    std::string hex() const;
    std::string str() const { return "sha256:" + hex(); }
    std::string brief() const { return str().substr(0, 19); }

    bool operator==(const Digest&) const = default;
    /// The order of the hex forms, whether or not `char` is signed.
    std::strong_ordering operator<=>(const Digest& other) const { return view() <=> other.view(); }

private:
    std::string_view view() const { return {bytes_.data(), bytes_.size()}; }
    Sha256::Bytes bytes_{};
};

struct Descriptor {
    std::string media_type;
    Digest digest;
    std::uint64_t size = 0;
    bool operator==(const Descriptor&) const = default;
};

}  // namespace bundle
