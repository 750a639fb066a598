#pragma once

#include <atomic>
#include <chrono>
#include <memory>
#include <mutex>

#include "base/pool.hpp"
#include "net/message.hpp"
#include "net/tls.hpp"

namespace bundle {

struct HttpOptions {
    std::size_t jobs = 0;  // 0: by the link's latency
    unsigned retries = 6;
    std::chrono::seconds stall_timeout{30};
    std::chrono::seconds max_wait{120};  // for one request, over all its Retry-After answers
    std::uint64_t rate_limit = 0;        // bytes a second each way; 0: none
    TlsSettings tls;                     // for every host
};

/// The HTTP client: a pool of kept-alive connections, redirects, and the one place that retries. Thread-safe.
class Http {
public:
    explicit Http(HttpOptions options);
    ~Http();

    /// Adds TLS settings for HOST[:PORT]. Call it before the first request to that host.
    void configure(const std::string& host, TlsSettings tls);
    /// One attempt, following redirects. Any status is returned; a failed connection throws.
    Response send(Request request);
    /// Repeats `attempt` with back-off while it throws an Error that is worth retrying. A failed attempt for which
    /// `gained` is true uses up no retry.
    void retry(const std::function<void()>& attempt, const std::function<bool(const Error&)>& gained = {});
    /// How many requests to run at once.
    Width width() const;

private:
    struct Origin;
    using Clock = std::chrono::steady_clock;

    Origin& origin_of(const Url& url);
    Response send_once(const Request& request);
    void meter(std::size_t bytes, bool received);

    const HttpOptions options_;
    mutable std::mutex mutex_;
    std::map<std::string, TlsSettings> host_tls_;
    std::map<std::vector<Path>, std::shared_ptr<x509_store_st>> trust_;
    std::map<std::string, std::unique_ptr<Origin>> origins_;
    Clock::time_point down_free_at_, up_free_at_;
    std::atomic<bool> rate_limited_ = false;
    std::atomic<bool> quota_spent_ = false;  // waiting out a 429 has failed once, so no other request tries it
};

}  // namespace bundle
