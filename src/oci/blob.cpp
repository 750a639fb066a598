#include "oci/blob.hpp"

#include <memory>

#include "base/text.hpp"

namespace bundle {

ByteReader BlobSource::open(const Descriptor& blob) {
    return pull_from([this, blob](const ByteSink& out) { read(blob, {0, blob.size}, out); });
}

Error digest_mismatch(const Digest& expected, const Digest& actual) {
    return {Kind::integrity, cat("the content does not match its digest: expected ", expected, ", got ", actual),
            "the copy that was read is damaged, or a proxy or mirror alters it; take it from another source"};
}

ByteReader verified(const Descriptor& blob, ByteReader in) {
    if (blob.size == 0 && blob.digest != Digest::of("")) throw digest_mismatch(blob.digest, Digest::of(""));
    return [expected = blob.digest, left = blob.size, in = std::move(in),
            hash = std::make_shared<Sha256>()](std::span<char> buffer) mutable -> std::size_t {
        if (left == 0) return 0;
        const auto count = in(buffer.first(std::min<std::uint64_t>(buffer.size(), left)));
        hash->update({buffer.data(), count});
        left -= count;
        if (left == 0 || count == 0) {
            if (const Digest actual(hash->finish()); actual != expected || left != 0)
                throw digest_mismatch(expected, actual);
        }
        return count;
    };
}

std::string read_blob(BlobSource& from, const Descriptor& blob, std::uint64_t limit) {
    if (blob.size > limit) {
        throw Error(Kind::integrity,
                    cat("blob ", blob.digest, " claims ", human_size(blob.size), ", over the limit of ",
                        human_size(limit), " for its kind"),
                    "check where it came from");
    }
    for (;;) {
        try {
            std::string bytes;
            from.read(blob, {0, blob.size}, [&](std::string_view part) { bytes += part; });
            if (const auto actual = Digest::of(bytes); actual != blob.digest)
                throw digest_mismatch(blob.digest, actual);
            return bytes;
        } catch (const Error& error) {
            if (error.kind != Kind::integrity || !from.distrust(blob)) throw;
        }
    }
}

}  // namespace bundle
