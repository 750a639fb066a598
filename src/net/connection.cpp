#include "net/connection.hpp"

#include <curl/curl.h>
#include <linux/sockios.h>
#include <openssl/ssl.h>
#include <sys/ioctl.h>

#include <array>

#include "base/interrupt.hpp"
#include "base/log.hpp"
#include "base/owner.hpp"
#include "base/process.hpp"

namespace bundle {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::uint64_t least_bytes_per_second = 128;
constexpr std::uint64_t header_limit = 256 * kib;
constexpr std::uint64_t error_body_limit = 64 * kib;
/// From this size, asking first costs less than sending a body that is then refused.
constexpr std::uint64_t ask_first_size = 16 * mib;

/// The state of one request, as libcurl's callbacks see it.
class Exchange {
public:
    Exchange(const Request& request, const Connection::Settings& settings, const int& socket)
        : request_(request), settings_(settings), socket_(socket) {
        response.url = request.url;
    }

    static std::size_t on_header(char* data, std::size_t /*one*/, std::size_t size, void* self) {
        return guarded(self, 0, [&](Exchange& exchange) {
            exchange.header({data, size});
            return size;
        });
    }
    static std::size_t on_body(char* data, std::size_t /*one*/, std::size_t size, void* self) {
        return guarded(self, 0, [&](Exchange& exchange) {
            exchange.body({data, size});
            return size;
        });
    }
    static std::size_t on_read(char* data, std::size_t /*one*/, std::size_t size, void* self) {
        return guarded(self, CURL_READFUNC_ABORT, [&](Exchange& exchange) { return exchange.read({data, size}); });
    }
    static int on_seek(void* self, curl_off_t offset, int /*origin*/) {
        auto& exchange = *static_cast<Exchange*>(self);
        exchange.reader_ = nullptr;
        exchange.sent_ = 0;
        return offset == 0 ? CURL_SEEKFUNC_OK : CURL_SEEKFUNC_CANTSEEK;
    }
    static int on_tick(void* self, curl_off_t /*a*/, curl_off_t /*b*/, curl_off_t /*c*/, curl_off_t /*d*/) {
        return static_cast<int>(guarded(self, 1, [](Exchange& exchange) {
            exchange.tick();
            return std::size_t{0};
        }));
    }

    /// Hands the head to the receiver, which an empty body has not yet done.
    void open_sink() {
        if (!sink_ && request_.receive && response.ok()) sink_ = request_.receive(response);
    }

    Response response;
    std::exception_ptr failure;

private:
    /// Exceptions must not unwind through libcurl, so they are parked until it has returned.
    template <class Work>
    static std::size_t guarded(void* self, std::size_t on_failure, const Work& work) {
        auto& exchange = *static_cast<Exchange*>(self);
        try {
            return work(exchange);
        } catch (...) {
            if (!exchange.failure) exchange.failure = std::current_exception();
            return on_failure;
        }
    }

    void header(std::string_view line) {
        header_bytes_ += line.size();
        if (header_bytes_ > header_limit) throw too_much("headers", header_limit);
        if (line.starts_with("HTTP/")) {
            response.status =
                static_cast<int>(parse_number(trim(cut(cut(line, " ").second, " ").first)).value_or(0));
            response.headers.clear();
        } else if (contains(line, ":")) {
            const auto [name, value] = cut(line, ":");
            response.headers.emplace(lower(name), trim(value));
        }
    }

    void body(std::string_view bytes) {
        check_interrupt();
        open_sink();
        if (sink_) {
            sink_(bytes);
        } else if (response.body.size() + bytes.size() <=
                   (response.ok() ? request_.reply_limit : error_body_limit)) {
            response.body += bytes;
        } else if (response.ok()) {
            throw too_much("a reply", request_.reply_limit);
        } else {
            throw Enough{};
        }
        moved(bytes.size(), true);
    }

    std::size_t read(std::span<char> buffer) {
        check_interrupt();
        if (!request_.body) return 0;
        if (!reader_) reader_ = request_.body();
        const auto count = reader_(buffer);
        sent_ += count;
        moved(count, false);
        return count;
    }

    void moved(std::size_t count, bool received) {
        settings_.meter(count, received);
        progressed(count, !received && sent_ == request_.body_size);
    }

    void progressed(std::size_t count, bool all_sent) {
        window_bytes_ += count;
        if (all_sent ||
            window_bytes_ >= least_bytes_per_second * static_cast<std::uint64_t>(settings_.stall_timeout.count())) {
            window_start_ = Clock::now();
            window_bytes_ = 0;
        }
    }

    void tick() {
        check_interrupt();
        // On a slow uplink the kernel takes a long time over what it was handed at once.
        if (int queued = 0; sent_ > 0 && ioctl(socket_, SIOCOUTQ, &queued) == 0) {
            if (queued < queued_) progressed(static_cast<std::size_t>(queued_ - queued), false);
            queued_ = queued;
        }
        // A registry may work for minutes on a finished upload.
        const bool storing = request_.body_size >= mib && sent_ == request_.body_size;
        const auto allowed = settings_.stall_timeout * (storing ? 20 : 1);
        if (Clock::now() - window_start_ > allowed) {
            auto error = Error(Kind::network,
                               cat("the connection to ", request_.url.host, " stalled for ", allowed.count(), " s"),
                               "run the same command again: finished work is kept. --stall-timeout waits longer");
            error.status = 408;
            throw error.retried(Retry::fully);
        }
    }

    Error too_much(std::string_view what, std::uint64_t limit) const {
        return {Kind::integrity, cat(request_.url.host, " sent ", what, " over the limit of ", human_size(limit)),
                "check that the address is the right one"};
    }

    const Request& request_;
    const Connection::Settings& settings_;
    const int& socket_;
    int queued_ = 0;
    ByteSink sink_;
    ByteReader reader_;
    std::uint64_t sent_ = 0, header_bytes_ = 0, window_bytes_ = 0;
    Clock::time_point window_start_ = Clock::now();
};

int note_socket(void* place, curl_socket_t socket, curlsocktype /*purpose*/) {
    *static_cast<int*>(place) = socket;
    return CURL_SOCKOPT_OK;
}

CURLcode use_trust(CURL* /*handle*/, void* context, void* store) {
    return SSL_CTX_set1_verify_cert_store(static_cast<SSL_CTX*>(context), store) == 1 ? CURLE_OK
                                                                                      : CURLE_SSL_CACERT_BADFILE;
}

void set_tls(CURL* handle, const Connection::Settings& settings) {
    for (const auto option : {CURLOPT_CAINFO, CURLOPT_CAPATH}) curl_easy_setopt(handle, option, nullptr);
    if (settings.trust) {
        curl_easy_setopt(handle, CURLOPT_SSL_CTX_FUNCTION, use_trust);
        curl_easy_setopt(handle, CURLOPT_SSL_CTX_DATA, settings.trust.get());
    }
    if (settings.tls.insecure) {
        for (const auto option : {CURLOPT_SSL_VERIFYPEER, CURLOPT_SSL_VERIFYHOST})
            curl_easy_setopt(handle, option, 0L);
    }
    if (!settings.tls.cert_file.empty()) curl_easy_setopt(handle, CURLOPT_SSLCERT, settings.tls.cert_file.c_str());
    if (!settings.tls.key_file.empty()) curl_easy_setopt(handle, CURLOPT_SSLKEY, settings.tls.key_file.c_str());
}

Error transport_error(CURL* handle, CURLcode code, const std::string& raw_detail, const Url& url) {
    const auto detail = mask_secrets(mask_userinfo(raw_detail.empty() ? curl_easy_strerror(code) : raw_detail));
    const auto make = [&](Kind kind, std::string_view what, const std::string& hint, Retry retry = Retry::never) {
        return Error(kind, cat(what, ' ', url.host, ": ", detail), hint).retried(retry);
    };
    long proxy_status = 0;
    curl_easy_getinfo(handle, CURLINFO_HTTP_CONNECTCODE, &proxy_status);
    if (proxy_status >= 400 && proxy_status < 500) {
        return make(Kind::auth, "the proxy refused a connection to",
                    "check the login in HTTPS_PROXY, have the host allowed, or list it in NO_PROXY");
    }
    if (code == CURLE_PEER_FAILED_VERIFICATION) {
        if (contains(detail, "issuer") || contains(detail, "self")) {
            return make(Kind::auth, "unknown issuer of the certificate of",
                        cat("give its CA with --ca-file, or put it in /etc/docker/certs.d/", url.host, "/ca.crt"));
        }
        return make(Kind::auth, "cannot trust the certificate of",
                    "use the host name that the certificate carries, and check its dates and this machine's clock");
    }
    if (code == CURLE_SSL_CERTPROBLEM || contains(detail, "alert bad certificate") ||
        contains(detail, "certificate required") || contains(detail, "alert unknown ca")) {
        return make(Kind::auth, "no usable client certificate for",
                    "give one with --cert-file and --key-file, or in certs.d");
    }
    if (contains(detail, "wrong version number")) {
        return make(Kind::auth, "no TLS at",
                    cat("if it speaks plain HTTP, write http://", url.host, " in --registry or --mirror"));
    }
    if (code == CURLE_COULDNT_RESOLVE_HOST || code == CURLE_COULDNT_RESOLVE_PROXY ||
        code == CURLE_COULDNT_CONNECT) {
        return make(Kind::network, "cannot reach",
                    "check the address, the network and HTTPS_PROXY; --mirror names another source",
                    Retry::briefly);
    }
    return make(Kind::network, "lost the connection to", "run the same command again: finished work is kept",
                Retry::fully);
}

}  // namespace

void Connection::initialise() {
    // libcurl reads this one variable in lower case only; Docker and Go programs read both.
    if (const auto proxy = environment("HTTP_PROXY"); !proxy.empty()) setenv("http_proxy", proxy.c_str(), 0);
    curl_global_init(CURL_GLOBAL_DEFAULT);
}

Connection::Connection(const Settings& settings)
    : settings_(settings), handle_(curl_easy_init(), curl_easy_cleanup) {
    auto* handle = handle_.get();
    curl_easy_setopt(handle, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(handle, CURLOPT_PROTOCOLS_STR, "http,https");
    // HTTP/2 caps an upload at one window a round trip, and buffers up to 32 MiB a download.
    curl_easy_setopt(handle, CURLOPT_HTTP_VERSION, long{CURL_HTTP_VERSION_1_1});
    curl_easy_setopt(handle, CURLOPT_USERAGENT, "bundle/" BUNDLE_VERSION);
    curl_easy_setopt(handle, CURLOPT_TCP_KEEPALIVE, 1L);
    curl_easy_setopt(handle, CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
    curl_easy_setopt(handle, CURLOPT_BUFFERSIZE, long{chunk_size / 2});
    curl_easy_setopt(handle, CURLOPT_UPLOAD_BUFFERSIZE, long{chunk_size / 2});
    curl_easy_setopt(handle, CURLOPT_NOPROGRESS, 0L);
    curl_easy_setopt(handle, CURLOPT_HEADERFUNCTION, Exchange::on_header);
    curl_easy_setopt(handle, CURLOPT_WRITEFUNCTION, Exchange::on_body);
    curl_easy_setopt(handle, CURLOPT_READFUNCTION, Exchange::on_read);
    curl_easy_setopt(handle, CURLOPT_SEEKFUNCTION, Exchange::on_seek);
    curl_easy_setopt(handle, CURLOPT_XFERINFOFUNCTION, Exchange::on_tick);
    curl_easy_setopt(handle, CURLOPT_SOCKOPTFUNCTION, note_socket);
    curl_easy_setopt(handle, CURLOPT_SOCKOPTDATA, &socket_);
    set_tls(handle, settings);
}

Response Connection::exchange(const Request& request) {
    auto* handle = handle_.get();
    Exchange exchange(request, settings_, socket_);
    for (const auto option :
         {CURLOPT_HEADERDATA, CURLOPT_WRITEDATA, CURLOPT_READDATA, CURLOPT_SEEKDATA, CURLOPT_XFERINFODATA}) {
        curl_easy_setopt(handle, option, &exchange);
    }
    curl_easy_setopt(handle, CURLOPT_URL, request.url.str().c_str());
    curl_easy_setopt(handle, CURLOPT_HTTPGET, 1L);
    curl_easy_setopt(handle, CURLOPT_CUSTOMREQUEST, request.method.c_str());
    if (request.method == "HEAD") {
        curl_easy_setopt(handle, CURLOPT_NOBODY, 1L);
    } else if (request.method != "GET") {
        curl_easy_setopt(handle, CURLOPT_UPLOAD, 1L);
        curl_easy_setopt(handle, CURLOPT_INFILESIZE_LARGE, static_cast<curl_off_t>(request.body_size));
    }

    auto lines = request.headers;
    if (!request.authorization.empty()) lines.push_back("Authorization: " + request.authorization);
    if (request.body_size < ask_first_size) lines.emplace_back("Expect:");
    Owner<curl_slist, curl_slist_free_all> headers;
    for (const auto& line : lines) {
        if (line.find_first_of("\r\n") != std::string::npos)
            throw Error(Kind::integrity, "a token or header value holds a line break",
                        "check the server that issued it");
        headers.reset(curl_slist_append(headers.release(), line.c_str()));
    }
    curl_easy_setopt(handle, CURLOPT_HTTPHEADER, headers.get());

    std::array<char, CURL_ERROR_SIZE> detail{};
    curl_easy_setopt(handle, CURLOPT_ERRORBUFFER, detail.data());
    const auto code = curl_easy_perform(handle);
    curl_easy_setopt(handle, CURLOPT_ERRORBUFFER, nullptr);
    try {
        if (exchange.failure) std::rethrow_exception(exchange.failure);
        // A server that refuses an upload may hang up before it has read it. Its answer is the real cause.
        if (code != CURLE_OK && exchange.response.status < 400)
            throw transport_error(handle, code, detail.data(), request.url);
        exchange.open_sink();
    } catch (const Enough&) {
        debug("stopped reading " + request.url.shown());
    }
    return std::move(exchange.response);
}

std::chrono::microseconds Connection::latency() const {
    curl_off_t sent = 0, answered = 0;
    curl_easy_getinfo(handle_.get(), CURLINFO_PRETRANSFER_TIME_T, &sent);
    curl_easy_getinfo(handle_.get(), CURLINFO_STARTTRANSFER_TIME_T, &answered);
    return std::chrono::microseconds(answered - sent);
}

}  // namespace bundle
