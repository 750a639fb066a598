#include "archive/layout.hpp"

#include <charconv>
#include <numeric>

#include "base/limits.hpp"

namespace bundle {
namespace {

constexpr std::size_t size_field = 124, checksum_field = 148;

std::string octal(std::uint64_t value, std::size_t digits) {
    std::string text(digits, '0');
    for (auto i = digits; i-- > 0; value >>= 3) text[i] = static_cast<char>('0' + (value & 7));
    return text;
}

std::string blob_name(const Digest& digest) {
    return "blobs/sha256/" + digest.hex();
}

std::string index_of(const Lock& lock, std::string_view lock_text) {
    auto entries = Json::array();
    const Reference* previous = nullptr;
    for (const auto& image : lock.plan.images) {
        if (previous != nullptr && *previous == image.source) continue;
        previous = &image.source;
        const auto name = image.source.str();
        entries.push(Json::verbatim(
            to_json(image.pinned().root)
                .set("annotations", Json::object({{containerd_name_annotation, name}, {ref_name_annotation, name}}))
                .compact()));
    }
    return make_index(std::move(entries), Json::object({{"bundle.lock.digest", Digest::of(lock_text).str()}}));
}

}  // namespace

std::string tar_header(const std::string& name, std::uint64_t size) {
    std::string header(tar_block, '\0');
    const auto put = [&](std::size_t at, std::string_view text) { header.replace(at, text.size(), text); };
    put(0, name);
    put(100, "0000644");
    put(108, "0000000");
    put(116, "0000000");
    if (size < 8 * gib) {
        put(size_field, octal(size, 11));
    } else {  // the base-256 form, which GNU tar, libarchive, Go and Python all read
        header[size_field] = '\x80';
        for (std::size_t i = 0; i < 8; ++i) header[size_field + 11 - i] = static_cast<char>(size >> (8 * i));
    }
    put(136, "00000000000");
    put(checksum_field, "        0");  // blanks while summing, then the type of a regular file
    put(257, "ustar");
    put(263, "00");
    const auto sum = std::accumulate(header.begin(), header.end(), 0U,
                                     [](unsigned total, char c) { return total + static_cast<unsigned char>(c); });
    put(checksum_field, octal(sum, 6) + '\0');
    return header;
}

std::optional<std::uint64_t> size_in_header(std::string_view header, const std::string& name) {
    std::uint64_t size = 0;
    if (header.size() == tar_block)
        std::from_chars(header.begin() + size_field, header.begin() + size_field + 11, size, 8);
    return header == tar_header(name, size) ? std::optional(size) : std::nullopt;
}

std::uint64_t padded(std::uint64_t size) {
    return (size + tar_block - 1) / tar_block * tar_block;
}

const std::string& bundle_signature() {
    static const std::string blocks = cat(tar_header("oci-layout", oci_layout_file.size()), oci_layout_file,
                                          std::string(tar_block - oci_layout_file.size(), '\0'));
    return blocks;
}

Layout::Layout(const Lock& lock, std::string_view lock_text)
    : lock_(lock), lock_text_(lock_text), index_(index_of(lock, lock_text)) {
    each_document(
        [&](const std::string&, std::string_view content) { size_ += tar_block + padded(content.size()); });
    for (auto& blob : lock.blobs()) {
        if (lock.omitted.contains(blob.digest)) continue;
        const auto size = blob.size;
        blobs_.push_back({std::move(blob), size_ + tar_block});
        size_ += tar_block + padded(size);
    }
    size_ += 2 * tar_block;
}

void Layout::each_document(const std::function<void(const std::string&, std::string_view)>& visit) const {
    visit("oci-layout", oci_layout_file);
    visit("index.json", index_);
    visit(lock_member, lock_text_);
    for (const auto& [digest, manifest] : lock_.manifests.all()) visit(blob_name(digest), manifest.raw);
}

const Layout::Blob* Layout::find(const Digest& digest) const {
    const auto found = std::ranges::lower_bound(
        blobs_, digest, {}, [](const Blob& blob) -> const Digest& { return blob.descriptor.digest; });
    return found != blobs_.end() && found->descriptor.digest == digest ? &*found : nullptr;
}

void Layout::each_fixed(const std::function<void(std::uint64_t, std::string_view)>& visit) const {
    std::uint64_t offset = 0;
    const auto emit = [&](std::string_view bytes) {
        visit(offset, bytes);
        offset += bytes.size();
    };
    const auto padding = [&] { return std::string(padded(offset) - offset, '\0'); };
    each_document([&](const std::string& name, std::string_view content) {
        emit(padding() + tar_header(name, content.size()));
        emit(content);
    });
    for (const auto& blob : blobs_) {
        emit(padding() + tar_header(blob_name(blob.descriptor.digest), blob.descriptor.size));
        offset += blob.descriptor.size;
    }
    emit(padding() + std::string(2 * tar_block, '\0'));
}

}  // namespace bundle
