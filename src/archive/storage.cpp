#include "archive/storage.hpp"

#include "base/text.hpp"

namespace bundle {

std::string Storage::read(ByteRange range) const {
    std::string bytes(range.length, '\0');
    read(range.offset, bytes);
    return bytes;
}

ByteReader Storage::reader(ByteRange range) const {
    return [this, range](std::span<char> buffer) mutable {
        const auto part = buffer.first(std::min<std::uint64_t>(buffer.size(), range.length));
        read(range.offset, part);
        range = {range.offset + part.size(), range.length - part.size()};
        return part.size();
    };
}

Error wrong_length(const std::string& name, std::optional<std::uint64_t> expected, std::uint64_t actual) {
    const auto* what = expected && actual > *expected ? " is too long: " : " is cut short: ";
    return Error(Kind::integrity,
                 cat(name, what, expected ? cat("expected ", *expected, " bytes") : "expected more", ", found ",
                     actual),
                 "copy it again, and unmount the medium before pulling it out")
        .about(name);
}

}  // namespace bundle
