#include "seed/naming.hpp"

#include <tuple>

#include "base/process.hpp"

namespace bundle {
namespace {

/// KubeKey's changePrefix: the last entry that occurs in the namespace wins.
std::string rewritten(const NamespaceRewrite& rewrite, const std::string& space) {
    const auto match = std::find_if(rewrite.from.rbegin(), rewrite.from.rend(),
                                    [&](const std::string& entry) { return contains(space, entry); });
    return match == rewrite.from.rend() ? join_path({rewrite.to, space}) : replace_all(space, *match, rewrite.to);
}

}  // namespace

Target Target::parse(std::string_view registry, std::string_view space) {
    Target target{.space = trim(space)};
    auto address = trim(registry);
    target.plain_http = lower(address).starts_with("http://");
    if (is_url(address)) address = cut(address, "://").second;
    while (address.ends_with('/')) address.pop_back();
    std::tie(target.host, target.path) = cut(address, "/");
    if (contains(address, "@"))
        throw Error(Kind::input, "the registry's address must not hold a login",
                    "use --username with --password-stdin");
    if ((!registry.empty() && !is_host(target.host)) || (!target.path.empty() && !is_repository(target.path))) {
        throw Error(Kind::input, cat(quote(address), " is not a registry's address"),
                    "write [http://]HOST[:PORT][/PATH], the path in lower case");
    }
    if (!target.space.empty() && !is_repository(target.space)) {
        throw Error(Kind::input, cat(quote(target.space), " is not a namespace"),
                    "use lower-case letters and digits, joined by . _ or -");
    }
    return target;
}

std::string Target::repository_of(const Holder& item) const {
    const auto name = after_last(item.pulled_as, '/');
    auto own = item.pulled_as.substr(0, item.pulled_as.size() - std::min(item.pulled_as.size(), name.size() + 1));
    if (item.naming == Naming::prefix) return join_path({path, space, item.pulled_as});
    if (!space.empty() && !(item.naming == Naming::keep_library && own == "library"))
        return join_path({path, space, name});
    if (rewrite && item.consumer == "kubekey") own = rewritten(*rewrite, own);
    return join_path({path, own, name});
}

std::string Target::name_of(const Image& image) const {
    auto name = image.source;
    name.host = host;
    name.repository = repository_of(Holder::of(image));
    return name.str();
}

std::string Target::url_of(const Chart& chart) const {
    return cat("oci://", host, '/', repository_of(Holder::of(chart)));
}

std::string Target::flags() const {
    return cat("--registry ", shell_quote(cat(plain_http ? "http://" : "", prefix())),
               space.empty() ? "" : " --namespace " + space);
}

std::string unknown_to_kubekey(const Target& target, const Facts& facts) {
    const auto lacks = words(facts.get("lacks_settings"));
    for (const auto& [used, setting] : {std::pair{!target.space.empty(), "namespaceOverride"},
                                        {target.rewrite.has_value(), "namespaceRewrite"}}) {
        if (used && has(lacks, setting))
            return cat("KubeKey ", facts.get("kubekey"), " has no ", setting,
                       ", so its nodes would pull other names than these");
    }
    return {};
}

std::string tag_of(const Reference& source) {
    return source.tag.empty() && source.digest ? "digest-" + source.digest->hex() : source.tag;
}

}  // namespace bundle
