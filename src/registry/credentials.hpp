#pragma once

#include <string>

namespace bundle {

struct Credentials {
    bool empty() const { return username.empty() && identity_token.empty() && registry_token.empty(); }

    std::string username, password;
    std::string identity_token;  // an OAuth refresh token
    std::string registry_token;  // a ready bearer token
    std::string found_in;        // for messages
};

/// What Docker, podman or Helm has stored for HOST[:PORT], asking a credential helper if one is configured.
Credentials stored_credentials(const std::string& host);

}  // namespace bundle
