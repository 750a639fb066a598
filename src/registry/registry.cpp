#include "registry/registry.hpp"

#include "net/download.hpp"
#include "registry/refusal.hpp"

namespace bundle {
namespace {

std::optional<Digest> stated_digest(const Response& response) {
    return Digest::try_parse(response.header("docker-content-digest"));
}

}  // namespace

Response Registry::attempt(const Request& request, const Access& access, std::initializer_list<int> accepted) {
    auto response = session_.send(request, access);
    if (has(accepted, response.status)) return response;
    if (request.method == "HEAD" && response.status >= 400 && response.status < 500 && response.status != 429) {
        // HEAD has no body, so the reason takes a GET.
        auto again = request;
        again.method = "GET";
        again.receive = [](const Response&) -> ByteSink { throw Enough{}; };
        response = session_.send(again, access);
        if (has(accepted, response.status)) return response;
    }
    if (response.ok() && response.is_web_page()) throw web_page_error(response.url, "a registry's answer");
    throw refusal(session_, response, access);
}

Response Registry::call(const Request& request, const Access& access, std::initializer_list<int> accepted) {
    Response response;
    session_.http().retry([&] { response = attempt(request, access, accepted); });
    return response;
}

Request Registry::manifest_request(const char* method, const std::string& repository,
                                   const std::string& version) const {
    return {.method = method,
            .url = session_.url(cat("/v2/", repository, "/manifests/", version)),
            .headers = {cat("Accept: ", join(Strings{media::oci_index, media::docker_list, media::oci_manifest,
                                                     media::docker_manifest}))}};
}

ManifestState Registry::head_manifest(const std::string& repository, const std::string& version) {
    const auto response = call(manifest_request("HEAD", repository, version), {repository}, {200, 404, 412});
    if (response.status == 404) return {};
    return {.exists = true,
            .digest = response.ok() ? stated_digest(response) : std::nullopt,
            .blocked = response.status == 412};
}

std::optional<Manifest> Registry::get_manifest(const std::string& repository, const std::string& version) {
    std::optional<Manifest> manifest;
    session_.http().retry([&] {
        auto response = attempt(manifest_request("GET", repository, version), {repository}, {200, 404});
        if (response.status == 404) return;
        if (looks_like_web_page(response.body)) throw web_page_error(response.url, "a manifest");
        const auto asked = Digest::try_parse(version);
        const auto expected = asked ? asked : stated_digest(response);
        const auto actual = Digest::of(response.body);
        // Schema 1 is not hashed as served; parsing refuses it by name.
        if (expected && expected != actual && !contains(response.header("content-type"), "manifest.v1+prettyjws")) {
            throw digest_mismatch(*expected, actual).retried(Retry::briefly);
        }
        manifest = Manifest::parse(std::move(response.body));
        if (expected && expected != actual) throw digest_mismatch(*expected, actual);
    });
    return manifest;
}

void Registry::put_manifest(const std::string& repository, const std::string& version, const Manifest& manifest) {
    auto request = manifest_request("PUT", repository, version);
    request.set_body(manifest.raw, manifest.self.media_type);
    const auto response = call(request, {repository, true}, {201});
    if (const auto stored = stated_digest(response); stored && stored != manifest.self.digest) {
        throw Error(Kind::refused, cat(host(), " stored the manifest as ", *stored, ", not ", manifest.self.digest),
                    "it rewrites manifests; use a registry that keeps them as sent");
    }
}

/// False if the registry has no such listing.
bool Registry::each_page(const std::string& repository, const std::string& path,
                         const std::function<void(const JsonView&)>& read) {
    Request request{.url = session_.url(cat("/v2/", repository, '/', path))};
    for (std::uint64_t bytes = 0; bytes <= limits::text_file;) {
        const auto response = call(request, {repository}, {200, 400, 404, 405});
        if (!response.ok()) return false;
        read(JsonView::parse(response.body, "the listing " + request.url.shown(), Kind::integrity));
        const auto next = cut(cut(response.header("link"), "<").second, ">").first;
        if (next.empty()) return true;
        request.url = session_.follow(response.url, next);
        bytes += std::max<std::uint64_t>(response.body.size(), 16 * kib);  // so that empty pages end too
    }
    throw Error(Kind::integrity,
                cat("the listing ", request.url.shown(), " is over the limit of ", human_size(limits::text_file)),
                "check the registry");
}

std::optional<std::vector<Descriptor>> Registry::referrers(const std::string& repository, const Digest& subject) {
    std::vector<Descriptor> found;
    const bool listed = each_page(repository, cat("referrers/", subject), [&](const JsonView& page) {
        std::ranges::transform(page["manifests"].items(), std::back_inserter(found), read_descriptor);
    });
    return listed ? std::optional(found) : std::nullopt;
}

Strings Registry::tags(const std::string& repository) {
    Strings found;
    each_page(repository, "tags/list",
              [&](const JsonView& page) { std::ranges::move(page["tags"].texts(), std::back_inserter(found)); });
    return found;
}

bool Registry::has_blob(const std::string& repository, const Digest& digest) {
    // A registry redirects to its store only for a blob that it has, and the store may be out of our reach.
    const Request request{
        .method = "HEAD", .url = session_.url(cat("/v2/", repository, "/blobs/", digest)), .leaves_origin = false};
    return call(request, {repository}, {200, 302, 307, 404}).status != 404;
}

void Registry::read_blob(const std::string& repository, const Descriptor& blob, ByteRange part,
                         const ByteSink& out) {
    const Sender send = [&](const Request& request) { return attempt(request, {repository}, {200, 206}); };
    download(session_.http(), send, session_.url(cat("/v2/", repository, "/blobs/", blob.digest)), blob.size, part,
             out);
}

/// Where to send the blob; nothing if it was mounted.
std::optional<Url> Registry::start_upload(const std::string& repository, const Digest& digest,
                                          const std::string& holder) {
    const Request start{.method = "POST", .url = session_.url(cat("/v2/", repository, "/blobs/uploads/"))};
    Response response;
    if (!holder.empty()) {
        auto mount = start;
        mount.url = start.url.with_query("mount", digest.str()).with_query("from", holder);
        // Harbor refuses a mount that it cannot make, where the specification falls back to an upload.
        response = attempt(mount, {repository, true, holder}, {201, 202, 400, 401, 404});
        if (response.status == 201) return std::nullopt;
    }
    if (response.status != 202) response = attempt(start, {repository, true}, {202});
    if (response.header("location").empty())
        throw Error(Kind::refused, cat(host(), " started an upload without a Location"),
                    "check the proxy before it");
    return session_.follow(response.url, response.header("location")).with_query("digest", digest.str());
}

bool Registry::put_blob(const std::string& repository, const Descriptor& blob, const std::string& holder,
                        BlobSource& from) {
    bool uploaded = false;
    // A cut upload cannot be continued, as its state went with the lost reply; each attempt starts anew.
    session_.http().retry([&] {
        const auto location = start_upload(repository, blob.digest, holder);
        if (!location) return;
        const auto response = attempt({.method = "PUT",
                                       .url = *location,
                                       .headers = {cat("Content-Type: ", media::bytes)},
                                       .body = [&] { return verified(blob, from.open(blob)); },
                                       .body_size = blob.size},
                                      {repository, true}, {201, 400, 401, 404, 416});
        uploaded = response.status == 201;
        if (uploaded) return;
        auto error = refusal(session_, response, {repository, true});
        // A restart lost the upload, bytes that we had checked arrived wrong, or a second token ran out.
        if (response.status != 400 || contains(response.body, "_INVALID")) error.retry = Retry::briefly;
        throw Error(error);
    });
    return uploaded;
}

Platforms platforms_of(Registry& registry, const std::string& repository, const Manifest& manifest) {
    Platforms found;
    std::uint64_t visited = 0;
    const std::function<void(const Manifest&, int)> visit = [&](const Manifest& current, int depth) {
        if (current.config && current.is_image()) {
            RepositorySource source(registry, repository);
            add_once(found, ImageConfig::parse(read_blob(source, *current.config, limits::image_config)).platform);
        }
        for (const auto& entry : current.entries) {
            if (entry.attestation) continue;
            if (entry.platform) {
                add_once(found, *entry.platform);
            } else if (depth < limits::index_depth && ++visited < limits::manifests_per_image) {
                if (const auto child = registry.get_manifest(repository, entry.manifest.digest.str()))
                    visit(*child, depth + 1);
            }
        }
    };
    visit(manifest, 0);
    return found;
}

}  // namespace bundle
