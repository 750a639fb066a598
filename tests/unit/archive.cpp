#include <doctest/doctest.h>

#include <random>

#include "archive/layout.hpp"
#include "archive/volumes.hpp"
#include "base/tar_stream.hpp"
#include "catalog/additions.hpp"
#include "lock/format.hpp"

using namespace bundle;

namespace {

using Contents = std::map<Digest, std::string>;

Lock random_lock(std::mt19937& random, Contents& contents) {
    const auto blob = [&](const char* type) {
        const std::size_t sizes[] = {0, 1, 511, 512, 513, random() % 5000};
        const std::string bytes(sizes[random() % 6], static_cast<char>(random()));
        contents[Digest::of(bytes)] = bytes;
        return Descriptor{type, Digest::of(bytes), bytes.size()};
    };
    Lock lock;
    for (auto count = random() % 4; count > 0; --count) {
        const auto raw = Json::object({{"schemaVersion", 2},
                                       {"config", to_json(blob(media::oci_config))},
                                       {"layers", Json::array().push(to_json(blob(media::oci_layer)))}})
                             .pretty();
        const auto& root = lock.manifests.add(Manifest::parse(raw)).self;
        lock.plan.images.push_back(
            image_of({Reference::parse(cat("a/b:", count)), "a \"reason\"\n注"}, {Platform::parse("arm/v7")}));
        lock.plan.images.back().pin = Image::Pin{root, root.digest, {Platform::parse("arm/v7")}};
    }
    for (auto count = random() % 4; count > 0; --count) {
        const auto file = blob("");
        lock.plan.files.push_back({.id = "f",
                                   .path = cat("files/", count),
                                   .executable = count == 1,
                                   .sha256 = file.digest,
                                   .size = file.size});
    }
    auto base = lock.holdings();
    std::erase_if(base, [&](const auto&) { return random() % 3 != 0; });
    lock.leave_out(base);
    return lock;
}

}  // namespace

TEST_CASE("property: a lock survives a round trip, and its layout is a tar that libarchive reads back") {
    std::mt19937 random(3);
    for (int round = 0; round < 300; ++round) {
        CAPTURE(round);
        Contents contents;
        const auto text = write_lock(random_lock(random, contents));
        const auto lock = read_lock(text, "the lock", Kind::input);
        REQUIRE(write_lock(lock) == text);

        const Layout layout(lock, text);
        std::string tar(layout.size(), '?');
        std::uint64_t covered = 0;
        const auto put = [&](std::uint64_t offset, std::string_view bytes) {
            tar.replace(offset, bytes.size(), bytes);
            covered += bytes.size();
        };
        layout.each_fixed(put);
        for (const auto& blob : layout.blobs()) put(blob.offset, contents.at(blob.descriptor.digest));
        REQUIRE(covered == tar.size());

        std::size_t members = 0;
        read_tar(reader_of(tar), "the bundle", [&](const TarMember& member, const ByteReader& content) {
            const auto bytes = read_all(content, tar.size(), "a member");
            if (++members == 3) REQUIRE(bytes == text);
            if (members > 3) REQUIRE(member.name == "blobs/sha256/" + Digest::of(bytes).hex());
            return true;
        });
        REQUIRE(members == 3 + lock.manifests.all().size() + contents.size() - lock.omitted.size());
    }
}

TEST_CASE("a header holds a size of 8 GiB and more") {
    for (const std::uint64_t size : {(8ULL << 30) - 1, 8ULL << 30, 10'000'000'000ULL}) {
        const auto header = tar_header("big", size);
        std::uint64_t read = 0;
        read_tar(reader_of(header), "it", [&](const TarMember& member, const ByteReader&) {
            read = member.size;
            return false;
        });
        CHECK(read == size);
    }
}

TEST_CASE("property: the pieces of a range tile it, each inside one volume") {
    std::mt19937_64 random(4);
    for (int round = 0; round < 5000; ++round) {
        const Split split{1 + random() % (round % 2 == 0 ? 9 : 5ULL << 30)};
        const auto total = 1 + random() % (split.volume_size * 20);
        const auto offset = random() % total;
        const ByteRange range{offset, random() % (total - offset + 1)};
        std::uint64_t next = 0;
        split.each_piece(range, [&](std::size_t index, ByteRange piece, std::uint64_t done) {
            REQUIRE((done == next && index * split.volume_size + piece.offset == offset + done));
            REQUIRE((index < split.count(total) && piece.length > 0 && piece.end() <= split.size_of(index, total)));
            next += piece.length;
        });
        REQUIRE(next == range.length);
    }
    CHECK(volume_path("a.tar", 7) == "a.tar.007");
    CHECK(set_name("d/a.tar.123") == "d/a.tar");
}
