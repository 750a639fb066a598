#pragma once

#include "net/http.hpp"

namespace bundle {

/// Makes one attempt at a request, adding credentials, and throws for any status but 2xx.
using Sender = std::function<Response(Request)>;

/// The Sender for a plain web server.
Sender plain_sender(Http& http);

/// Delivers `part` of a resource of `total` bytes. A cut connection is continued by range for as long as that
/// makes progress. Throws CannotSeek, with nothing delivered, if the server ignores a range that starts past 0.
void download(Http& http, const Sender& send, const Url& url, std::uint64_t total, ByteRange part,
              const ByteSink& out);

/// What a server says of a resource, as far as it does.
struct Remote {
    std::optional<std::uint64_t> size;
    std::string version;
};

/// Delivers a resource of unknown content, from an offset into what `remote` describes. With no digest to tell, it
/// continues only what the server says is unchanged.
void download_unknown(Http& http, const Url& url, const ByteSink& out, const Remote& remote = {},
                      std::uint64_t from = 0);

/// A small resource of unknown size.
std::string download_small(Http& http, const Url& url, std::uint64_t limit);

/// Asks about a file without fetching it.
Remote probe(Http& http, const Url& url);

bool looks_like_web_page(std::string_view start);

}  // namespace bundle
