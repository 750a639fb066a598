#pragma once

#include <memory>
#include <vector>

#include "base/file.hpp"

struct x509_store_st;

namespace bundle {

struct TlsSettings {
    /// Adds what a certs.d folder holds: `*.crt` are CAs; `NAME.cert` and `NAME.key` are a client's pair.
    void add_folder(const Path& folder);
    /// Adds the host's folders under the certs.d roots of Docker and podman.
    void add_certs_d(const std::string& host);

    std::vector<Path> ca_files;
    Path cert_file, key_file;
    bool insecure = false;
};

/// The system's CAs and `ca_files`. Built once and shared, as parsing them for each connection is slow.
std::shared_ptr<x509_store_st> load_trust(const std::vector<Path>& ca_files);

}  // namespace bundle
