#include "lock/pin_file.hpp"

#include "net/download.hpp"

namespace bundle {
namespace {

Digest upstream_checksum(const FileItem& file, Sources& sources) {
    const auto url = sources.mirrors().url(file.checksum_url);
    const auto text = with_context("fetching its checksum from " + url.shown(),
                                   [&] { return download_small(sources.http(), url, mib); });
    const auto name = after_last(file.url, '/');
    if (const auto digest = checksum_in(text, name)) return *digest;
    throw Error(Kind::not_found, cat(url.shown(), " has no checksum for ", name), "give one in a --catalog folder");
}

}  // namespace

std::optional<Digest> checksum_in(const std::string& text, const std::string& name) {
    const auto lines = words(text, "\n");
    for (const auto& line : lines) {
        const auto cells = words(line, " \t*");
        if (cells.empty()) continue;
        const bool names_it = cells.size() == 1 ? lines.size() == 1 : after_last(cells[1], '/') == name;
        if (names_it) return Digest::try_parse("sha256:" + lower(cells[0]));
    }
    return std::nullopt;
}

void probe_file(FileItem& file, LockContext& context) {
    auto& sources = context.sources;
    if (!file.sha256 && !file.checksum_url.empty()) file.sha256 = upstream_checksum(file, sources);
    if (file.sha256 && context.known.size) file.size = context.known.size(*file.sha256);
    if (file.size) return;
    if (!is_url(file.url)) {
        file.size = File::open(file.url).size();
        return;
    }
    const auto from = sources.mirrors().file(file);
    with_context("asking for " + from.url.shown(), [&] {
        if (from.member.empty()) {
            file.size = probe(sources.http(), from.url).size;
        } else {
            sources.with_member(from, [&](std::uint64_t size, const ByteReader&) { file.size = size; });
        }
    });
}

void download_file(FileItem& file, LockContext& context, Progress& progress) {
    auto& sources = context.sources;
    std::optional<File> spool;
    Sha256 hash;
    std::uint64_t size = 0;
    const ByteSink count = [&](std::string_view bytes) {
        hash.update(bytes);
        size += bytes.size();
        progress.done += bytes.size();
    };
    const ByteSink take = [&](std::string_view bytes) {
        if (spool) spool->write_at(size, bytes);
        count(bytes);
    };
    if (!is_url(file.url)) {
        drain(File::open(file.url).reader(), count);
    } else if (const auto from = sources.mirrors().file(file); from.member.empty()) {
        const auto remote = probe(sources.http(), from.url);
        spool =
            context.stash.spool(cat(file.path, ' ', from.url, ' ', remote.size.value_or(0), ' ', remote.version),
                                remote.size && !remote.version.empty());
        if (spool) drain(spool->reader(), count);
        download_unknown(sources.http(), from.url,
                         size == 0 ? refusing_web_pages(from.url, "the file", take) : take, remote, size);
    } else {
        spool = context.stash.spool(file.path, false);
        sources.with_member(from, [&](std::uint64_t, const ByteReader& content) { drain(content, take); });
    }
    const Digest digest(hash.finish());
    if (file.sha256 && file.sha256 != digest) throw digest_mismatch(*file.sha256, digest);
    if (!file.sha256)
        warn(cat(file.label(), " has no published checksum; the lock pins this first download, ", digest));
    file.sha256 = digest;
    file.size = size;
    if (spool) context.stash.keep(digest, std::move(*spool));
}

}  // namespace bundle
