#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "base/file.hpp"
#include "base/text.hpp"

namespace bundle {

/// The variable's value; empty if it is not set.
std::string environment(const char* name);

/// Where a program is on PATH.
std::optional<Path> find_program(const std::string& name);

struct ProcessResult {
    bool ok = false;
    std::string out, err;
};

/// Runs a program with no shell and no terminal input. One that outlasts `limit` is killed.
ProcessResult run_program(const Path& program, const Strings& arguments, std::string_view input,
                          std::chrono::seconds limit);

/// A word as it must be typed in a shell.
std::string shell_quote(const std::string& word);

/// Held by one process of this host at a time, and by no file, so nothing is left behind after a kill.
class HostLock {
public:
    /// Throws `busy_error(what)` if another process holds `key`, which has at most 100 characters.
    HostLock(const std::string& key, const std::string& what);
    HostLock(const HostLock&) = delete;
    HostLock& operator=(const HostLock&) = delete;
    ~HostLock();

private:
    int socket_;
};

}  // namespace bundle
