#include "lock/sources.hpp"

#include <utility>

#include "base/log.hpp"
#include "base/tar_stream.hpp"
#include "lock/chart_archive.hpp"
#include "net/download.hpp"

namespace bundle {

void configure_tls(Http& http, const std::string& host, const RegistryAuth& auth) {
    TlsSettings tls{.cert_file = auth.cert_file, .key_file = auth.key_file, .insecure = auth.skip_tls_verify};
    if (!auth.ca_file.empty()) tls.ca_files.push_back(auth.ca_file);
    if (!auth.certs_path.empty() && !is_folder(auth.certs_path))
        warn(cat(auth.where, ": certsPath ", auth.certs_path, " is not a folder on this machine"));
    if (!auth.certs_path.empty()) tls.add_folder(auth.certs_path);
    if (tls.insecure && !auth.plain_http)
        warn(cat(auth.where, ": skipTLSVerify is set, so the certificate of ", host, " is not checked"));
    http.configure(host, std::move(tls));
}

ByteSink refusing_web_pages(const Url& from, std::string wanted, ByteSink out) {
    return [from, wanted = std::move(wanted), out = std::move(out), first = true](std::string_view bytes) mutable {
        if (std::exchange(first, false) && looks_like_web_page(bytes) &&
            !contains(lower(after_last(from.path, '/')), ".htm"))
            throw web_page_error(from, wanted);
        out(bytes);
    };
}

Sources::Place Sources::place_of(const Reference& source, const std::string& consumer) {
    auto [base, repository] = mirrors_.repository(source, consumer);
    const std::lock_guard guard(mutex_);
    auto& registry = registries_[base.origin()];
    if (!registry) {
        Credentials login;
        for (const auto& [host, auth] : auths_) {
            if (canonical_host(host) != canonical_host(base.host)) continue;
            configure_tls(http_, base.host, auth);
            if (auth.plain_http) base.scheme = "http";
            if (!auth.login.empty()) login = auth.login;
        }
        if (!base.user.empty()) login = {.username = base.user, .password = base.password, .found_in = "--mirror"};
        registry = std::make_unique<Registry>(http_, Url{.scheme = base.scheme, .host = base.host}, login);
    }
    return {*registry, repository};
}

Sources::Place Sources::place_of(const Image& image) {
    return image.origin() == image.source ? place_of(image.source, image.consumer)
                                          : place_of_fallback(image.origin());
}

Sources::Place Sources::place_of_chart(const std::string& url) {
    const auto [host, repository] = cut(cut(url, "://").second, "/");
    return place_of({.host = canonical_host(host), .repository = repository}, "helm");
}

void Sources::expect(const std::vector<Image>& images) {
    std::map<Registry*, std::set<std::string>> repositories;
    for (const auto& image : images) {
        const auto place = place_of(image);
        repositories[&place.registry].insert(place.repository);
    }
    for (const auto& [registry, names] : repositories) registry->session().expect(names, false);
}

void Sources::with_member(const Mirrors::Download& download,
                          const std::function<void(std::uint64_t, const ByteReader&)>& use) {
    const auto what = download.url.shown();
    const auto packed = pull_from([&](const ByteSink& out) {
        download_unknown(http_, download.url, refusing_web_pages(download.url, "a tarball", out));
    });
    bool found = false;
    read_tar(decompressed(packed, limits::unpack_floor, what), what,
             [&](const TarMember& member, const ByteReader& content) {
                 found = member.name == download.member && member.type == TarMember::Type::file;
                 if (found) use(member.size, content);
                 return !found;
             });
    if (!found)
        throw Error(Kind::not_found, cat(what, " has no file ", download.member, " in it"),
                    "name another source with --mirror");
}

void Sources::read_file(const FileItem& file, std::uint64_t total, ByteRange part, const ByteSink& out) {
    const auto copy_whole = [&](std::uint64_t size, const ByteReader& content) {
        if (size != total)
            throw Error(Kind::integrity, cat(file.url, " has ", size, " bytes where ", total, " are expected"),
                        "it has changed since it was locked; make a new lock");
        if (part.length != total) throw CannotSeek{};
        drain(
            [&, left = total](std::span<char> buffer) mutable {
                const auto count =
                    left == 0 ? 0 : content(buffer.first(std::min<std::uint64_t>(left, buffer.size())));
                left -= count;
                return count;
            },
            out);
    };
    if (file.url.empty())
        throw Error(Kind::not_found, "it came out of an archive and has no address",
                    "give that archive with -f, or a bundle that has it with --reuse");
    if (is_folder(file.url)) {
        const auto packed = pack_chart(file.url);
        copy_whole(packed.size(), reader_of(packed));
    } else if (!is_url(file.url)) {
        const auto local = File::open(file.url);
        copy_whole(local.size(), local.reader());
    } else if (const auto from = mirrors_.file(file); !from.member.empty()) {
        with_member(from, copy_whole);
    } else {
        download(http_, plain_sender(http_), from.url, total, part, out);
    }
}

}  // namespace bundle
