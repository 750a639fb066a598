#include "registry/refusal.hpp"

#include "base/json.hpp"
#include "oci/reference.hpp"

namespace bundle {
namespace {

struct Cause {
    const char* phrase;  // in the server's reason
    const char* what;
    const char* hint;
};

constexpr Cause policy_causes[] = {
    {"exceed the configured upper limit", "has too little quota left",
     "raise the project's quota or delete old images, then run the same command again"},
    {"read only mode", "is in read-only mode",
     "wait for its garbage collection or maintenance to end, then run the same command again"},
    {"to a proxy project", "takes no pushes into a proxy-cache project", "choose another project with --namespace"},
    {"configured as immutable", "will not move an immutable tag",
     "lift the project's immutability rule for that tag, or leave the image out"},
    {"projectpolicyviolation", "blocks pulls by project policy",
     "build with --signatures, or relax the project's signature and vulnerability settings"},
    {"invalid repository name", "needs a project in the name", "add --namespace PROJECT"},
    {"unknown manifest class", "takes only container images",
     "leave charts out with --only images, or use another registry"},
};

}  // namespace

std::string project_of(const std::string& repository) {
    return cut(repository, "/").first;
}

Error refusal(Session& session, const Response& response, const Access& access) {
    auto error = status_error(response);
    const auto reason = reason_of(response);
    const auto said = lower(reason);
    const auto& host = session.base().host;
    const auto restate = [&](Kind kind, const std::string& what, const std::string& hint) {
        Error restated(
            kind, cat(host, ' ', what, " (HTTP ", response.status, reason.empty() ? "" : ": ", reason, ')'), hint);
        restated.status = response.status;
        return restated;
    };
    if (response.url.origin() != session.base().origin()) {
        // The store that a blob was redirected to. Its signed links expire; the registry gives a fresh one.
        if (response.status == 403) error.retry = Retry::briefly;
        if (error.kind == Kind::not_found && access.push)
            return restate(Kind::refused, "sent an upload to " + response.url.host + ", which does not take it",
                           "check the proxy before the registry, and Harbor's external_url");
        return error;
    }
    for (const auto& cause : policy_causes) {
        if (contains(said, cause.phrase)) return restate(Kind::refused, cause.what, cause.hint);
    }
    if (contains(said, cat("project ", project_of(access.repository), " not found"))) {
        return restate(access.push ? Kind::refused : Kind::not_found,
                       cat("has no project ", quote(project_of(access.repository))),
                       "check the name, or have the project created");
    }
    // Writers that race on one repository can make a registry briefly miss a blob that it has just stored.
    if (response.status == 400 && contains(said, "manifest_blob_unknown")) return error.retried(Retry::briefly);
    if (response.status == 405 && access.push)
        return restate(Kind::refused, "takes no uploads",
                       "it is read-only or a pull-through cache; push to another registry");
    if (error.kind == Kind::not_found && access.push)
        return restate(Kind::refused, "has no such upload address",
                       "check that --registry names a registry, and that its proxy passes /v2/ on");
    if (error.kind != Kind::auth || response.status == 407) return error;
    if (response.status == 403 && !trim(response.body).starts_with('{') && !response.body.empty()) {
        return restate(Kind::refused, "is behind a proxy or firewall that blocked the request",
                       "have it allow every method under /v2/, or list the registry in NO_PROXY");
    }
    const auto denied =
        cat("denied ", access.push ? "push" : "pull", " access to ", access.repository, ' ', session.identity());
    if (canonical_host(host) == docker_hub && !access.push) {
        return restate(Kind::not_found, denied + "; it says so for missing and for private repositories alike",
                       "check the name and your `docker login`, or name another source with --mirror");
    }
    if (session.credentials().empty()) {
        return restate(Kind::auth, denied,
                       cat("log in: `docker login ", host, "`, or for a target --username with --password-stdin"));
    }
    return restate(Kind::auth, denied,
                   cat("check the password, and that this account may ", access.push ? "push to" : "pull from", ' ',
                       quote(project_of(access.repository))));
}

}  // namespace bundle
