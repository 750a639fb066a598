#include "registry/session.hpp"

#include "base/encoding.hpp"
#include "base/json.hpp"
#include "base/log.hpp"

namespace bundle {
namespace {

/// Keeps a token request's URL, and the token, well under the 8 kB that proxies allow a line.
constexpr std::size_t scopes_per_token = 16;
constexpr std::string_view harbor_service = "harbor-registry";

std::string scope_of(const std::string& repository, bool push) {
    return cat("repository:", repository, push ? ":pull,push" : ":pull");
}

}  // namespace

Session::Session(Http& http, Url base, Credentials given)
    : http_(http), base_(std::move(base)), credentials_(std::move(given)) {}

Url Session::url(const std::string& path) const {
    return {.scheme = base_.scheme, .host = base_.host, .path = path};
}

void Session::connect() {
    const std::lock_guard guard(connect_mutex_);
    if (connect_failure_) throw Error(*connect_failure_);
    if (connected_) return;
    try {
        http_.retry([&] {
            const auto response = http_.send({.url = url("/v2/")});
            if (response.url.secure() && !base_.secure() && response.url.hostname() == base_.hostname()) {
                throw Error(Kind::input, cat(base_.origin(), " redirects to HTTPS"),
                            cat("use ", response.url.host, ", without http://"));
            }
            if (response.status == 401) {
                adopt(response);
            } else if (response.ok() && response.is_web_page() && !response.body.empty() &&
                       response.header("docker-distribution-api-version").empty()) {
                throw web_page_error(response.url, "a registry's answer");
            } else if (!response.ok() && response.status != 404) {
                throw status_error(response);
            }
        });
    } catch (const Error& error) {
        connect_failure_ = error;
        throw;
    }
    connected_ = true;
}

/// Keeps the first Bearer challenge: Harbor answers every refused token with a Basic one.
void Session::adopt(const Response& refusal) {
    const std::lock_guard guard(mutex_);
    if (!challenge_.scheme.empty() || refusal.url.origin() != base_.origin()) return;
    for (auto [header, end] = refusal.headers.equal_range("www-authenticate"); header != end; ++header) {
        auto offered = Challenge::parse(header->second);
        if (offered.scheme == "bearer" || (offered.scheme == "basic" && challenge_.scheme.empty()))
            challenge_ = std::move(offered);
    }
    if (credentials_.found_in.empty()) credentials_ = stored_credentials(base_.host);
    for (const auto& secret : {credentials_.password, credentials_.identity_token, credentials_.registry_token})
        remember_secret(secret);
}

Challenge Session::challenge() {
    const std::lock_guard guard(mutex_);
    return challenge_;
}

Credentials Session::credentials() {
    const std::lock_guard guard(mutex_);
    return credentials_;
}

bool Session::is_harbor() {
    connect();
    return challenge().parameter("service") == harbor_service;
}

std::string Session::identity() {
    const auto login = credentials();
    return login.empty() ? "anonymously"
                         : cat("as ", login.username.empty() ? "the holder of a token" : quote(login.username),
                               " (from ", login.found_in, ')');
}

Url Session::follow(const Url& from, const std::string& location) const {
    auto to = from.resolve(location);
    to.user.clear();
    if (to.origin() == base_.origin()) return to;
    // A TLS front end that does not pass on its scheme or port makes the registry name a wrong origin.
    const bool lost_port = to.host == to.hostname();
    const bool lost_tls = base_.secure() && !to.secure();
    if (to.hostname() == base_.hostname() && (lost_tls || lost_port)) {
        to.scheme = base_.scheme;
        to.host = base_.host;
    } else if (lost_tls) {
        throw Error(Kind::auth, cat(base_.host, " points to plain HTTP at ", to.host, "; nothing was sent there"),
                    "make the proxy before the registry pass on Host and X-Forwarded-Proto, and check Harbor's "
                    "external_url");
    }
    return to;
}

void Session::expect(const std::set<std::string>& repositories, bool push) {
    const std::lock_guard guard(mutex_);
    std::shared_ptr<Strings> batch;
    for (const auto& repository : repositories) {
        if (!batch || batch->size() == scopes_per_token) batch = std::make_shared<Strings>();
        batch->push_back(scope_of(repository, push));
        batches_[scope_of(repository, push)] = batch;
        if (push) batches_[scope_of(repository, false)] = batch;
    }
}

Strings Session::scopes_for(const Access& access) {
    const auto scope = scope_of(access.repository, access.push);
    const std::lock_guard guard(mutex_);
    const auto batch = batches_.find(scope);
    auto scopes = batch == batches_.end() ? Strings{scope} : *batch->second;
    if (!access.also_pull.empty() && !has(scopes, scope_of(access.also_pull, true)))
        add_once(scopes, scope_of(access.also_pull, false));
    return scopes;
}

Response Session::ask_for_token(const Strings& scopes) {
    const auto offer = challenge();
    const auto login = credentials();
    Request request{.url = base_.resolve(offer.parameter("realm"))};
    request.url.user.clear();
    // Harbor's realm is its own address, which a front end can get wrong; GitLab's really is on another port.
    if (offer.parameter("service") == harbor_service || (base_.secure() && !request.url.secure()))
        request.url = follow(base_, request.url.str());
    std::string form;
    if (!login.identity_token.empty()) {
        form = cat("grant_type=refresh_token&client_id=bundle&service=", percent_encode(offer.parameter("service")),
                   "&scope=", percent_encode(join(scopes, " ")),
                   "&refresh_token=", percent_encode(login.identity_token));
        request.method = "POST";
        request.set_body(form, "application/x-www-form-urlencoded");
    } else {
        if (!offer.parameter("service").empty())
            request.url = request.url.with_query("service", offer.parameter("service"));
        for (const auto& scope : scopes) request.url = request.url.with_query("scope", scope);
        if (!login.username.empty()) request.authorization = basic_authorization(login.username, login.password);
    }
    return with_context("asking " + request.url.shown() + " for a token", [&] { return http_.send(request); });
}

/// A cached token, unless it is due for renewal or is the one that was `refused`.
std::string Session::token(const Strings& scopes, const std::string& refused) {
    std::unique_lock lock(mutex_);
    auto& slot = tokens_[scopes];
    if (!slot) slot = std::make_shared<Token>();
    const auto cached = slot;
    lock.unlock();

    const std::lock_guard guard(cached->mutex);
    const auto now = std::chrono::steady_clock::now();
    if (!cached->value.empty() && "Bearer " + cached->value != refused && now < cached->renew_at)
        return cached->value;
    const auto response = ask_for_token(scopes);
    if (response.status == 401 || response.status == 403) throw login_error(response);
    if (!response.ok()) throw status_error(response);
    const auto json =
        JsonView::parse(response.body, "the answer of the token service " + response.url.shown(), Kind::auth);
    cached->value = json["token"].text().empty() ? json["access_token"].text() : json["token"].text();
    if (cached->value.empty()) json.fail("it holds no token");
    remember_secret(cached->value);
    cached->renew_at =
        now + std::chrono::seconds(std::clamp<std::int64_t>(json["expires_in"].number_or(60), 60, 86'400) - 10);
    return cached->value;
}

std::string Session::authorization(const Access& access, const std::string& refused) {
    const auto scheme = challenge().scheme;
    const auto login = credentials();
    if (scheme == "basic" && !login.username.empty()) return basic_authorization(login.username, login.password);
    if (scheme != "bearer") return {};
    if (!login.registry_token.empty()) return "Bearer " + login.registry_token;
    const auto scopes = scopes_for(access);
    try {
        return "Bearer " + token(scopes, refused);
    } catch (const Error& error) {
        // Some token services refuse a whole batch for one scope's sake.
        if (error.status < 400 || error.retry != Retry::never ||
            scopes.size() <= (access.also_pull.empty() ? 1U : 2U))
            throw;
    }
    {
        const std::lock_guard guard(mutex_);
        batches_.clear();
    }
    return "Bearer " + token(scopes_for(access), refused);
}

Response Session::send(Request request, const Access& access) {
    connect();
    if (request.url.origin() != base_.origin()) return http_.send(std::move(request));
    request.authorization = authorization(access, "");
    auto response = http_.send(request);
    if (response.status != 401 || response.url.origin() != base_.origin()) return response;
    adopt(response);
    {
        // Other token services quietly grant only the first scope of a batch.
        const std::lock_guard guard(mutex_);
        batches_.erase(scope_of(access.repository, access.push));
    }
    auto renewed = authorization(access, request.authorization);
    if (renewed == request.authorization) return response;
    request.authorization = std::move(renewed);
    return http_.send(std::move(request));
}

void Session::check_login() {
    connect();
    const auto login = credentials();
    const bool basic = challenge().scheme == "basic";
    if (!basic && (login.username.empty() || !login.identity_token.empty() || challenge().scheme.empty())) return;
    http_.retry([&] {
        // With a scope, Harbor answers a wrong password with an anonymous token.
        const auto response =
            basic ? http_.send({.url = url("/v2/"), .authorization = authorization({}, "")}) : ask_for_token({});
        if (response.status == 401) throw login_error(response);
        if (response.status == 429 || response.status >= 500) throw status_error(response);
    });
}

Error Session::login_error(const Response& response) {
    const auto login = credentials();
    const auto reason = reason_of(response);
    std::string hint = "check the user name and password";
    if (login.empty())
        hint = cat("log in: `docker login ", base_.host, "`, or for a target --username with --password-stdin");
    if (login.username.starts_with("robot") && !contains(login.username, "$")) {
        hint = "a robot's name has a $ that the shell removes: put it in single quotes, as 'robot$name'";
    }
    Error error(Kind::auth,
                cat(base_.host, login.empty() ? " wants a login" : " refused the login " + identity(), " (HTTP ",
                    response.status, reason.empty() ? "" : ": ", reason, ')'),
                hint);
    error.status = response.status;
    return error;
}

std::optional<bool> Session::grants(const Access& access) {
    std::string header;
    http_.retry([&] { header = authorization(access, ""); });
    const auto parts = split(header, '.');
    if (!header.starts_with("Bearer ") || parts.size() != 3) return std::nullopt;
    const auto claims = JsonView::parse_or_empty(base64_decode(parts[1]).value_or(""), "the token", Kind::auth);
    if (!claims.is_object()) return std::nullopt;
    for (const auto& entry : claims["access"].items()) {
        if (entry["name"].text() != access.repository) continue;
        const auto actions = entry["actions"].texts();
        return has(actions, access.push ? "push" : "pull") || has(actions, "*");
    }
    return std::nullopt;
}

void Session::forget_tokens() {
    const std::lock_guard guard(mutex_);
    tokens_.clear();
}

}  // namespace bundle
