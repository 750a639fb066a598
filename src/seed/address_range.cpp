#include "seed/address_range.hpp"

#include <arpa/inet.h>

#include "base/text.hpp"

namespace bundle {
namespace {

std::array<std::uint8_t, 16> masked(std::array<std::uint8_t, 16> bytes, std::size_t bits) {
    for (auto& byte : bytes) {
        byte &= static_cast<std::uint8_t>(0xFF00U >> std::min<std::size_t>(bits, 8));
        bits -= std::min<std::size_t>(bits, 8);
    }
    return bytes;
}

}  // namespace

std::optional<AddressRange> AddressRange::parse(const std::string& text) {
    const auto [address, length] = cut(text, "/");
    AddressRange range{.v6 = contains(address, ":")};
    const std::size_t most = range.v6 ? 128 : 32;
    const auto bits = contains(text, "/") ? parse_number(length) : most;
    if (!bits || *bits > most || inet_pton(range.v6 ? AF_INET6 : AF_INET, address.c_str(), range.bytes.data()) != 1)
        return std::nullopt;
    range.bits = *bits;
    range.bytes = masked(range.bytes, range.bits);
    return range;
}

bool AddressRange::overlaps(const AddressRange& other) const {
    const auto common = std::min(bits, other.bits);
    return v6 == other.v6 && masked(bytes, common) == masked(other.bytes, common);
}

std::string AddressRange::str() const {
    std::array<char, INET6_ADDRSTRLEN> text{};
    inet_ntop(v6 ? AF_INET6 : AF_INET, bytes.data(), text.data(), text.size());
    return cat(text.data(), '/', bits);
}

}  // namespace bundle
