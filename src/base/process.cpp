#include "base/process.hpp"

#include <spawn.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <thread>

#include "base/interrupt.hpp"
#include "base/limits.hpp"
#include "base/owner.hpp"

namespace bundle {
namespace {

void close_stream(std::FILE* stream) {
    std::fclose(stream);
}
using Stream = Owner<std::FILE, close_stream>;

/// A file in memory, so that a helper's secrets touch no disk and no pipe can fill up.
Stream memory_stream() {
    const int descriptor = memfd_create("bundle", MFD_CLOEXEC);
    Stream stream(descriptor >= 0 ? fdopen(descriptor, "w+") : std::tmpfile());
    if (!stream) throw file_error("create", "a temporary file");
    return stream;
}

std::string contents(std::FILE* stream) {
    if (std::fseek(stream, 0, SEEK_SET) != 0) throw file_error("read", "a program's output");
    return read_all([&](std::span<char> buffer) { return std::fread(buffer.data(), 1, buffer.size(), stream); },
                    limits::chart_unpacked, "a program's output");
}

}  // namespace

std::string environment(const char* name) {
    const char* value = std::getenv(name);
    return value == nullptr ? "" : value;
}

std::optional<Path> find_program(const std::string& name) {
    if (contains(name, "/")) return std::nullopt;
    for (const auto& folder : words(environment("PATH"), ":")) {
        if (auto path = Path(folder) / name; is_file(path) && access(path.c_str(), X_OK) == 0) return path;
    }
    return std::nullopt;
}

ProcessResult run_program(const Path& program, const Strings& arguments, std::string_view input,
                          std::chrono::seconds limit) {
    const std::array streams = {memory_stream(), memory_stream(), memory_stream()};
    if (std::fwrite(input.data(), 1, input.size(), streams[0].get()) != input.size() ||
        std::fseek(streams[0].get(), 0, SEEK_SET) != 0) {
        throw file_error("write the input of", program);
    }
    Strings words = arguments;
    words.insert(words.begin(), program);
    std::vector<char*> argv;
    for (auto& word : words) argv.push_back(word.data());
    argv.push_back(nullptr);

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    int number = 0;
    for (const auto& stream : streams) posix_spawn_file_actions_adddup2(&actions, fileno(stream.get()), number++);
    pid_t child = 0;
    const int failure = posix_spawn(&child, program.c_str(), &actions, nullptr, argv.data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    if (failure != 0) return {false, "", std::generic_category().message(failure)};

    const auto deadline = std::chrono::steady_clock::now() + limit;
    int status = 0;
    while (waitpid(child, &status, WNOHANG) == 0) {
        if (stop_signal() != 0 || std::chrono::steady_clock::now() > deadline) {
            kill(child, SIGKILL);
            waitpid(child, &status, 0);
            check_interrupt();
            return {false, "", cat("no answer within ", limit.count(), " s")};
        }
        std::this_thread::sleep_for(std::chrono::milliseconds(2));
    }
    return {status == 0, contents(streams[1].get()), contents(streams[2].get())};
}

std::string shell_quote(const std::string& word) {
    const auto plain = [](char c) {
        return std::isalnum(static_cast<unsigned char>(c)) != 0 || contains("-_./:=,+@", {&c, 1});
    };
    return !word.empty() && std::ranges::all_of(word, plain) ? word
                                                             : cat('\'', replace_all(word, "'", "'\\''"), '\'');
}

HostLock::HostLock(const std::string& key, const std::string& what)
    : socket_(socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0)) {
    sockaddr_un address{};
    address.sun_family = AF_UNIX;
    key.copy(&address.sun_path[1], sizeof address.sun_path - 1);  // a leading NUL: the abstract namespace
    if (bind(socket_, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 && errno == EADDRINUSE) {
        close(socket_);
        throw busy_error(what);
    }
}

HostLock::~HostLock() {
    close(socket_);
}

}  // namespace bundle
