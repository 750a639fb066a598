#include "registry/harbor.hpp"

#include "base/encoding.hpp"
#include "base/json.hpp"
#include "oci/reference.hpp"
#include "registry/refusal.hpp"

namespace bundle {
namespace {

JsonView json_of(const Response& response) {
    return JsonView::parse_or_empty(response.ok() ? response.body : "", "the answer of Harbor's API",
                                    Kind::refused);
}

}  // namespace

bool Harbor::is_project_name(const std::string& name) {
    return is_repository(name) && !contains(name, "--") && !contains(name, "__");
}

Response Harbor::call(Request request) {
    // The API takes Basic, not registry tokens.
    if (const auto login = session_.credentials(); !login.username.empty())
        request.authorization = basic_authorization(login.username, login.password);
    request.headers.emplace_back("X-Is-Resource-Name: true");  // or an all-digit name is read as an id
    Response response;
    session_.http().retry([&] {
        response = session_.http().send(request);
        if (response.status == 429 || response.status > 500) throw status_error(response);
    });
    return response;
}

Response Harbor::get(const std::string& path) {
    return call({.url = session_.url("/api/v2.0/" + path)});
}

bool Harbor::read_only() {
    return json_of(get("systeminfo"))["read_only"].is_true();
}

std::optional<bool> Harbor::has_project(const std::string& name) {
    const auto response =
        call({.method = "HEAD", .url = session_.url("/api/v2.0/projects").with_query("project_name", name)});
    if (response.status != 200 && response.status != 404) return std::nullopt;
    return response.ok();
}

bool Harbor::create_project(const std::string& name, bool is_public) {
    const auto body = Json::object({{"project_name", name},
                                    {"metadata", Json::object({{"public", is_public ? "true" : "false"}})}})
                          .compact();
    Request request{.method = "POST", .url = session_.url("/api/v2.0/projects")};
    request.set_body(body, "application/json");
    const auto response = call(request);
    if (response.status == 201 || response.status == 409) return response.status == 201;
    const auto error = refusal(session_, response, {name, true});
    if (error.kind != Kind::auth) throw Error(error);
    throw Error(Kind::auth,
                cat("project ", quote(name), " does not exist on ", session_.base().host, " and cannot be created ",
                    session_.identity(), " (HTTP ", response.status, ": ", reason_of(response), ')'),
                "have an administrator create it, or name an existing project with --namespace");
}

std::optional<Harbor::Project> Harbor::project(const std::string& name) {
    const auto json = json_of(get("projects/" + name));
    if (!json.present()) return std::nullopt;
    const auto on = [&](const char* key) { return json["metadata"][key].text() == "true"; };
    return Project{on("public"), json["registry_id"].number_or(0) > 0,
                   on("enable_content_trust_cosign") || on("enable_content_trust")};
}

std::optional<Harbor::Quota> Harbor::quota(const std::string& name) {
    const auto json = json_of(get(cat("projects/", name, "/summary")))["quota"];
    const auto limit = json["hard"]["storage"].number_or(-1);
    if (limit < 0) return std::nullopt;
    return Quota{static_cast<std::uint64_t>(limit),
                 static_cast<std::uint64_t>(std::max<std::int64_t>(0, json["used"]["storage"].number_or(0)))};
}

std::optional<Harbor::Artifact> Harbor::artifact(const std::string& repository, const std::string& tag) {
    const auto [project, rest] = cut(repository, "/");
    const auto json = json_of(
        get(cat("projects/", project, "/repositories/", percent_encode(percent_encode(rest)), "/artifacts/", tag)));
    const auto digest = Digest::try_parse(json["digest"].text());
    if (!digest) return std::nullopt;
    Artifact artifact{.digest = *digest};
    const auto add = [&](const JsonView& platform) {
        const auto arch = platform["architecture"].text();
        if (!arch.empty() && arch != "unknown")
            add_once(artifact.platforms, Platform::of(platform["os"].text(), arch, platform["variant"].text()));
    };
    add(json["extra_attrs"]);
    for (const auto& child : json["references"].items()) add(child["platform"]);
    return artifact;
}

}  // namespace bundle
