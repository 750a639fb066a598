#pragma once

#include <map>

#include "input/fields.hpp"
#include "registry/credentials.hpp"

namespace bundle {

/// One entry of KubeKey's `registry.auths`.
struct RegistryAuth {
    Credentials login;
    bool skip_tls_verify = false, plain_http = false;
    Path certs_path, ca_file, cert_file, key_file;
    std::string where;  // file and line
};

/// By HOST[:PORT], as written.
using RegistryAuths = std::map<std::string, RegistryAuth>;

RegistryAuths read_auths(const Yaml& node, const Fields& fields);

}  // namespace bundle
