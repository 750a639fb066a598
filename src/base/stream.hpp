#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>

namespace bundle {

/// Takes bytes as they arrive.
using ByteSink = std::function<void(std::string_view)>;
/// Fills part of the buffer and says how much; 0 is the end.
using ByteReader = std::function<std::size_t(std::span<char>)>;

struct ByteRange {
    std::uint64_t offset = 0;
    std::uint64_t length = 0;
    std::uint64_t end() const { return offset + length; }
    auto operator<=>(const ByteRange&) const = default;
};

/// Thrown by a source that was asked to start in the middle and can only start at the beginning.
struct CannotSeek : std::exception {};

inline constexpr std::size_t chunk_size = std::size_t{256} * 1024;

/// What a Zstandard stream starts with.
inline constexpr std::string_view zstd_magic = "\x28\xb5\x2f\xfd";

/// The bytes must outlive the reader.
ByteReader reader_of(std::string_view bytes);
void drain(const ByteReader& in, const ByteSink& out);
/// Everything that is left, or an `input` Error naming `what` if that is more than `limit`.
std::string read_all(const ByteReader& in, std::uint64_t limit, std::string_view what);
/// Reads until the buffer is full or the stream ends.
std::size_t fill(const ByteReader& in, std::span<char> buffer);

/// Turns a producer that pushes into a reader that pulls, through a small buffer and a thread. What the producer
/// throws comes out of the reader; dropping the reader stops the producer.
ByteReader pull_from(std::function<void(const ByteSink&)> producer);

}  // namespace bundle
