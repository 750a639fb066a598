#include "lock/pin_chart.hpp"

#include "base/encoding.hpp"
#include "base/log.hpp"
#include "base/version.hpp"
#include "catalog/additions.hpp"
#include "lock/chart_images.hpp"
#include "lock/helm_index.hpp"
#include "net/download.hpp"

namespace bundle {
namespace {

struct Fetched {
    std::string url, archive;
    std::optional<Manifest> manifest;  // the source registry's own
    bool checked = false;              // against a digest that came from elsewhere
};

std::string fetch_text(Sources& sources, const Url& url, std::uint64_t limit, std::string_view wanted) {
    auto bytes =
        with_context("fetching " + url.shown(), [&] { return download_small(sources.http(), url, limit); });
    if (looks_like_web_page(bytes)) throw web_page_error(url, wanted);
    return bytes;
}

void check_against(Fetched& fetched, const std::optional<Digest>& expected) {
    if (!expected) return;
    if (const auto actual = Digest::of(fetched.archive); actual != *expected)
        throw digest_mismatch(*expected, actual);
    fetched.checked = true;
}

Fetched from_registry(Sources& sources, const std::string& url, const std::string& wanted) {
    const auto place = sources.place_of_chart(url);
    auto version = wanted.substr(wanted.find('@') + 1);
    if (const auto exact = Version::parse(version); !Digest::try_parse(version) && (!exact || exact->given < 3)) {
        auto tags = place.registry.tags(place.repository);
        for (auto& tag : tags) tag = replace_all(tag, "_", "+");
        version = pick_version(tags, wanted, place.registry.host());
    }
    auto manifest = place.registry.get_manifest(place.repository, chart_tag(version));
    if (!manifest)
        throw Error(Kind::not_found, cat(place.registry.host(), " has no ", place.repository, ':', version),
                    "check the name and version, or name another source with --mirror");
    RepositorySource source(place.registry, place.repository);
    auto archive = read_blob(source, chart_layer(*manifest), limits::chart);
    return {url, std::move(archive), std::move(manifest), true};
}

Fetched from_repository(Sources& sources, const ChartRequest& request) {
    const auto& mirrors = sources.mirrors();
    auto base = Url::parse(request.location);
    base.path += base.path.ends_with('/') ? "index.yaml" : "/index.yaml";
    const auto index_url = mirrors.url(base.str());
    const auto entry =
        find_in_index(decode_text(fetch_text(sources, index_url, limits::chart_index, "a Helm repository's index")),
                      index_url.shown(), request.name, request.version);
    if (is_oci_url(entry.url)) {
        const auto named = ChartRequest::parse(entry.url);
        return from_registry(sources, cat(named.location, '/', named.name), entry.version);
    }
    const auto link = base.resolve(entry.url);
    Fetched fetched{.url = link.origin() == base.origin() ? link.recorded() : mirrors.canonical(link)};
    // A signed link works only as the index gives it.
    fetched.archive = fetch_text(sources, mirrors.url(link.recorded() == link.str() ? fetched.url : link.str()),
                                 limits::chart, "a chart");
    check_against(fetched, entry.digest);
    return fetched;
}

Fetched fetch(Sources& sources, const ChartRequest& request) {
    const auto& location = request.location;
    if (is_oci_url(location))
        return from_registry(sources, cat(location, location.ends_with('/') ? "" : "/", request.name),
                             request.version);
    if (!is_url(location)) {
        auto archive = is_folder(location) ? pack_chart(location) : read_file(location, limits::chart);
        if (looks_like_web_page(archive))
            throw Error(Kind::input, cat(location, " is a saved web page, not a chart"),
                        "download the .tgz itself");
        return {.url = location, .archive = std::move(archive), .checked = true};
    }
    if (!request.name.empty() && !location.ends_with(".tgz")) return from_repository(sources, request);
    return {location, fetch_text(sources, sources.mirrors().url(location), limits::chart, "a chart")};
}

}  // namespace

void pin_chart(Chart& chart, LockContext& context, Lock& lock) {
    const auto& request = chart.request;
    auto fetched = fetch(context.sources, request);
    check_against(fetched, request.sha256);
    const auto content = ChartArchive::read(fetched.archive, fetched.url);
    Chart::Pin pin{.name = content.name(), .version = content.version(), .url = fetched.url};
    const auto exact = Version::parse(request.version);
    if (exact && exact->given == 3 && exact != Version::parse(pin.version)) {
        throw Error(Kind::not_found, cat(fetched.url, " holds version ", pin.version, ", not ", request.version),
                    "name another source with --mirror");
    }
    if (!fetched.manifest) {
        pin.config = content.config();
        fetched.manifest =
            chart_manifest(pin.config, {media::helm_chart, Digest::of(fetched.archive), fetched.archive.size()});
    }
    pin.archive = chart_layer(*fetched.manifest);
    pin.manifest = lock.manifests.add(std::move(*fetched.manifest)).self;
    if (!request.name.empty() && request.version != pin.version)
        note(cat("chart ", pin.name, ": version ", pin.version, " is chosen and locked"));
    if (!fetched.checked)
        warn(cat("chart ", pin.name, ' ', pin.version,
                 " has no published checksum; the lock pins this first download, ", pin.archive.digest));

    auto& plan = lock.plan;
    if (chart.find_images && plan.wants("images")) {
        const auto kubernetes = plan.summary.kubernetes.empty() ? "" : plan.summary.kubernetes.back();
        for (const auto& found : find_chart_images(content, fetched.archive, request, kubernetes))
            plan.images.push_back(image_of(found, plan.arches(), "chart"));
    }
    context.stash.keep(pin.archive.digest, std::move(fetched.archive));
    chart.pin = std::move(pin);
}

}  // namespace bundle
