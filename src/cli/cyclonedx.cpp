#include "cli/cyclonedx.hpp"

#include "base/encoding.hpp"
#include "net/url.hpp"

namespace bundle {
namespace {

Json component(const char* type, const std::string& reference, const std::string& name, const std::string& version,
               const Digest& digest, const std::string& url) {
    auto json = Json::object({{"type", type}, {"bom-ref", reference}, {"name", name}});
    json.set_if_any("version", version)
        .set("hashes", Json::array().push(Json::object({{"alg", "SHA-256"}, {"content", digest.hex()}})));
    if (contains(url, "://"))
        json.set("externalReferences", Json::array().push(Json::object({{"type", "distribution"}, {"url", url}})));
    return json;
}

Json property(const char* name, const std::string& value) {
    return Json::array().push(Json::object({{"name", name}, {"value", value}}));
}

}  // namespace

Json cyclonedx_of(const Lock& lock, const std::string& name, const Digest& lock_digest) {
    auto components = Json::array();
    std::set<Reference> seen;
    for (const auto& image : lock.plan.images) {
        const auto& source = image.source;
        if (!seen.insert(source).second) continue;
        const auto& pin = image.pinned();
        const auto purl =
            cat("pkg:oci/", after_last(source.repository, '/'), '@', percent_encode(pin.root.digest.str()),
                "?repository_url=", percent_encode(source.name()), source.tag.empty() ? "" : "&tag=", source.tag);
        components.push(component("container", source.str(), source.name(), source.tag, pin.root.digest, "")
                            .set("purl", purl)
                            .set("properties", property("bundle:platforms", join(pin.platforms, ","))));
    }
    for (const auto& file : lock.plan.files)
        components.push(
            component("file", "file:" + file.path, file.path, file.version, file.blob().digest, file.url));
    for (const auto& chart : lock.plan.charts) {
        const auto& pin = chart.pinned();
        components.push(component("application", cat("chart:", pin.manifest.digest), pin.name, pin.version,
                                  pin.archive.digest, pin.url));
    }
    const auto self = Json::object(
        {{"type", "file"}, {"name", name}, {"properties", property("bundle:lock", lock_digest.str())}});
    return Json::object({{"bomFormat", "CycloneDX"},
                         {"specVersion", "1.5"},
                         {"version", 1},
                         {"metadata", Json::object({{"component", self}})}})
        .set("components", std::move(components));
}

}  // namespace bundle
