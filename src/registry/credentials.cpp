#include "registry/credentials.hpp"

#include <tuple>

#include "base/encoding.hpp"
#include "base/json.hpp"
#include "base/limits.hpp"
#include "base/log.hpp"
#include "base/process.hpp"
#include "oci/reference.hpp"

namespace bundle {
namespace {

/// Older keys carry a scheme and a path.
std::string host_of_key(const std::string& key) {
    return canonical_host(contains(key, "://") ? cut(cut(key, "://").second, "/").first : key);
}

Credentials ask_helper(const std::string& helper, const std::string& host) {
    const auto name = "docker-credential-" + helper;
    const auto program = find_program(name);
    if (!program) {
        warn(cat(name, " is configured but not on PATH, so it gives no login for ", host));
        return {};
    }
    const auto result = run_program(*program, {"get"}, host == docker_hub ? "https://index.docker.io/v1/" : host,
                                    std::chrono::seconds(30));
    if (!result.ok) {
        // Its output is not repeated, as it may hold a secret.
        if (!contains(result.out, "credentials not found"))
            warn(cat(name, " failed for ", host, "; run `echo ", host, " | ", name, " get` to see why"));
        return {};
    }
    const auto json = JsonView::parse(result.out, "the answer of " + name, Kind::auth);
    if (json["Username"].text() == "<token>") return {.identity_token = json["Secret"].text(), .found_in = name};
    return {.username = json["Username"].text(), .password = json["Secret"].text(), .found_in = name};
}

Credentials from_config(const std::string& text, const std::string& where, const std::string& host) {
    if (trim(text).empty()) return {};
    const auto config = JsonView::parse(text, where, Kind::input);
    auto helper = config["credsStore"].text();
    for (const auto& key : config["credHelpers"].keys()) {
        if (host_of_key(key) == host) helper = config["credHelpers"][key].text();
    }
    if (!helper.empty()) {
        if (auto found = ask_helper(helper, host); !found.empty()) return found;
    }
    for (const auto& key : config["auths"].keys()) {
        if (host_of_key(key) != host) continue;
        const auto entry = config["auths"][key];
        Credentials found{entry["username"].text(), entry["password"].text(), entry["identitytoken"].text(),
                          entry["registrytoken"].text(), where};
        if (const auto auth = entry["auth"].text(); !auth.empty()) {
            const auto pair = base64_decode(auth);
            if (!pair || !contains(*pair, ":"))
                throw Error(Kind::input,
                            cat("the login for ", host, " in ", where, " is not base64 of USER:PASSWORD"),
                            "log in again");
            std::tie(found.username, found.password) = cut(*pair, ":");
        }
        if (!found.empty()) return found;
    }
    return {};
}

std::vector<Path> config_files() {
    const Path home = environment("HOME");
    const auto or_default = [](const char* variable, const Path& otherwise) {
        return environment(variable).empty() ? otherwise : Path(environment(variable));
    };
    return {or_default("DOCKER_CONFIG", home / ".docker") / "config.json",
            or_default("REGISTRY_AUTH_FILE", or_default("XDG_RUNTIME_DIR", "/run") / "containers/auth.json"),
            home / ".config/containers/auth.json",
            or_default("HELM_REGISTRY_CONFIG", home / ".config/helm/registry/config.json")};
}

}  // namespace

Credentials stored_credentials(const std::string& host) {
    const auto wanted = canonical_host(host);
    auto found = from_config(environment("DOCKER_AUTH_CONFIG"), "DOCKER_AUTH_CONFIG", wanted);
    for (const auto& file : config_files()) {
        if (found.empty() && is_file(file))
            found = from_config(decode_text(read_file(file, limits::text_file)), file, wanted);
    }
    return found;
}

}  // namespace bundle
