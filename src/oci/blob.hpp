#pragma once

#include <vector>

#include "base/error.hpp"
#include "base/stream.hpp"
#include "oci/digest.hpp"

namespace bundle {

/// Where blobs come from. Its bytes are not yet checked. Thread-safe.
struct BlobSource {
    virtual ~BlobSource() = default;
    /// Delivers exactly that part of the blob, or throws; CannotSeek if it could only deliver from the start.
    virtual void read(const Descriptor& blob, ByteRange part, const ByteSink& out) = 0;
    /// The whole blob, for a consumer that pulls.
    virtual ByteReader open(const Descriptor& blob);
    /// Whether fetching parts of this blob side by side can pay.
    virtual bool splits(const Descriptor& /*blob*/) { return false; }
    /// Told that the blob came out wrong. Returns whether it has another place to take it from.
    virtual bool distrust(const Descriptor& /*blob*/) { return false; }
};

/// Where blobs go. Thread-safe.
struct BlobSink {
    virtual ~BlobSink() = default;
    /// The parts of the blob that it still needs, none over `longest` if it can take a blob in parts.
    virtual std::vector<ByteRange> missing(const Descriptor& blob, std::uint64_t longest) = 0;
    virtual void put(const Descriptor& blob, ByteRange part, BlobSource& from) = 0;
    /// Called once every part is in. The blob counts only if its digest matches.
    virtual void commit(const Descriptor& blob) = 0;
};

Error digest_mismatch(const Digest& expected, const Digest& actual);

/// Checks size and digest as the bytes pass. It throws before it yields the last bytes of a wrong blob, so no
/// consumer ever holds a complete wrong one.
ByteReader verified(const Descriptor& blob, ByteReader in);

/// A small blob, checked.
std::string read_blob(BlobSource& from, const Descriptor& blob, std::uint64_t limit);

}  // namespace bundle
