#pragma once

#include <memory>

#include "base/file.hpp"

namespace bundle {

/// The bytes of a bundle's tar, however they are kept. Thread-safe.
struct Storage {
    virtual ~Storage() = default;
    /// Fills the buffer, or throws an `integrity` Error that names what is missing.
    virtual void read(std::uint64_t offset, std::span<char> buffer) const = 0;
    /// The file or volumes that hold a range.
    virtual std::string locate(ByteRange range) const = 0;
    /// What is missing, short, long or foreign, given the size that the lock implies, if that is known yet.
    virtual std::vector<Error> faults(std::optional<std::uint64_t> expected_size) const = 0;

    std::string read(ByteRange range) const;
    /// The storage must outlive the reader.
    ByteReader reader(ByteRange range) const;
};

/// For a file that is not as long as it should be.
Error wrong_length(const std::string& name, std::optional<std::uint64_t> expected, std::uint64_t actual);

}  // namespace bundle
