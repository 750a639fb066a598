#include "serve/server.hpp"

#include <poll.h>

#include <atomic>
#include <list>
#include <thread>
#include <utility>  // Boost 1.74 forgets it

#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/ssl/stream.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/empty_body.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/write.hpp>

#include "base/encoding.hpp"
#include "base/interrupt.hpp"
#include "base/log.hpp"

namespace bundle {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using Tcp = asio::ip::tcp;
using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

constexpr std::size_t most_connections = 256;  // further clients wait in the listen queue
constexpr std::uint32_t header_limit = 16 * 1024;
constexpr std::size_t write_size = std::size_t{64} * 1024;
constexpr auto request_timeout = 15s, write_timeout = 60s, stop_grace = 3s;

}  // namespace

struct Client {
    explicit Client(Tcp::socket accepted) : socket(std::move(accepted)) {}
    void allow(Clock::duration time) { deadline = Clock::now() + time; }

    Tcp::socket socket;
    std::atomic<Clock::time_point> deadline = Clock::now() + request_timeout;
    std::atomic<bool> replying = false, done = false;
    std::jthread thread;
};

namespace {

Incoming incoming_of(const http::request<http::empty_body>& request) {
    const auto [path, query] = cut(std::string(request.target()), "?");
    Incoming incoming{.method = std::string(request.method_string()),
                      .path = percent_decode(path),
                      .range = std::string(request[http::field::range]),
                      .authorization = std::string(request[http::field::authorization])};
    for (const auto& parameter : words(query, "&"))
        incoming.query[cut(parameter, "=").first] = percent_decode(cut(parameter, "=").second);
    return incoming;
}

template <class Stream>
void send(Stream& stream, Client& client, const Reply& reply, bool with_body, bool keep_alive) {
    http::response<http::empty_body> head;
    head.result(static_cast<unsigned>(reply.status));
    for (const auto& [name, value] : reply.headers) head.set(name, value);
    head.content_length(reply.length);
    head.keep_alive(keep_alive);
    http::response_serializer<http::empty_body> serializer(head);
    client.allow(write_timeout);
    http::write_header(stream, serializer);
    if (!with_body || !reply.body) return;
    std::vector<char> buffer(std::min<std::uint64_t>(write_size, reply.length + 1));
    const auto in = reply.body();
    while (const auto count = in(buffer)) {
        client.allow(write_timeout);
        asio::write(stream, asio::buffer(buffer.data(), count));
    }
}

template <class Stream>
void converse(Stream& stream, Client& client, const Server::Handler& handler) {
    boost::beast::flat_buffer buffer(std::size_t{2} * header_limit);
    for (bool more = true; more;) {
        http::request_parser<http::empty_body> parser;
        parser.header_limit(header_limit);
        parser.body_limit(std::numeric_limits<std::uint64_t>::max());  // a body is never read
        client.allow(request_timeout);
        boost::system::error_code failure;
        http::read_header(stream, buffer, parser, failure);
        if (failure == http::error::end_of_stream) return;
        if (failure) {
            send(stream, client,
                 {.status =
                      failure == http::error::header_limit || failure == http::error::buffer_overflow ? 431 : 400},
                 false, false);
            return;
        }
        client.replying = true;
        client.allow(1h);  // checking a large blob takes its time
        const auto incoming = incoming_of(parser.get());
        const auto reply = handler(incoming);
        debug(cat(incoming.method, ' ', incoming.path, ' ', reply.status));
        more = parser.is_done() && parser.get().keep_alive() && stop_signal() == 0;
        send(stream, client, reply, incoming.method != "HEAD", more);
        client.replying = false;
    }
}

Tcp::endpoint endpoint_of(const std::string& listen) {
    const auto port = parse_number(after_last(listen, ':'));
    auto host = contains(listen, ":")
                    ? replace_all(replace_all(listen.substr(0, listen.rfind(':')), "[", ""), "]", "")
                    : "";
    if (host.empty() || host == "localhost") host = "127.0.0.1";
    boost::system::error_code failure;
    const auto address = asio::ip::make_address(host, failure);
    if (failure || !port || *port > 65535)
        throw Error(Kind::input, cat('"', listen, "\" is not an address to listen on"),
                    "write IP:PORT, as 127.0.0.1:5000 or 0.0.0.0:5000");
    return {address, static_cast<std::uint16_t>(*port)};
}

}  // namespace

Reply Reply::text(int status, std::string content_type, std::string body) {
    const auto bytes = std::make_shared<const std::string>(std::move(body));
    return {
        status, {{"Content-Type", std::move(content_type)}}, bytes->size(), [bytes] { return reader_of(*bytes); }};
}

struct Server::State {
    void serve(Client& client, const Handler& handler) {
        try {
            client.socket.set_option(Tcp::no_delay(true));
            if (tls) {
                asio::ssl::stream<Tcp::socket&> stream(client.socket, *tls);
                stream.handshake(asio::ssl::stream_base::server);
                converse(stream, client, handler);
            } else {
                converse(client.socket, client, handler);
            }
        } catch (const std::exception& error) {
            debug(cat("a connection ended: ", error.what()));
        }
        shutdown(client.socket.native_handle(), SHUT_WR);
        client.done = true;
    }

    /// Wakes, by shutting its socket, each thread whose client has had its time, and forgets the finished ones.
    void reap(bool idle_too, bool all) {
        for (auto& client : clients) {
            if (all || (idle_too && !client.replying) || Clock::now() > client.deadline.load())
                shutdown(client.socket.native_handle(), SHUT_RDWR);
        }
        clients.remove_if([](const Client& client) { return client.done.load(); });
    }

    asio::io_context context;
    Tcp::acceptor acceptor{context};
    std::optional<asio::ssl::context> tls;
    std::list<Client> clients;
};

Server::Server(const ServerOptions& options) : state_(std::make_unique<State>()) {
    if (options.cert_file.empty() != options.key_file.empty())
        throw Error(Kind::input, "TLS needs both --tls-cert and --tls-key", "give both, as PEM files");
    try {
        if (!options.cert_file.empty()) {
            auto& tls = state_->tls.emplace(asio::ssl::context::tls_server);
            SSL_CTX_set_min_proto_version(tls.native_handle(), TLS1_2_VERSION);
            tls.set_password_callback(
                [](std::size_t, asio::ssl::context::password_purpose) { return std::string(); });
            tls.use_certificate_chain_file(options.cert_file);
            tls.use_private_key_file(options.key_file, asio::ssl::context::pem);
        }
    } catch (const boost::system::system_error& error) {
        throw Error(Kind::input,
                    cat("cannot use ", options.cert_file, " and ", options.key_file, ": ", error.what()),
                    "give a PEM certificate and its unencrypted key");
    }
    try {
        state_->acceptor = Tcp::acceptor(state_->context, endpoint_of(options.listen));
        state_->acceptor.non_blocking(true);
    } catch (const boost::system::system_error& error) {
        throw Error(Kind::input, cat("cannot listen on ", options.listen, ": ", error.code().message()),
                    "choose another address or port with --listen");
    }
}

Server::~Server() {
    state_->reap(true, true);
}

std::string Server::address() const {
    const auto endpoint = state_->acceptor.local_endpoint();
    const auto host = endpoint.address().to_string();
    return cat(endpoint.address().is_v6() ? cat('[', host, ']') : host, ':', endpoint.port());
}

bool Server::is_loopback() const {
    return state_->acceptor.local_endpoint().address().is_loopback();
}

void Server::run(const Handler& handler) {
    auto& state = *state_;
    while (stop_signal() == 0) {
        state.reap(false, false);
        pollfd waiting{state.acceptor.native_handle(), POLLIN, 0};
        if (poll(&waiting, state.clients.size() < most_connections ? 1 : 0, 50) <= 0) continue;
        boost::system::error_code failure;
        auto socket = state.acceptor.accept(failure);
        if (failure) continue;
        auto& client = state.clients.emplace_back(std::move(socket));
        client.thread = std::jthread([&state, &client, &handler] { state.serve(client, handler); });
    }
    state.acceptor.close();
    for (const auto end = Clock::now() + stop_grace; !state.clients.empty(); std::this_thread::sleep_for(10ms))
        state.reap(true, Clock::now() > end);
}

}  // namespace bundle
