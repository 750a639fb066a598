#include "net/url.hpp"

#include <curl/curl.h>

#include "base/encoding.hpp"
#include "base/error.hpp"
#include "base/log.hpp"
#include "base/owner.hpp"
#include "base/text.hpp"

namespace bundle {
namespace {

Url parse_from(const std::string& base, std::string_view text) {
    const Owner<CURLU, curl_url_cleanup> handle(curl_url());
    if (!base.empty()) curl_url_set(handle.get(), CURLUPART_URL, base.c_str(), 0);
    const auto result =
        curl_url_set(handle.get(), CURLUPART_URL, replace_all(std::string(text), " ", "%20").c_str(), 0);
    const auto part = [&](CURLUPart which, unsigned flags = 0) {
        char* raw = nullptr;
        curl_url_get(handle.get(), which, &raw, flags);
        const Owner<char, curl_free> value(raw);
        return std::string(raw == nullptr ? "" : raw);
    };
    Url url{part(CURLUPART_SCHEME), lower(part(CURLUPART_HOST)),          part(CURLUPART_PATH),
            part(CURLUPART_QUERY),  percent_decode(part(CURLUPART_USER)), percent_decode(part(CURLUPART_PASSWORD))};
    if (result != CURLUE_OK || (url.scheme != "http" && url.scheme != "https")) {
        throw Error(Kind::input,
                    cat("not an http:// or https:// URL: ", cut(mask_userinfo(std::string(text)), "?").first),
                    "check its spelling");
    }
    if (const auto port = part(CURLUPART_PORT, CURLU_NO_DEFAULT_PORT); !port.empty()) url.host += ':' + port;
    remember_secret(url.password);
    return url;
}

}  // namespace

Url Url::parse(std::string_view text) {
    return parse_from("", text);
}

Url Url::resolve(std::string_view reference) const {
    return parse_from(str(), reference);
}

std::string Url::hostname() const {
    return host.starts_with('[') ? host.substr(0, host.find(']') + 1) : cut(host, ":").first;
}

std::string Url::recorded() const {
    static const Strings harmless = {"arch", "download", "file", "filename", "format", "inline", "name",   "os",
                                     "path", "platform", "raw",  "ref",      "tag",    "v",      "version"};
    auto parameters = words(query, "&");
    std::erase_if(parameters,
                  [](const std::string& parameter) { return !has(harmless, lower(cut(parameter, "=").first)); });
    return cat(shown(), parameters.empty() ? "" : "?", join(parameters, "&"));
}

Url Url::with_query(std::string_view name, std::string_view value) const {
    Url url = *this;
    url.query += cat(query.empty() ? "" : "&", name, '=', percent_encode(value));
    return url;
}

bool is_url(std::string_view text) {
    return lower(text).starts_with("http://") || lower(text).starts_with("https://");
}

}  // namespace bundle
