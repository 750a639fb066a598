#include "archive/signature.hpp"

#include <openssl/evp.h>
#include <openssl/pem.h>

#include <array>

#include "archive/volumes.hpp"
#include "base/encoding.hpp"
#include "base/limits.hpp"
#include "base/owner.hpp"
#include "base/process.hpp"

namespace bundle {
namespace {

using Context = Owner<EVP_MD_CTX, EVP_MD_CTX_free>;

const unsigned char* bytes_of(std::string_view text) {
    return reinterpret_cast<const unsigned char*>(text.data());
}

EVP_PKEY* read_pem(const Path& path, decltype(PEM_read_bio_PUBKEY)* read) {
    const auto text = decode_text(read_file(path, mib));
    const Owner<BIO, BIO_free> in(BIO_new_mem_buf(text.data(), static_cast<int>(text.size())));
    auto password = environment("BUNDLE_KEY_PASSWORD");
    return read(in.get(), nullptr, nullptr, password.data());
}

bool is_p256(const EVP_PKEY* key) {
    std::array<char, 32> curve{};
    return EVP_PKEY_is_a(key, "EC") == 1 &&
           EVP_PKEY_get_group_name(key, curve.data(), curve.size(), nullptr) == 1 &&
           std::string_view(curve.data()) == "prime256v1";
}

}  // namespace

SigningKey::SigningKey(EVP_PKEY* key, const Path& path, const char* wanted) : key_(key, EVP_PKEY_free) {
    const auto* other = std::string_view(wanted) == "public" ? "PRIVATE KEY" : "PUBLIC KEY";
    if (key == nullptr && is_file(path) && contains(read_file(path, mib), other))
        throw Error(Kind::input, cat(path, " is the ", lower(other)), cat("give the ", wanted, " one here"));
    if (key == nullptr || (EVP_PKEY_is_a(key, "ED25519") != 1 && !is_p256(key))) {
        throw Error(Kind::input, cat(path, " is not an Ed25519 or ECDSA P-256 ", wanted, " key in PEM form"),
                    "`openssl genpkey -algorithm ed25519 -out key.pem` makes one, and `openssl pkey -in key.pem "
                    "-pubout` its public half; BUNDLE_KEY_PASSWORD opens an encrypted one");
    }
}

SigningKey SigningKey::load_private(const Path& path) {
    return {read_pem(path, PEM_read_bio_PrivateKey), path, "private"};
}
SigningKey SigningKey::load_public(const Path& path) {
    return {read_pem(path, PEM_read_bio_PUBKEY), path, "public"};
}

/// Ed25519 does its own hashing.
const char* SigningKey::digest_name() const {
    return is_p256(key_.get()) ? "SHA256" : nullptr;
}

std::string SigningKey::sign(std::string_view text) const {
    const Context context(EVP_MD_CTX_new());
    auto size = static_cast<std::size_t>(EVP_PKEY_get_size(key_.get()));
    std::string signature(size, '\0');
    if (EVP_DigestSignInit_ex(context.get(), nullptr, digest_name(), nullptr, nullptr, key_.get(), nullptr) != 1 ||
        EVP_DigestSign(context.get(), reinterpret_cast<unsigned char*>(signature.data()), &size, bytes_of(text),
                       text.size()) != 1) {
        throw Error(Kind::internal, "OpenSSL could not sign");
    }
    signature.resize(size);
    return signature;
}

bool SigningKey::accepts(std::string_view text, std::string_view signature) const {
    const Context context(EVP_MD_CTX_new());
    return EVP_DigestVerifyInit_ex(context.get(), nullptr, digest_name(), nullptr, nullptr, key_.get(), nullptr) ==
               1 &&
           EVP_DigestVerify(context.get(), bytes_of(signature), signature.size(), bytes_of(text), text.size()) == 1;
}

Path signature_path(const Path& bundle) {
    return with_suffix(set_name(bundle), ".sig");
}

void require_signature(const Path& bundle, const std::vector<Path>& folders, std::string_view lock_text,
                       const Path& key) {
    const auto verifier = SigningKey::load_public(key);
    auto path = signature_path(bundle);
    for (const auto& folder : folders) {
        if (!is_file(path) && is_file(folder / path.filename())) path = folder / path.filename();
    }
    if (!is_file(path))
        throw Error(Kind::integrity, cat(bundle, " is not signed: there is no ", path),
                    "copy the .sig file beside it, or build with --sign");
    if (File::open(path).size() > kib || !verifier.accepts(lock_text, read_file(path, kib))) {
        throw Error(Kind::integrity, cat("the signature ", path, " does not match this bundle and ", key),
                    "the bundle was altered or signed with another key; do not use it");
    }
}

}  // namespace bundle
