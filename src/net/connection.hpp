#pragma once

#include <chrono>
#include <memory>

#include "net/message.hpp"
#include "net/tls.hpp"

namespace bundle {

/// One kept-alive libcurl handle. It makes one exchange at a time, with no redirect and no retry.
class Connection {
public:
    struct Settings {
        TlsSettings tls;
        std::shared_ptr<x509_store_st> trust;
        std::chrono::seconds stall_timeout{};
        /// Told of bytes received (true) or sent; it may sleep to hold a rate.
        std::function<void(std::size_t, bool)> meter;
    };

    /// The settings must outlive it.
    explicit Connection(const Settings& settings);
    Response exchange(const Request& request);
    /// From sending the last request to the first byte of its reply.
    std::chrono::microseconds latency() const;

    /// Call once, before any thread starts.
    static void initialise();

private:
    const Settings& settings_;
    int socket_ = -1;
    std::unique_ptr<void, void (*)(void*)> handle_;
};

}  // namespace bundle
