#include "serve/routes.hpp"

#include "base/encoding.hpp"
#include "base/limits.hpp"
#include "base/log.hpp"
#include "seed/destinations.hpp"

namespace bundle {
namespace {

constexpr const char* json_type = "application/json";

Reply failure(int status, const char* code, const char* message) {
    return Reply::text(
        status, json_type,
        Json::object({{"errors", Json::array().push(Json::object({{"code", code}, {"message", message}}))}})
            .compact());
}

Reply with_header(Reply reply, std::string name, std::string value) {
    reply.headers.emplace_back(std::move(name), std::move(value));
    return reply;
}

std::string parameter(const Incoming& request, const std::string& name) {
    const auto found = request.query.find(name);
    return found == request.query.end() ? "" : found->second;
}

/// One page of a map's keys, as the member `key` of `body`.
template <class Map>
Reply page_of(const Map& entries, const Incoming& request, Json body, const char* key) {
    const auto most = request.query.contains("n") ? parse_number(parameter(request, "n")) : entries.size();
    if (!most) return failure(400, "PAGINATION_NUMBER_INVALID", "n must be a number");
    Strings names;
    auto next = entries.upper_bound(parameter(request, "last"));
    for (; next != entries.end() && names.size() < *most; ++next) names.push_back(next->first);
    auto reply = Reply::text(200, json_type, body.set(key, Json::array(names)).compact());
    if (next == entries.end() || names.empty()) return reply;
    return with_header(
        reply, "Link",
        cat('<', request.path, "?n=", *most, "&last=", percent_encode(names.back()), ">; rel=\"next\""));
}

}  // namespace

std::optional<ByteRange> range_of(const std::string& header, std::uint64_t size) {
    const auto [from, to] = cut(cut(header, "bytes=").second, "-");
    const auto first = parse_number(from), last = parse_number(to);
    if (from.empty() && last)
        return *last == 0 || size == 0
                   ? std::nullopt
                   : std::optional(ByteRange{size - std::min(size, *last), std::min(size, *last)});
    if (!first || (!to.empty() && (!last || *last < *first))) return ByteRange{0, size};
    if (*first >= size) return std::nullopt;
    return ByteRange{*first, std::min(last.value_or(size), size - 1) - *first + 1};
}

Routes::Routes(const Lock& lock, BlobStore& blobs, const Target& target, std::string authorization)
    : lock_(lock), blobs_(blobs), authorization_(std::move(authorization)) {
    Problems problems;
    for (const auto& destination : destinations_of(lock, target, problems)) {
        auto& repository = repositories_[destination.repository];
        if (!destination.tag.empty()) repository.tags[destination.tag] = destination.root;
        for (const auto* manifest : lock.manifests.tree(destination.root))
            repository.manifests.insert(manifest->self.digest);
        for (const auto& blob : lock.manifests.blobs(destination.root)) repository.blobs[blob.digest] = blob.size;
    }
    problems.raise();
    add_downloads();
}

void Routes::add_downloads() {
    auto& sums = pages_["/files/SHA256SUMS"];
    for (const auto& file : lock_.plan.files) {
        downloads_["/files/" + file.path] = file.blob();
        sums += cat(file.blob().digest.hex(), "  ", file.path, '\n');
    }
    std::map<std::string, Json> releases;
    for (const auto& chart : lock_.plan.charts) {
        const auto& pin = chart.pinned();
        downloads_["/charts/" + chart.file_name()] = pin.archive;
        auto entry = Json::object({{"name", pin.name},
                                   {"version", pin.version},
                                   {"digest", pin.archive.digest.hex()},
                                   {"urls", Json::array().push(chart.file_name())}});
        const auto config = JsonView::parse(
            read_blob(blobs_, lock_.manifests.at(pin.manifest.digest).blobs().front(), limits::image_config),
            "the config of chart " + pin.name, Kind::integrity);
        for (const auto* key : {"apiVersion", "appVersion", "description", "kubeVersion", "type"})
            entry.set_if_any(key, config[key].text());
        releases.try_emplace(pin.name, Json::array()).first->second.push(std::move(entry));
    }
    auto entries = Json::object({});
    for (auto& [name, list] : releases) entries.set(name, std::move(list));
    pages_["/charts/index.yaml"] = Json::object({{"apiVersion", "v1"}, {"entries", entries}}).pretty();
    for (const auto* folder : {"/", "/files", "/files/", "/charts", "/charts/"})
        pages_[folder] = "Images: /v2/_catalog\nBinaries: /files/SHA256SUMS\nHelm repository: /charts/index.yaml\n";
}

Reply Routes::handle(const Incoming& request) {
    const auto versioned = [](Reply reply) {
        return with_header(std::move(reply), "Docker-Distribution-Api-Version", "registry/2.0");
    };
    // Comparing hashes takes the same time however much of a guess is right.
    if (!authorization_.empty() && Digest::of(request.authorization) != Digest::of(authorization_)) {
        return versioned(with_header(failure(401, "UNAUTHORIZED", "a login is needed"), "WWW-Authenticate",
                                     "Basic realm=\"bundle\""));
    }
    if (request.method != "GET" && request.method != "HEAD")
        return versioned(
            with_header(failure(405, "UNSUPPORTED", "this registry is read-only"), "Allow", "GET, HEAD"));
    if (request.path == "/v2" || request.path.starts_with("/v2/")) return versioned(registry(request));
    if (const auto found = downloads_.find(request.path); found != downloads_.end())
        return blob(found->second, request);
    if (const auto found = pages_.find(request.path); found != pages_.end())
        return Reply::text(200, "text/plain; charset=utf-8", found->second);
    return failure(404, "NOT_FOUND", "the bundle has no such file");
}

Reply Routes::registry(const Incoming& request) {
    auto parts = words(request.path.substr(3), "/");
    if (parts.empty()) return Reply::text(200, json_type, "{}");
    if (parts == Strings{"_catalog"}) return page_of(repositories_, request, Json::object({}), "repositories");
    if (parts.size() < 3 || request.path != "/v2/" + join(parts, "/"))
        return failure(404, "UNSUPPORTED", "no such endpoint");
    const auto last = parts.back(), kind = parts[parts.size() - 2];
    parts.resize(parts.size() - 2);
    const auto found = repositories_.find(join(parts, "/"));
    if (found == repositories_.end())
        return failure(404, "NAME_UNKNOWN", "the bundle has no such repository; /v2/_catalog lists them");
    const auto& repository = found->second;
    if (kind == "manifests") return manifest(repository, last);
    if (kind == "referrers") return referrers(repository, last);
    if (kind == "tags" && last == "list")
        return page_of(repository.tags, request, Json::object({{"name", found->first}}), "tags");
    const auto held = repository.blobs.find(Digest::try_parse(last).value_or(Digest()));
    if (kind != "blobs" || held == repository.blobs.end())
        return failure(404, "BLOB_UNKNOWN", "the repository has no such blob");
    return blob({{}, held->first, held->second}, request);
}

Reply Routes::manifest(const Repository& repository, const std::string& version) const {
    const auto tagged = repository.tags.find(version);
    const auto digest =
        tagged != repository.tags.end() ? tagged->second : Digest::try_parse(version).value_or(Digest());
    if (!repository.manifests.contains(digest))
        return failure(404, "MANIFEST_UNKNOWN", "the repository has no such manifest");
    const auto& found = lock_.manifests.at(digest);
    return with_header(Reply::text(200, found.self.media_type, found.raw), "Docker-Content-Digest", digest.str());
}

Reply Routes::referrers(const Repository& repository, const std::string& subject) const {
    const auto wanted = Digest::try_parse(subject);
    if (!wanted) return failure(400, "DIGEST_INVALID", "not a digest");
    auto entries = Json::array();
    for (const auto& digest : repository.manifests) {
        if (const auto& candidate = lock_.manifests.at(digest); candidate.subject == wanted)
            entries.push(referrer_entry(candidate));
    }
    return Reply::text(200, media::oci_index, make_index(entries));
}

/// Notes the verdict as the last byte passes. The bytes of a damaged blob stop short of its length.
ByteReader Routes::checked(const Descriptor& blob) {
    return [this, blob, in = verified(blob, blobs_.open(blob))](std::span<char> buffer) {
        try {
            const auto count = in(buffer);
            if (count > 0) return count;
        } catch (const Error& error) {
            warn(cat("blob ", blob.digest, " is not served: ", error.what()));
            if (!blobs_.distrust(blob)) remember(blob.digest, false);
            throw;
        }
        remember(blob.digest, true);
        return std::size_t{0};
    };
}

void Routes::remember(const Digest& digest, bool sound) {
    const std::lock_guard guard(mutex_);
    sound_[digest] = sound;
}

std::optional<bool> Routes::verdict(const Digest& digest) {
    const std::lock_guard guard(mutex_);
    const auto found = sound_.find(digest);
    return found == sound_.end() ? std::nullopt : std::optional(found->second);
}

Reply Routes::blob(const Descriptor& blob, const Incoming& request) {
    const auto part = range_of(request.range, blob.size);
    if (!part)
        return with_header(failure(416, "RANGE_INVALID", "the range lies outside the blob"), "Content-Range",
                           cat("bytes */", blob.size));
    // A part cannot be checked as it goes out, so the whole is checked first.
    const bool whole = part->length == blob.size;
    if (!whole && !verdict(blob.digest))
        Problems().attempt("", [&] { drain(checked(blob), [](std::string_view) {}); });
    if (verdict(blob.digest) == false || (!whole && !verdict(blob.digest)))
        return failure(500, "UNKNOWN", "this blob is damaged in the bundle; run `bundle verify`");
    Reply reply{.headers = {{"Content-Type", media::bytes},
                            {"Accept-Ranges", "bytes"},
                            {"Docker-Content-Digest", blob.digest.str()},
                            {"ETag", quote(blob.digest.str())}},
                .length = part->length};
    reply.body = [this, blob, whole, part = *part] {
        return whole ? checked(blob)
                     : pull_from([this, blob, part](const ByteSink& out) { blobs_.read(blob, part, out); });
    };
    if (whole && (!request.range.starts_with("bytes=") || blob.size == 0)) return reply;
    reply.status = 206;
    return with_header(reply, "Content-Range", cat("bytes ", part->offset, '-', part->end() - 1, '/', blob.size));
}

}  // namespace bundle
