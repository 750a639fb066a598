#pragma once

#include "input/requests.hpp"
#include "oci/platform.hpp"

namespace bundle {

/// How an image's consumer builds the name that it pulls when it is given a namespace.
enum class Naming : std::uint8_t {
    replace,       // the namespace takes the place of the image's own
    prefix,        // it can only be put in front
    keep_library,  // as `replace`, but Docker's official images stay in library/
};

std::string name_of(Naming naming);
Naming parse_naming(std::string_view name);

/// A signature, attestation or other referrer that travels with an image.
struct Attachment {
    std::string tag;  // empty for a referrer, which is found through its subject
    Descriptor manifest;
};

struct Image {
    struct Pin {
        Descriptor root;       // what the tag will hold
        Digest source_digest;  // what it held at the source
        Platforms platforms;
        bool from_fallback = false;
        std::vector<Attachment> attachments;
        std::string source_index;  // its text, where `root` was cut down from it
    };

    /// Throws unless it is pinned.
    const Pin& pinned() const;
    /// Where its bytes come from.
    const Reference& origin() const { return pin && pin->from_fallback && fallback ? *fallback : source; }

    Reference source;
    std::string pulled_as;  // the repository as its consumer spells it
    std::string consumer = "user";
    Naming naming = Naming::replace;
    Platforms arches;  // none: all that the source has
    Strings reasons;
    bool optional = false;              // the install only warns without it
    std::optional<Reference> fallback;  // the same image elsewhere, for a source that lacks it
    std::string hint;                   // what to do when it cannot be fetched
    std::optional<Pin> pin;
};

struct FileItem {
    /// Throws unless it is pinned.
    Descriptor blob() const;
    std::string label() const;

    std::string id, version, arch;
    std::string url;     // or a local path
    std::string member;  // if the file is this member of the tarball at `url`
    std::string path;    // in KubeKey's work folder
    bool executable = false;
    std::string reason;
    std::optional<Digest> sha256;
    std::string checksum_from;  // catalog, user, upstream, first download or archive
    std::string checksum_url;
    std::optional<std::uint64_t> size;
};

struct Chart {
    struct Pin {
        std::string name, version;
        std::string url;  // of the archive, or oci://HOST/REPOSITORY
        Descriptor archive, manifest;
        std::string config;  // Chart.yaml as JSON; empty if the source registry holds it
    };

    const Pin& pinned() const;
    std::string label() const;
    std::string file_name() const { return cat(pinned().name, '-', pinned().version, ".tgz"); }

    ChartRequest request;
    bool find_images = true;
    bool carried = true;  // false if it is wanted only for its images
    std::string hint;
    std::optional<Pin> pin;
};

/// What was selected, with the defaults filled in.
struct Summary {
    bool has_artifact_format() const { return artifact_names == "slash" || artifact_names == "colon"; }

    Strings kubernetes;
    std::string kubesphere, kubekey;
    std::string artifact_names;  // how that KubeKey release names images in its artifact: slash, colon or none
    Strings arches, features;
    Strings only, exclude;
    Strings left_out;  // by `exclude`
    bool signatures = false;
};

/// Every image, file and chart that a selection needs. Locking fills in the pins.
struct Plan {
    /// Each adds an item, or its reason and architectures to an equal one. Call `tidy` afterwards.
    void add(FileItem file);
    void add(Chart chart);
    void merge(Plan other);
    /// Sorts the items, joins repeated images, and applies `only` and `exclude`.
    void tidy();
    bool empty() const { return images.empty() && files.empty() && charts.empty(); }
    bool wants(std::string_view kind) const { return summary.only.empty() || has(summary.only, kind); }
    /// The architectures for an image that brings none of its own.
    Platforms arches() const;

    Summary summary;
    std::vector<Image> images;
    std::vector<FileItem> files;
    std::vector<Chart> charts;
};

/// Whether `--exclude PATTERN[@ARCH]` covers the image on that architecture.
bool excludes(const std::string& pattern, const Reference& source, const Platform& arch);
/// The patterns of `exclude` that left nothing out.
Strings idle_exclusions(const Summary& summary);

}  // namespace bundle
