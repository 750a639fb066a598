#include "net/message.hpp"

#include <curl/curl.h>

#include <ctime>

#include "base/encoding.hpp"
#include "base/json.hpp"
#include "base/log.hpp"

namespace bundle {
namespace {

std::string json_reason(const std::string& body) {
    Strings reasons;
    try {
        const auto json = JsonView::parse(body, "the reply", Kind::network);
        for (const auto& error : json["errors"].items())
            add_once(reasons, cat(error["code"].text(), ": ", error["message"].text()));
    } catch (const Error&) {
        return {};  // not the registry's error form: the caller shows the body as text
    }
    return join(reasons, "; ");
}

std::string without_tags(std::string_view html) {
    std::string text;
    bool in_tag = false;
    for (const char c : html) {
        in_tag = in_tag || c == '<';
        text += in_tag ? ' ' : c;
        in_tag = in_tag && c != '>';
    }
    return text;
}

std::optional<std::chrono::seconds> retry_after(const Response& response) {
    constexpr std::uint64_t year = 365ULL * 24 * 3600;
    const auto value = response.header("retry-after");
    if (const auto seconds = parse_number(value)) return std::chrono::seconds(std::min(*seconds, year));
    const auto date = curl_getdate(value.c_str(), nullptr);
    if (date < 0) return std::nullopt;
    return std::chrono::seconds(std::clamp<std::time_t>(date - std::time(nullptr), 0, year));
}

}  // namespace

std::string Response::header(const std::string& name) const {
    const auto found = headers.find(name);
    return found == headers.end() ? "" : found->second;
}

bool Response::is_web_page() const {
    return lower(header("content-type")).starts_with("text/html");
}

void Request::set_body(std::string_view bytes, std::string_view content_type) {
    body = [bytes] { return reader_of(bytes); };
    body_size = bytes.size();
    headers.push_back(cat("Content-Type: ", content_type));
}

std::string basic_authorization(const std::string& user, const std::string& password) {
    const auto encoded = base64_encode(cat(user, ':', password));
    remember_secret(password);
    remember_secret(encoded);
    return "Basic " + encoded;
}

std::string reason_of(const Response& response) {
    auto reason = json_reason(response.body);
    if (reason.empty()) reason = response.body;
    reason = mask_secrets(reason);
    // Error pages like to repeat the URL, signature included.
    for (const auto& parameter : words(response.url.query, "&")) {
        const auto value = cut(parameter, "=").second;
        if (value.size() >= 8 && !value.starts_with("sha256") && !value.starts_with("repository"))
            reason = replace_all(reason, value, "***");
    }
    if (trim(reason).starts_with('<')) reason = without_tags(reason);
    reason = join(words(reason, " \t\r\n"), " ");
    return printable(reason.size() > 300 ? reason.substr(0, 300) + "..." : reason);
}

Error status_error(const Response& response) {
    const int status = response.status;
    const auto reason = reason_of(response);
    const auto make = [&](Kind kind, std::string_view what, std::string hint, Retry retry = Retry::never) {
        Error error(kind,
                    cat(response.url.host, ' ', what, " (HTTP ", status, reason.empty() ? "" : ": ", reason, ')'),
                    std::move(hint));
        error.retry = retry;
        error.status = status;
        if (retry != Retry::never) error.retry_after = retry_after(response);
        return error;
    };
    if (status == 401 || status == 403)
        return make(Kind::auth, "denied access", "check the credentials and their rights");
    if (status == 407)
        return make(Kind::auth, "is behind a proxy that wants a login",
                    "put it in the proxy variable: http://USER:PASSWORD@PROXY");
    if (status == 404 || status == 410)
        return make(Kind::not_found, "does not have it", "check the name, or name another source with --mirror");
    if (status == 429) {
        return make(Kind::network, "has rate limited this client",
                    "run the same command later: finished work is kept. A login or a --mirror raises the limit",
                    Retry::fully);
    }
    if (status == 507)
        return make(Kind::refused, "is out of storage",
                    "free space on the server, then run the same command again");
    if (status == 408 || (status >= 500 && status != 501 && status != 505)) {
        return make(Kind::network, "failed",
                    "run the same command again: finished work is kept. If it persists, see the server's log",
                    Retry::fully);
    }
    if (status == 413)
        return make(Kind::refused, "refused the size of the request",
                    "raise the body limit of the proxy before it (nginx: client_max_body_size 0)");
    if (status == 400 && contains(lower(reason), "https"))
        return make(Kind::input, "expects HTTPS", "drop the http:// from its address");
    return make(Kind::refused, "refused the request", "see the server's log for more");
}

Error web_page_error(const Url& from, std::string_view wanted) {
    return {Kind::not_found, cat(from.shown(), " answered with a web page, not ", wanted),
            "if this network has a login page, sign in first; if the content has moved, name its new home with "
            "--mirror"};
}

}  // namespace bundle
