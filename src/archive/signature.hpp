#pragma once

#include <memory>

#include "base/file.hpp"

struct evp_pkey_st;

namespace bundle {

/// An Ed25519 or ECDSA P-256 key. What it signs is a bundle's lock, which fixes every other byte.
class SigningKey {
public:
    /// PEM. An encrypted key is opened with BUNDLE_KEY_PASSWORD; nothing prompts.
    static SigningKey load_private(const Path& path);
    static SigningKey load_public(const Path& path);

    std::string sign(std::string_view text) const;
    bool accepts(std::string_view text, std::string_view signature) const;

private:
    SigningKey(evp_pkey_st* key, const Path& path, const char* wanted);
    const char* digest_name() const;
    std::shared_ptr<evp_pkey_st> key_;
};

/// NAME.tar.sig, for a bundle named by its file or any of its volumes.
Path signature_path(const Path& bundle);

/// Throws an `integrity` Error unless a signature by `key` over `lock_text` lies beside the bundle or in `folders`.
void require_signature(const Path& bundle, const std::vector<Path>& folders, std::string_view lock_text,
                       const Path& key);

}  // namespace bundle
