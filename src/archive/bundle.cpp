#include "archive/bundle.hpp"

#include "archive/journal.hpp"
#include "archive/seekable.hpp"
#include "archive/volumes.hpp"
#include "base/limits.hpp"
#include "lock/format.hpp"

namespace bundle {
namespace {

std::string start_of(const Path& path) {
    return read_start(path, bundle_signature().size());
}

bool starts_like_bundle(std::string_view start) {
    std::size_t differences = 0;
    for (std::size_t i = 0; i < start.size(); ++i) differences += start[i] == bundle_signature()[i] ? 0U : 1U;
    return differences <= (start.size() < tar_block ? 0 : 2);
}

std::unique_ptr<Storage> open_storage(const Path& path, const std::vector<Path>& folders) {
    const bool unfinished =
        is_file(path) ? path.extension() == ".partial" : is_file(journal_path(path)) && !is_bundle(path);
    if (unfinished)
        throw Error(Kind::input, cat(path, " is an unfinished bundle"),
                    "run its `bundle build` command again to finish it");
    if (!is_file(path) || set_name(path) != path) return open_volumes(path, folders);
    const auto start = start_of(path);
    if (starts_like_bundle(start)) return open_volumes(path, folders);
    if (start.starts_with(zstd_magic) || is_seekable_zstd(path)) return open_seekable_zstd(path);
    if (start.find_first_not_of('\0') == std::string::npos)
        throw Error(Kind::integrity, cat(path, " starts with zeros: its content never reached the medium"),
                    "copy it again, and unmount the medium before pulling it out");
    throw Error(Kind::input, cat(path, " is not a bundle"),
                "for a lock, a KubeKey artifact or an OCI archive, make one with `bundle build -f FILE`");
}

Error damaged_metadata(const Storage& storage, ByteRange range) {
    const auto place = storage.locate(range);
    return Error(
               Kind::integrity,
               cat(place, " is damaged, or not from this bundle: the metadata at byte ", range.offset, " is wrong"),
               "copy it again")
        .about(place);
}

/// The lock, checked against the digest that index.json carries.
std::string read_lock_text(const Storage& storage, Bundle::Check check) {
    if (auto faults = storage.faults(std::nullopt); !faults.empty() && check == Bundle::Check::frame)
        throw ErrorList(std::move(faults));
    std::uint64_t offset = bundle_signature().size();
    const auto next_member = [&](const std::string& name) {
        const auto size = size_in_header(storage.read({offset, tar_block}), name);
        if (!size || *size > limits::lock_file) throw damaged_metadata(storage, {offset, tar_block});
        const ByteRange content{offset + tar_block, *size};
        storage.read({content.end() - 1, 1});  // before any memory is set aside for a size that it only claims
        offset = padded(content.end());
        return storage.read(content);
    };
    try {
        const auto index = next_member("index.json");
        auto text = next_member(lock_member);
        if (!contains(index, Digest::of(text).str()))
            throw damaged_metadata(storage, {bundle_signature().size(), offset - bundle_signature().size()});
        return text;
    } catch (const Error&) {
        // A missing or swapped volume says more than the metadata that it spoilt.
        if (auto faults = storage.faults(std::nullopt); !faults.empty()) throw ErrorList(std::move(faults));
        throw;
    }
}

}  // namespace

Bundle::Bundle(const Path& path, const std::vector<Path>& volume_folders, Check check)
    : path_(path),
      storage_(open_storage(path, volume_folders)),
      lock_text_(read_lock_text(*storage_, check)),
      lock_(read_lock(lock_text_, cat("the lock in ", path), Kind::integrity)),
      layout_(lock_, lock_text_) {
    if (check == Check::lock_only) return;
    if (auto faults = frame_faults(); !faults.empty()) throw ErrorList(std::move(faults));
}

std::vector<Error> Bundle::frame_faults() const {
    auto faults = storage_->faults(layout_.size());
    std::set<std::string> named;
    for (const auto& fault : faults) named.insert(fault.item);
    const auto add = [&](const Error& error) {
        if (named.insert(error.item).second) faults.push_back(error);
    };
    layout_.each_fixed([&](std::uint64_t offset, std::string_view expected) {
        try {
            const auto actual = storage_->read({offset, expected.size()});
            const auto same =
                static_cast<std::uint64_t>(std::ranges::mismatch(expected, actual).in1 - expected.begin());
            if (same < expected.size()) add(damaged_metadata(*storage_, {offset + same, 1}));
        } catch (const Error& error) {
            if (error.kind == Kind::interrupted) throw;
            add(error);
        }
    });
    return faults;
}

ByteReader Bundle::open_part(const Descriptor& blob, ByteRange part) const {
    if (const auto* manifest = lock_.manifests.find(blob.digest);
        manifest != nullptr && manifest->self.size == blob.size) {
        return reader_of(std::string_view(manifest->raw).substr(part.offset, part.length));
    }
    const auto* found = layout_.find(blob.digest);
    if (found == nullptr || found->descriptor.size != blob.size)
        throw Error(Kind::integrity, cat(path_, " has no blob ", blob.digest, " of ", blob.size, " bytes"),
                    "check that it is the right bundle");
    return storage_->reader({found->offset + part.offset, part.length});
}

void Bundle::read(const Descriptor& blob, ByteRange part, const ByteSink& out) {
    drain(open_part(blob, part), out);
}

bool is_bundle(const Path& path) {
    if (set_name(path) != path || !is_file(path))
        return is_file(volume_path(set_name(path), 1)) || is_file(checksum_path(set_name(path)));
    const auto start = start_of(path);
    return (start.size() >= tar_block && starts_like_bundle(start)) || is_seekable_zstd(path);
}

std::vector<Path> bundles_in(const Path& folder) {
    std::map<Path, Path> found;  // by the name of the set
    for (const auto& path : files_in(folder)) {
        const auto name = set_name(path);
        try {
            if (name == path && path.extension() != ".partial" && is_bundle(path)) found.emplace(path, path);
            const bool volume = name != path && path.extension() != ".sha256";
            if (volume && (name.extension() == ".tar" || starts_like_bundle(start_of(path))))
                found.emplace(volume_path(name, 1), path);
        } catch (const Error&) {
            continue;  // someone else's file, which we may not read
        }
    }
    std::vector<Path> paths;
    paths.reserve(found.size());
    for (const auto& [name, path] : found) paths.push_back(path);
    return paths;
}

}  // namespace bundle
