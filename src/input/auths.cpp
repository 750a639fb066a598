#include "input/auths.hpp"

#include "base/log.hpp"

namespace bundle {

RegistryAuths read_auths(const Yaml& node, const Fields& fields) {
    RegistryAuths auths;
    if (node.type != Yaml::Type::map) {
        fields.section(node, "");
        return auths;
    }
    for (const auto& entry : node.items) {
        if (entry.type != Yaml::Type::map) {
            if (!entry.is_null())
                fields.warn(entry, "this is not a registry with its login below it; is its indentation right?");
            continue;
        }
        fields.section(entry, "username password skipTLSVerify plainHTTP certsPath caFile certFile keyFile");
        const auto where = fields.where(entry);
        const auto& auth = auths[entry.key] = {.login = Credentials{.username = fields.word(entry["username"]),
                                                                    .password = fields.text(entry["password"]),
                                                                    .found_in = where},
                                               .skip_tls_verify = fields.flag(entry["skipTLSVerify"]),
                                               .plain_http = fields.flag(entry["plainHTTP"]),
                                               .certs_path = fields.text(entry["certsPath"]),
                                               .ca_file = fields.text(entry["caFile"]),
                                               .cert_file = fields.text(entry["certFile"]),
                                               .key_file = fields.text(entry["keyFile"]),
                                               .where = where};
        remember_secret(auth.login.password);
    }
    return auths;
}

}  // namespace bundle
