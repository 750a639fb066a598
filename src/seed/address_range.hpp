#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>

namespace bundle {

/// An IPv4 or IPv6 range in CIDR form; a bare address is a range of one.
struct AddressRange {
    static std::optional<AddressRange> parse(const std::string& text);
    bool overlaps(const AddressRange& other) const;
    /// With the host bits cleared.
    std::string str() const;

    bool v6 = false;
    std::array<std::uint8_t, 16> bytes{};
    std::size_t bits = 0;
};

}  // namespace bundle
