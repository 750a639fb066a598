#pragma once

#include <map>
#include <memory>

#include "base/file.hpp"
#include "base/text.hpp"

namespace bundle {

struct Incoming {
    std::string method, path;
    std::map<std::string, std::string> query;
    std::string range, authorization;
};

struct Reply {
    static Reply text(int status, std::string content_type, std::string body);

    int status = 200;
    std::vector<std::pair<std::string, std::string>> headers;
    std::uint64_t length = 0;
    /// Not called for HEAD. If its reader throws, the connection is cut before the body is complete.
    std::function<ByteReader()> body;
};

struct ServerOptions {
    std::string listen;  // [HOST]:PORT; with no host, loopback
    Path cert_file, key_file;
};

/// An HTTP/1.1 server on Boost.Beast, with a thread for each of a bounded number of connections.
class Server {
public:
    using Handler = std::function<Reply(const Incoming&)>;

    explicit Server(const ServerOptions& options);
    ~Server();

    /// HOST:PORT, with the port that was really bound.
    std::string address() const;
    bool is_loopback() const;
    /// Serves until a signal asks for a stop, then lets replies under way finish for a moment.
    void run(const Handler& handler);

private:
    struct State;
    std::unique_ptr<State> state_;
};

}  // namespace bundle
