#pragma once

#include "input/selection.hpp"
#include "net/http.hpp"

namespace bundle {

/// The values of all options. A command reads those that it declares.
struct Args {
    Strings operands;

    Selection selection;
    std::vector<Path> inputs, catalogs;
    Strings mirrors;
    std::string zone;

    std::string registry;
    std::optional<std::string> space;
    std::string username;
    bool password_stdin = false;
    HttpOptions http;

    Path output, since, sign_key, public_key, receipt, metrics, tls_cert, tls_key;
    std::vector<Path> reuse, volumes;
    std::uint64_t volume_size = 0;
    std::string format, listen = "127.0.0.1:5000", shard = "0/1";
    bool no_reuse = false, signatures = false, copy_self = false, deep = false;
    bool dry_run = false, force = false, no_clobber = false, make_public = false;
};

}  // namespace bundle
