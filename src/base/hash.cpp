#include "base/hash.hpp"

#include <openssl/evp.h>

#include "base/error.hpp"

namespace bundle {
namespace {

void require(int result) {
    if (result != 1) throw Error(Kind::internal, "OpenSSL cannot compute SHA-256", "check OPENSSL_CONF");
}

}  // namespace

Sha256::Sha256() : context_(EVP_MD_CTX_new(), EVP_MD_CTX_free) {
    static const EVP_MD* const algorithm = EVP_MD_fetch(nullptr, "SHA256", nullptr);
    require(EVP_DigestInit_ex(context_.get(), algorithm, nullptr));
}

void Sha256::update(std::string_view bytes) {
    require(EVP_DigestUpdate(context_.get(), bytes.data(), bytes.size()));
}

Sha256::Bytes Sha256::finish() {
    Bytes bytes{};
    require(EVP_DigestFinal_ex(context_.get(), reinterpret_cast<unsigned char*>(bytes.data()), nullptr));
    return bytes;
}

}  // namespace bundle
