#pragma once

#include "catalog/condition.hpp"
#include "input/cluster.hpp"
#include "lock/lock.hpp"
#include "net/url.hpp"

namespace bundle {

/// A registry and the namespace in it, with the one function from source names to target names. Every command
/// uses it, so what is pushed and what the nodes are told to pull cannot drift apart.
struct Target {
    /// [http://]HOST[:PORT][/PATH], which may be empty where only the repositories matter.
    static Target parse(std::string_view registry, std::string_view space);

    std::string repository_of(const Holder& item) const;
    /// HOST/REPOSITORY:TAG[@DIGEST], as its consumer pulls it.
    std::string name_of(const Image& image) const;
    /// oci://HOST/REPOSITORY
    std::string url_of(const Chart& chart) const;
    /// HOST[/PATH]
    std::string prefix() const { return join_path({host, path}); }
    Url url() const { return {.scheme = plain_http ? "http" : "https", .host = host}; }
    /// As --registry and --namespace flags.
    std::string flags() const;

    std::string host, path;
    std::string space;  // the namespace; empty keeps each image's own
    bool plain_http = false;
    std::optional<NamespaceRewrite> rewrite;
};

/// What is wrong if the KubeKey release of these facts has no setting for the target's names; else empty.
std::string unknown_to_kubekey(const Target& target, const Facts& facts);

/// The tag that an image is pushed under. One known only by digest gets a tag too, or garbage collection takes it.
std::string tag_of(const Reference& source);

}  // namespace bundle
