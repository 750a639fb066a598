#pragma once

#include "base/file.hpp"
#include "catalog/condition.hpp"
#include "oci/digest.hpp"

namespace bundle {

/// An entry of a YAML section: a condition and text fields. docs/catalog.md has the fields of each section.
struct Rule {
    std::string get(const std::string& field) const;
    Condition when;
    Variables fields;
    std::string where;
};

struct Checksum {
    bool listed_by(const std::string& release) const;
    std::optional<Digest> sha256;             // nothing: take it from the upstream's checksum file
    std::string first_release, last_release;  // of KubeKey; empty: any
};

struct ComponentImage {
    std::string group, component, image, kubernetes;
};

/// The data in manifests/, with overlays. It holds no logic about any version.
struct Catalog {
    static Catalog load(const std::vector<Path>& overlays);
    /// Adds one .tsv or .yaml file, whose entries replace those with the same key.
    void add_file(const std::string& name, const std::string& text);

    const std::vector<Rule>& rules(const std::string& section) const;
    /// Oldest first.
    Strings release_names() const;
    /// The versions of a binary with a checksum, oldest first; for one architecture and release if those are given.
    Strings versions_of(const std::string& id, const std::string& arch = {}, const std::string& release = {}) const;
    const Checksum* checksum(const std::string& id, const std::string& version, const std::string& arch) const;

    std::map<std::string, Variables> releases;  // KubeKey's
    std::map<std::string, std::map<std::string, std::map<std::string, Checksum>>>
        checksums;                                                  // by id, version, arch
    std::map<std::string, std::vector<ComponentImage>> kubesphere;  // by version
    std::map<std::string, std::vector<Rule>> sections;
};

}  // namespace bundle
