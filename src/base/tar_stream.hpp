#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "base/stream.hpp"

namespace bundle {

struct TarMember {
    enum class Type : std::uint8_t { file, folder, symlink, hardlink, other };
    std::string name;  // without a leading "./" or "/", or a trailing "/"
    Type type = Type::other;
    std::string link;
    std::uint64_t size = 0;
};

/// The bytes of a gzip or zstd stream; any other stream as it is. Refuses to yield more than `limit`.
ByteReader decompressed(ByteReader in, std::uint64_t limit, const std::string& what);

/// How much a compressed stream of this size may unpack to.
std::uint64_t unpack_limit(std::uint64_t packed_size);

/// Calls `visit` for each member of an uncompressed tar, until it returns false. Nothing is written to disk.
/// Damage is an `integrity` Error naming `what`.
void read_tar(const ByteReader& in, const std::string& what,
              const std::function<bool(const TarMember&, const ByteReader&)>& visit);

/// Writes a tar of regular files inside a gzip wrapper that stores and does not compress.
class StoredTarGz {
public:
    explicit StoredTarGz(ByteSink out);
    ~StoredTarGz();
    void add(const std::string& name, std::uint64_t size, unsigned mode, const ByteReader& content);
    void finish();

private:
    struct State;
    std::unique_ptr<State> state_;
};

}  // namespace bundle
