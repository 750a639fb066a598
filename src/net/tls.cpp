#include "net/tls.hpp"

#include <openssl/err.h>
#include <openssl/x509.h>

#include "base/process.hpp"

namespace bundle {

void TlsSettings::add_folder(const Path& folder) {
    for (const auto& file : files_in(folder)) {
        if (file.extension() == ".crt") ca_files.push_back(file);
        if (file.extension() != ".cert" || !cert_file.empty()) continue;
        cert_file = file;
        key_file = Path(file).replace_extension(".key");
        if (!is_file(key_file))
            throw Error(Kind::auth, cat(file, " has no ", key_file.filename(), " beside it"),
                        "add the key; if it is a CA, name it *.crt");
    }
}

void TlsSettings::add_certs_d(const std::string& host) {
    for (const auto& root :
         {Path(environment("HOME")) / ".config/containers", Path("/etc/containers"), Path("/etc/docker")}) {
        add_folder(root / "certs.d" / host);
    }
}

std::shared_ptr<X509_STORE> load_trust(const std::vector<Path>& ca_files) {
    std::shared_ptr<X509_STORE> store(X509_STORE_new(), X509_STORE_free);
    X509_STORE_set_flags(store.get(), X509_V_FLAG_PARTIAL_CHAIN | X509_V_FLAG_TRUSTED_FIRST);
    // Found at run time, as one binary runs on Debian, Red Hat, SUSE and Alpine.
    for (const auto& system :
         Strings{environment("SSL_CERT_FILE"), "/etc/ssl/certs/ca-certificates.crt",
                 "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"}) {
        if (is_file(system) && X509_STORE_load_file(store.get(), system.c_str()) == 1) break;
    }
    if (const auto folder = environment("SSL_CERT_DIR"); !folder.empty())
        X509_STORE_load_path(store.get(), folder.c_str());
    for (const auto& file : ca_files) {
        if (X509_STORE_load_file(store.get(), file.c_str()) != 1) {
            ERR_clear_error();
            throw Error(Kind::input, cat("no CA certificate could be read from ", file),
                        "give a PEM file; `openssl x509 -inform der` converts a binary one");
        }
    }
    ERR_clear_error();
    return store;
}

}  // namespace bundle
