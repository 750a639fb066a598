#include "net/download.hpp"

namespace bundle {
namespace {

struct Extent {
    std::uint64_t start = 0;
    std::optional<std::uint64_t> total;
};

/// Where in the resource a reply's body starts, and how long the whole resource is.
Extent extent_of(const Response& response) {
    if (response.status != 206) return {0, response.content_length()};
    const auto [span, total] = cut(after_last(response.header("content-range"), ' '), "/");
    const auto start = parse_number(cut(span, "-").first);
    if (!start)
        throw Error(Kind::integrity, cat(response.url.host, " sent a part without saying which"),
                    "check the proxy before it");
    return {*start, parse_number(total)};
}

std::string version_of(const Response& head) {
    return head.header("etag") + head.header("last-modified");
}

class Download {
public:
    /// `pinned`: a digest will judge the result, so the server's word on its version is not needed.
    Download(const Sender& send, const Url& url, bool pinned, const Remote& remote, ByteRange part,
             const ByteSink& out)
        : send_(send),
          url_(url),
          pinned_(pinned),
          total_(remote.size),
          first_(part.offset),
          next_(part.offset),
          end_(part.end()),
          version_(remote.version),
          out_(out) {}

    void run(Http& http) {
        std::uint64_t before = next_;
        http.retry(
            [&] {
                before = next_;
                attempt();
            },
            // A trickle that keeps timing out must come to an end too.
            [&](const Error& error) { return next_ - before >= (error.status == 408 ? 64 * kib : 1); });
    }

private:
    void attempt() {
        if (next_ == end_) return;
        Request request{.url = url_};
        // Some servers refuse an open range.
        if (next_ > 0 || (pinned_ && end_ != total_))
            request.headers.push_back(cat("Range: bytes=", next_, '-', total_ ? cat(end_ - 1) : ""));
        request.receive = [this](const Response& head) {
            accept(head);
            return [this](std::string_view bytes) { take(bytes); };
        };
        try {
            send_(std::move(request));
        } catch (const Error& error) {
            if (error.status != 416) throw;
            throw Error(Kind::integrity, cat(url_.shown(), " is shorter than the ", end_, " bytes expected"),
                        "take it from another source with --mirror");
        }
        if (total_ && next_ < end_) {
            throw Error(Kind::network, cat(url_.host, " ended its reply ", end_ - next_, " bytes early"),
                        "run the same command again: finished work is kept")
                .retried(Retry::fully);
        }
    }

    void accept(const Response& head) {
        const auto extent = extent_of(head);
        if (pinned_ && extent.total && extent.total != total_) {
            if (head.is_web_page()) throw web_page_error(head.url, "the content");
            throw Error(
                Kind::integrity,
                cat(head.url.host, " offers ", *extent.total, " bytes where ", total_.value_or(0), " are expected"),
                "the source has changed, or a proxy alters it; take it from another source with --mirror");
        }
        if (!pinned_) adopt(head, extent);
        if (extent.start > next_)
            throw Error(Kind::integrity, cat(head.url.host, " sent another part than was asked for"),
                        "check the proxy before it");
        if (pinned_ && extent.start < next_ && next_ == first_) throw CannotSeek{};
        position_ = extent.start;
    }

    void adopt(const Response& head, const Extent& extent) {
        const auto version = version_of(head);
        const bool resized = extent.total && extent.total != total_;
        if (next_ > 0 && (version != version_ || resized || (version.empty() && !total_))) throw changed();
        version_ = version;
        if (resized) total_ = extent.total;
        end_ = total_.value_or(limits::blob);
    }

    Error changed() const {
        return {Kind::network, cat(url_.shown(), " was cut off, and may have changed since"),
                "run the same command again"};
    }

    /// A server that ignores the range starts afresh; what we already have is passed over, never appended.
    void take(std::string_view bytes) {
        const auto known = std::min<std::uint64_t>(bytes.size(), next_ - position_);
        bytes.remove_prefix(known);
        const auto wanted = bytes.substr(0, end_ - next_);
        if (!wanted.empty()) out_(wanted);
        next_ += wanted.size();
        position_ += known + wanted.size();
        if (wanted.size() == bytes.size()) return;
        if (!pinned_) throw changed();
        throw Enough{};
    }

    const Sender& send_;
    const Url& url_;
    bool pinned_;
    std::optional<std::uint64_t> total_;
    std::uint64_t first_, next_, end_;
    std::uint64_t position_ = 0;  // of the reply now arriving
    std::string version_;
    const ByteSink& out_;
};

}  // namespace

Sender plain_sender(Http& http) {
    return [&http](Request request) {
        const auto origin = request.url.origin();
        auto response = http.send(std::move(request));
        if (response.ok()) return response;
        auto error = status_error(response);
        // A signed link that has expired: asking again from the start gets a fresh one.
        if (response.status == 403 && response.url.origin() != origin) error.retry = Retry::briefly;
        throw Error(error);
    };
}

void download(Http& http, const Sender& send, const Url& url, std::uint64_t total, ByteRange part,
              const ByteSink& out) {
    Download(send, url, true, {total}, part, out).run(http);
}

void download_unknown(Http& http, const Url& url, const ByteSink& out, const Remote& remote, std::uint64_t from) {
    Download(plain_sender(http), url, false, remote, {from, remote.size.value_or(limits::blob) - from}, out)
        .run(http);
}

std::string download_small(Http& http, const Url& url, std::uint64_t limit) {
    return read_all(pull_from([&](const ByteSink& out) { download_unknown(http, url, out); }), limit, url.shown());
}

Remote probe(Http& http, const Url& url) {
    // Not HEAD, which signed links refuse.
    Request request{.url = url, .headers = {"Range: bytes=0-511"}};
    Remote remote;
    request.receive = [&](const Response& head) {
        remote = {extent_of(head).total, version_of(head)};
        return [&url, page = head.is_web_page(), whole = head.status != 206](std::string_view bytes) {
            if (page && looks_like_web_page(bytes)) throw web_page_error(url, "the file");
            if (whole) throw Enough{};
        };
    };
    try {
        http.retry([&] { plain_sender(http)(request); });
    } catch (const Error& error) {
        if (error.status != 416) throw;
    }
    if (remote.size > limits::blob)
        throw Error(Kind::integrity,
                    cat(url.shown(), " claims a size over the limit of ", human_size(limits::blob)),
                    "check the address");
    return remote;
}

bool looks_like_web_page(std::string_view start) {
    const auto text = lower(trim(start.substr(0, 512)));
    return text.starts_with('<') &&
           (contains(text, "<html") || contains(text, "<!doctype html") || contains(text, "<head") ||
            contains(text, "<body") || contains(text, "<script") || contains(text, "<meta"));
}

}  // namespace bundle
