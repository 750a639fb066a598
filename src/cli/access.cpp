#include "cli/access.hpp"

#include <unistd.h>

#include "base/encoding.hpp"
#include "base/log.hpp"
#include "base/process.hpp"
#include "lock/sources.hpp"

namespace bundle {
namespace {

constexpr const char* password_hint =
    "add `--password-stdin < FILE`, or first run `read -s BUNDLE_PASSWORD; export BUNDLE_PASSWORD`";

const RegistryAuth* auth_for(const Cluster* cluster, const Target& target) {
    if (cluster == nullptr) return nullptr;
    // Up to v3.0.13 KubeKey looks for the whole of privateRegistry.
    for (const auto& key : {target.host, target.prefix()}) {
        if (const auto found = cluster->registry.auths.find(key); found != cluster->registry.auths.end())
            return &found->second;
    }
    return nullptr;
}

std::string password_from_stdin() {
    if (isatty(STDIN_FILENO) == 1)
        throw Error(Kind::input, "--password-stdin needs the password piped in; nothing prompts", password_hint);
    const auto bytes = read_all(
        [](std::span<char> buffer) {
            return static_cast<std::size_t>(std::max<ssize_t>(0, read(STDIN_FILENO, buffer.data(), buffer.size())));
        },
        mib, "the password");
    auto password = decode_text(bytes);
    while (password.ends_with('\n')) password.pop_back();
    return password;
}

}  // namespace

Target target_from(const Args& args, const Cluster* cluster) {
    const auto file = cluster == nullptr ? ClusterRegistry{} : cluster->registry;
    const auto& address = args.registry.empty() ? file.private_registry : args.registry;
    auto target = Target::parse(address, args.space.value_or(file.namespace_override));
    target.rewrite = file.rewrite;
    if (const auto* auth = auth_for(cluster, target); auth != nullptr && auth->plain_http && !is_url(address))
        target.plain_http = true;
    return target;
}

Target required_target(const Args& args, const Cluster* cluster) {
    auto target = target_from(args, cluster);
    const auto own = target_from({}, cluster);
    if (!own.host.empty() && (own.path != target.path || own.space != target.space))
        warn(cat("the flags win, but the nodes of ", cluster->file, " will look under ",
                 join_path({own.prefix(), own.space})));
    if (!target.host.empty()) return target;
    if (cluster != nullptr)
        throw Error(Kind::input, cat(cluster->file, " has no privateRegistry, so there is no target"),
                    "set spec.registry.privateRegistry, without which the nodes pull from the internet");
    throw Error(Kind::input, "no registry is named", "give --registry HOST, or -f with the cluster's config");
}

Credentials login_from(const Args& args) {
    const bool by_flag = !args.username.empty();
    Credentials login{.username = by_flag ? args.username : environment("BUNDLE_USERNAME")};
    if (login.username.empty()) {
        if (args.password_stdin) throw Error(Kind::input, "--password-stdin needs a user name", "add --username");
        return {};
    }
    if (contains(login.username, ":"))
        throw Error(Kind::input, "a user name has no colon in it", "give the password with --password-stdin");
    login.found_in = by_flag ? "--username" : "BUNDLE_USERNAME";
    login.password = args.password_stdin ? password_from_stdin() : environment("BUNDLE_PASSWORD");
    if (login.password.empty())
        throw Error(Kind::input, cat("no password was given for ", quote(login.username)), password_hint);
    remember_secret(login.password);
    return login;
}

std::unique_ptr<Registry> open_target(Http& http, const Target& target, const Args& args, const Cluster* cluster) {
    auto base = Url::parse(target.url().origin());
    auto login = login_from(args);
    if (const auto* auth = auth_for(cluster, target)) {
        configure_tls(http, base.host, *auth);
        if (login.empty() && !auth->login.empty()) login = auth->login;
    }
    if (canonical_host(base.host) == docker_hub) base.host = "registry-1.docker.io";
    return std::make_unique<Registry>(http, base, login);
}

}  // namespace bundle
