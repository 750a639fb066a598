#include "kubekey/archive_scan.hpp"

#include "base/encoding.hpp"
#include "base/log.hpp"
#include "base/tar_stream.hpp"

namespace bundle {
namespace {

using Visit = std::function<void(const TarMember&, const ByteReader&)>;

void each_file(const ByteReader& packed, std::uint64_t size, const std::string& what, const Visit& visit) {
    read_tar(
        decompressed(packed, unpack_limit(size), what), what,
        [&](const TarMember& member, const ByteReader& content) {
            if (member.type == TarMember::Type::folder) return true;
            if (!is_safe_relative(member.name) || printable(member.name) != member.name ||
                member.name.size() > kib) {
                throw Error(
                    Kind::integrity,
                    cat(what, " has a member whose path is odd or leads out of it: ", member.name.substr(0, 200)),
                    "do not use this archive");
            }
            if (member.type != TarMember::Type::file)
                throw Error(Kind::integrity, cat(what, " has a link or special file, ", member.name),
                            "pack it again with regular files only (tar --dereference)");
            visit(member, content);
            return true;
        });
}

/// Reads a file with a progress bar.
void with_file(const Path& path, const char* label,
               const std::function<void(const ByteReader&, std::uint64_t)>& use) {
    const auto file = File::open(path);
    Progress progress(label, file.size());
    use(
        [&, in = file.reader()](std::span<char> buffer) {
            const auto count = in(buffer);
            progress.done += count;
            return count;
        },
        file.size());
}

}  // namespace

ArchiveScan ArchiveScan::read(const ByteReader& packed, std::uint64_t size, const std::string& what) {
    ArchiveScan scan;
    std::uint64_t kept = 0;
    each_file(packed, size, what, [&](const TarMember& member, const ByteReader& content) {
        const bool is_blob = contains(member.name, "blobs/sha256/");
        const bool is_chart = member.name.starts_with("charts/") && member.size <= limits::chart;
        bool keep =
            is_chart || ((is_blob || member.name.ends_with("index.json")) && member.size <= limits::text_file);
        Member found;
        Sha256 hash;
        drain(content, [&](std::string_view bytes) {
            keep = keep && (is_chart || found.blob.size > 0 || trim(bytes.substr(0, 16)).starts_with('{'));
            if (keep) found.text += bytes;
            hash.update(bytes);
            found.blob.size += bytes.size();
        });
        found.blob.digest = Digest(hash.finish());
        kept += found.text.size() + member.name.size();
        if (kept > limits::archive_metadata)
            throw Error(Kind::input,
                        cat(what, " has metadata over the limit of ", human_size(limits::archive_metadata)),
                        "check where it came from");
        if (is_blob && after_last(member.name, '/') != found.blob.digest.hex()) {
            throw Error(Kind::integrity, cat(what, " is damaged: ", member.name, " does not match its name"),
                        "get a good copy of it");
        }
        if (!scan.members.emplace(member.name, std::move(found)).second && !is_blob)
            throw Error(Kind::integrity, cat(what, " has ", member.name, " twice"), "do not use this archive");
    });
    return scan;
}

bool is_archive(const Path& path) {
    if (!is_file(path)) return false;
    std::string start(512, '\0');
    File::open(path).read_at(0, start);
    return start.starts_with("\x1f\x8b") || start.starts_with(zstd_magic) || start.substr(257, 6) == "ustar " ||
           start.substr(257, 6) == std::string("ustar") + '\0';
}

ArchiveScan scan_archive(const Path& path) {
    ArchiveScan scan;
    with_file(path, "reading",
              [&](const ByteReader& packed, std::uint64_t size) { scan = ArchiveScan::read(packed, size, path); });
    return scan;
}

Sweep sweep_of(const Path& path, const ArchiveScan& scan) {
    std::map<std::string, Digest> digests;
    for (const auto& [name, member] : scan.members) digests.emplace(name, member.blob.digest);
    return [path, digests = std::move(digests)](const auto& offer) {
        with_file(path, "copying", [&](const ByteReader& packed, std::uint64_t size) {
            each_file(packed, size, path, [&](const TarMember& member, const ByteReader& content) {
                if (const auto found = digests.find(member.name); found != digests.end())
                    offer(found->second, content);
            });
        });
    };
}

}  // namespace bundle
