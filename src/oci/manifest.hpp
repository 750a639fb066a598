#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/json.hpp"
#include "base/text.hpp"
#include "oci/digest.hpp"
#include "oci/platform.hpp"

namespace bundle {

namespace media {
inline constexpr const char* oci_index = "application/vnd.oci.image.index.v1+json";
inline constexpr const char* oci_manifest = "application/vnd.oci.image.manifest.v1+json";
inline constexpr const char* oci_config = "application/vnd.oci.image.config.v1+json";
inline constexpr const char* oci_layer = "application/vnd.oci.image.layer.v1.tar";
inline constexpr const char* docker_list = "application/vnd.docker.distribution.manifest.list.v2+json";
inline constexpr const char* docker_manifest = "application/vnd.docker.distribution.manifest.v2+json";
inline constexpr const char* docker_config = "application/vnd.docker.container.image.v1+json";
inline constexpr const char* helm_config = "application/vnd.cncf.helm.config.v1+json";
inline constexpr const char* helm_chart = "application/vnd.cncf.helm.chart.content.v1.tar+gzip";
inline constexpr const char* bytes = "application/octet-stream";
}  // namespace media

inline constexpr const char* ref_name_annotation = "org.opencontainers.image.ref.name";
inline constexpr const char* containerd_name_annotation = "io.containerd.image.name";
/// On an index that was cut down to some architectures: the digest that the source's tag had.
inline constexpr const char* source_digest_annotation = "bundle.source.digest";
inline constexpr std::string_view oci_layout_file = R"({"imageLayoutVersion":"1.0.0"})";

struct IndexEntry {
    Descriptor manifest;
    std::optional<Platform> platform;
    bool attestation = false;
};

/// An image manifest or an index. The digest covers `raw`, so it is never serialized again.
struct Manifest {
    /// Throws an `integrity` Error for anything malformed, and `not_found` for Docker's schema 1.
    static Manifest parse(std::string raw);

    bool is_index() const { return !config.has_value(); }
    /// Whether it is a container image, not a chart, signature or other artifact.
    bool is_image() const;
    /// The config and the layers that a registry holds; foreign layers live elsewhere.
    std::vector<Descriptor> blobs() const;

    std::string raw;
    Descriptor self;
    std::vector<IndexEntry> entries;
    std::optional<Descriptor> config;
    std::vector<Descriptor> layers;
    std::optional<Digest> subject;
    std::optional<Digest> source_digest;
};

/// Manifests by digest.
class ManifestStore {
public:
    const Manifest& add(Manifest manifest);
    const Manifest* find(const Digest& digest) const;
    /// Throws an `integrity` Error if it is not there.
    const Manifest& at(const Digest& digest) const;
    /// `root` and every manifest below it, each once, children before parents.
    std::vector<const Manifest*> tree(const Digest& root) const;
    /// The configs and layers below `root`.
    std::vector<Descriptor> blobs(const Digest& root) const;
    void merge(ManifestStore other);
    void keep_only(const std::set<Digest>& digests);
    const std::map<Digest, Manifest>& all() const { return manifests_; }

private:
    std::map<Digest, Manifest> manifests_;
};

struct ImageConfig {
    static ImageConfig parse(std::string_view raw);
    Platform platform;
    std::vector<Digest> diff_ids;
    Strings command;  // entry point, then arguments
    Strings environment;
    std::string working_folder;
};

bool is_foreign_layer(const Descriptor& layer);
Descriptor read_descriptor(const JsonView& json);
Platform read_platform(const JsonView& json);
Json to_json(const Descriptor& descriptor);
Json to_json(const Platform& platform);

/// An OCI index of these entries, with annotations if any.
std::string make_index(Json entries, Json annotations = {});
/// The entry that lists `referrer` among the referrers of its subject.
Json referrer_entry(const Manifest& referrer);
/// "sha256-HEX": the tag under which signatures and referrers of a manifest are kept.
std::string companion_tag(const Digest& subject);

}  // namespace bundle
