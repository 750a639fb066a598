#include "net/http.hpp"

#include <random>

#include "base/interrupt.hpp"
#include "base/log.hpp"
#include "net/connection.hpp"

namespace bundle {
namespace {

using namespace std::chrono_literals;

// Near a server, a few requests keep both ends busy. Far from it, most of each request is waiting.
constexpr std::size_t near_jobs = 8;
constexpr std::size_t far_jobs = 48;
constexpr std::size_t rate_limited_jobs = 4;
constexpr auto far_latency = 10ms;
constexpr unsigned brief_retries = 2;

bool is_redirect(int status) {
    return status == 301 || status == 302 || status == 303 || status == 307 || status == 308;
}

std::chrono::milliseconds back_off(unsigned failures) {
    thread_local std::minstd_rand random(std::random_device{}());
    const auto full = std::min(250L << std::min(failures, 10U), 15'000L);
    return std::chrono::milliseconds(std::uniform_int_distribution(full * 3 / 4, full)(random));
}

}  // namespace

struct Http::Origin {
    Connection::Settings settings;
    std::vector<std::unique_ptr<Connection>> idle;
    std::optional<std::chrono::microseconds> latency;  // the least seen
    Clock::time_point quiet_until;
    std::optional<Clock::time_point> last_answer;
};

Http::Http(HttpOptions options) : options_(std::move(options)) {
    Connection::initialise();
}

Http::~Http() = default;

void Http::configure(const std::string& host, TlsSettings tls) {
    const std::lock_guard guard(mutex_);
    host_tls_[host] = std::move(tls);
}

Http::Origin& Http::origin_of(const Url& url) {
    const std::lock_guard guard(mutex_);
    if (const auto found = origins_.find(url.origin()); found != origins_.end()) return *found->second;
    auto origin = std::make_unique<Origin>();
    auto& settings = origin->settings;
    settings.stall_timeout = options_.stall_timeout;
    settings.meter = [this](std::size_t bytes, bool received) { meter(bytes, received); };
    if (url.secure()) {
        auto& tls = settings.tls = host_tls_[url.host];
        std::ranges::copy(options_.tls.ca_files, std::back_inserter(tls.ca_files));
        tls.insecure = tls.insecure || options_.tls.insecure;
        if (!options_.tls.cert_file.empty()) {
            tls.cert_file = options_.tls.cert_file;
            tls.key_file = options_.tls.key_file;
        }
        tls.add_certs_d(url.host);
        auto& trust = trust_[tls.ca_files];
        if (!trust) trust = load_trust(tls.ca_files);
        settings.trust = trust;
    }
    return *(origins_[url.origin()] = std::move(origin));
}

Response Http::send_once(const Request& request) {
    auto& origin = origin_of(request.url);
    std::unique_lock lock(mutex_);
    const auto quiet_until = origin.quiet_until;
    std::unique_ptr<Connection> connection;
    if (!origin.idle.empty()) {
        connection = std::move(origin.idle.back());
        origin.idle.pop_back();
    }
    lock.unlock();
    pause_for(quiet_until - Clock::now());
    if (!connection) connection = std::make_unique<Connection>(origin.settings);
    Response response;
    try {
        response = connection->exchange(request);
    } catch (Error& error) {
        // A host that has just been answering is restarting, not mistyped.
        lock.lock();
        if (error.retry == Retry::briefly && origin.last_answer > Clock::now() - 1min) error.retry = Retry::fully;
        throw;
    }
    debug(cat(request.method, ' ', request.url.shown(), ' ', response.status));
    lock.lock();
    origin.last_answer = Clock::now();
    if (request.method == "GET" || request.method == "HEAD") {
        origin.latency = std::min(origin.latency.value_or(connection->latency()), connection->latency());
    }
    if (response.status == 429) {
        // Every worker holds back, not only the one that was told to.
        const auto wait = status_error(response).retry_after;
        if (wait && *wait <= options_.max_wait) origin.quiet_until = Clock::now() + *wait;
        rate_limited_ = true;
    }
    origin.idle.push_back(std::move(connection));
    return response;
}

Response Http::send(Request request) {
    if (!request.url.user.empty())
        request.authorization = basic_authorization(request.url.user, request.url.password);
    const auto first = request.url;
    const auto authorization = request.authorization;
    for (int hops = 0; hops <= limits::redirects; ++hops) {
        auto response = send_once(request);
        if (!is_redirect(response.status) || response.header("location").empty()) return response;
        auto next = request.url.resolve(response.header("location"));
        if (request.url.secure() && !next.secure()) {
            if (next.hostname() != request.url.hostname()) {
                throw Error(
                    Kind::auth, cat(request.url.host, " redirects from HTTPS to plain HTTP at ", next.host),
                    "have the server redirect to HTTPS; if you accept plain HTTP, name that address yourself");
            }
            // A TLS proxy that does not pass X-Forwarded-Proto on.
            next.scheme = request.url.scheme;
            next.host = request.url.host;
        }
        const bool same_origin = next.origin() == first.origin();
        if (!same_origin && !request.leaves_origin) return response;
        if (!same_origin && request.method == "POST" && request.body_size > 0) {
            throw Error(Kind::auth, cat(request.url.host, " redirects a login or API call to ", next.origin()),
                        "use that address directly");
        }
        request.authorization = same_origin ? authorization : "";
        request.url = std::move(next);
    }
    throw Error(Kind::network, cat(first.host, " redirects in a loop (over ", limits::redirects, " times)"),
                "check the proxy or login page before it");
}

void Http::retry(const std::function<void()>& attempt, const std::function<bool(const Error&)>& gained) {
    std::chrono::seconds waited{0};
    for (unsigned failures = 0;;) {
        try {
            attempt();
            return;
        } catch (Error& error) {
            if (error.retry == Retry::never) throw;
            debug(cat("will retry: ", error.what()));
            if (gained && gained(error) && options_.retries > 0) {
                failures = 0;
                continue;
            }
            const auto allowed =
                error.retry == Retry::briefly ? std::min(brief_retries, options_.retries) : options_.retries;
            const auto asked = error.retry_after.value_or(0s);
            waited += asked;
            if (waited > options_.max_wait)
                error.context.push_back(cat("being told to wait ", asked.count(), " s, which passes --max-wait"));
            if (failures >= allowed || waited > options_.max_wait || (error.status == 429 && quota_spent_)) {
                if (error.status == 429) quota_spent_ = true;
                error.retry = Retry::never;  // or an enclosing retry would start all over
                throw;
            }
            if (asked >= 5s) note(cat(error.what(), "; waiting ", asked.count(), " s"));
            pause_for(std::max<std::chrono::milliseconds>(asked, back_off(failures++)));
        }
    }
}

void Http::meter(std::size_t bytes, bool received) {
    if (options_.rate_limit == 0) return;
    std::unique_lock lock(mutex_);
    auto& free_at = received ? down_free_at_ : up_free_at_;
    // The slack keeps late timers from costing bandwidth.
    free_at = std::max(free_at, Clock::now() - 20ms) +
              std::chrono::nanoseconds(bytes * 1'000'000'000 / options_.rate_limit);
    const auto wait = free_at - Clock::now();
    lock.unlock();
    pause_for(wait);
}

Width Http::width() const {
    return [this] {
        if (options_.jobs > 0) return options_.jobs;
        if (rate_limited_ || options_.rate_limit > 0) return rate_limited_jobs;
        const std::lock_guard guard(mutex_);
        const bool far =
            std::ranges::any_of(origins_, [](const auto& entry) { return entry.second->latency > far_latency; });
        return far ? far_jobs : near_jobs;
    };
}

}  // namespace bundle
