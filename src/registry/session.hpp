#pragma once

#include <set>

#include "net/http.hpp"
#include "registry/challenge.hpp"
#include "registry/credentials.hpp"

namespace bundle {

/// What a request needs the right to do.
struct Access {
    std::string repository;
    bool push = false;
    std::string also_pull;  // the source of a mount
};

/// Authenticates requests to one registry: Basic, or Bearer with tokens that it caches and renews. Thread-safe.
class Session {
public:
    /// Unless `given` says where it was found, stored credentials are looked up once the registry asks for a login.
    Session(Http& http, Url base, Credentials given);

    /// Asks the registry how it authenticates. Only the first call does; later ones repeat its outcome.
    void connect();
    /// One attempt, and one more with a fresh token after a 401.
    Response send(Request request, const Access& access);
    /// Announces repositories that will be used, so that one token can serve many.
    void expect(const std::set<std::string>& repositories, bool push);
    /// Throws if the credentials are wrong. Call it before starting workers: Harbor locks a user out after a
    /// failure.
    void check_login();
    /// Whether the token grants this; nothing if the token does not say.
    std::optional<bool> grants(const Access& access);
    /// Drops all tokens. Those issued before a project was created do not work for it.
    void forget_tokens();
    /// Where an upload's Location or a Link leads, without ever leaving HTTPS.
    Url follow(const Url& from, const std::string& location) const;

    Http& http() const { return http_; }
    const Url& base() const { return base_; }
    Url url(const std::string& path) const;
    bool is_harbor();
    Credentials credentials();
    /// "as NAME (from where)" or "anonymously".
    std::string identity();

private:
    struct Token {
        std::mutex mutex;
        std::string value;
        std::chrono::steady_clock::time_point renew_at;
    };

    void adopt(const Response& refusal);
    Challenge challenge();
    Strings scopes_for(const Access& access);
    std::string authorization(const Access& access, const std::string& refused);
    std::string token(const Strings& scopes, const std::string& refused);
    Response ask_for_token(const Strings& scopes);
    Error login_error(const Response& response);

    Http& http_;
    const Url base_;
    std::mutex connect_mutex_;
    bool connected_ = false;
    std::optional<Error> connect_failure_;
    std::mutex mutex_;  // guards all below
    Credentials credentials_;
    Challenge challenge_;
    std::map<std::string, std::shared_ptr<Strings>> batches_;  // by scope: the scopes asked for together with it
    std::map<Strings, std::shared_ptr<Token>> tokens_;
};

}  // namespace bundle
