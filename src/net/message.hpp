#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>

#include "base/error.hpp"
#include "base/limits.hpp"
#include "base/stream.hpp"
#include "base/text.hpp"
#include "net/url.hpp"

namespace bundle {

struct Response {
    /// By lower-case name; empty if absent.
    std::string header(const std::string& name) const;
    std::optional<std::uint64_t> content_length() const { return parse_number(header("content-length")); }
    bool ok() const { return status >= 200 && status < 300; }
    bool is_web_page() const;

    Url url;  // that answered, after any redirects
    int status = 0;
    std::multimap<std::string, std::string> headers;
    std::string body;
};

struct Request {
    std::string method = "GET";
    Url url;
    Strings headers;
    std::string authorization;         // sent to the URL's own origin only
    std::function<ByteReader()> body;  // opened anew each time that it is sent
    std::uint64_t body_size = 0;
    /// Given the head of a 2xx reply, says where its body goes. Without it the body is kept, up to `reply_limit`.
    std::function<ByteSink(const Response&)> receive;
    std::uint64_t reply_limit = limits::manifest;
    bool leaves_origin = true;  // if not, a redirect to another origin is the reply

    /// The bytes must outlive the request.
    void set_body(std::string_view bytes, std::string_view content_type);
};

/// Thrown by a receiver that has all it wants. The request then ends as a success.
struct Enough : std::exception {};

std::string basic_authorization(const std::string& user, const std::string& password);

/// What the server said, from a JSON, plain or HTML body, as one short line with secrets masked.
std::string reason_of(const Response& response);
/// The Error for an unwanted status: its kind, whether to retry, and the server's reason.
Error status_error(const Response& response);
/// For a web page that came in place of `wanted`, as from a captive portal or a retired site.
Error web_page_error(const Url& from, std::string_view wanted);

}  // namespace bundle
