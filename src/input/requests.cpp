#include "input/requests.hpp"

#include <tuple>

#include "base/encoding.hpp"
#include "base/file.hpp"
#include "base/log.hpp"
#include "net/url.hpp"

namespace bundle {
namespace {

std::pair<std::string, std::optional<Digest>> split_checksum(std::string_view text) {
    const auto [location, hex] = cut(trim(text), "#sha256=");
    return {location, contains(text, "#sha256=") ? std::optional(Digest::from_hex(hex)) : std::nullopt};
}

void require_local(const std::string& location, const char* forms) {
    if (contains(location, "://"))
        throw Error(Kind::input, cat("cannot fetch from ", cut(location, "://").first, "://"), forms);
    if (!is_file(location))
        throw Error(Kind::input,
                    cat(location, is_folder(location) ? " is a folder" : " is neither a URL nor a file"), forms);
}

}  // namespace

bool is_chart_folder(const std::string& location) {
    return is_file(Path(location) / "Chart.yaml");
}

bool is_oci_url(std::string_view location) {
    return location.starts_with("oci://");
}

ImageRequest ImageRequest::parse(std::string_view text, const std::string& where, std::string reason) {
    auto source = Reference::parse(text);
    if (source.tag == "latest" && !contains(text, ":latest")) warn(cat(where, ": no tag, so it means ", source));
    return {std::move(source), std::move(reason)};
}

FileRequest FileRequest::parse(std::string_view text) {
    FileRequest request{.reason = "named with --file"};
    std::tie(request.location, request.sha256) = split_checksum(text);
    if (is_url(request.location)) {
        if (contains(request.location, "#"))
            throw Error(Kind::input, "what follows the # is not a SHA-256 checksum", "write URL#sha256=HEX");
        request.id = percent_decode(after_last(Url::parse(request.location).path, '/'));
    } else {
        require_local(request.location, "give an http(s) URL or a file, with an optional #sha256=HEX");
        request.id = after_last(request.location, '/');
    }
    if (contains(request.id, "/") || !is_safe_relative(request.id) || printable(request.id) != request.id) {
        throw Error(Kind::input, "the URL does not end in a usable file name", "give the URL of the file itself");
    }
    request.path = "files/" + request.id;
    return request;
}

ChartRequest ChartRequest::parse(std::string_view text) {
    ChartRequest request{.reason = "named with --chart"};
    std::tie(request.location, request.sha256) = split_checksum(text);
    const auto location = request.location;
    std::string name;
    if (is_url(location) && contains(location, "#")) {
        std::tie(request.location, name) = cut(location, "#");
    } else if (is_oci_url(location) || is_url(location)) {
        const auto last = after_last(cut(location, "?").first, '/');
        if (is_url(location) && (last.ends_with(".tgz") || last.ends_with(".tar.gz"))) return request;
        name = after_last(location, '/');
        request.location = location.substr(0, location.size() - name.size() - 1);
    } else {
        if (!is_chart_folder(location))
            require_local(location,
                          "give a .tgz by URL or path, a folder with a Chart.yaml, oci://HOST/NAME:VERSION, or "
                          "REPOSITORY_URL#NAME@VERSION");
        return request;
    }
    const auto end = std::min(name.find_first_of("@:"), name.size());
    request.name = name.substr(0, end);
    request.version = name.substr(std::min(end + 1, name.size()));
    if (request.name.empty() || !contains(request.location, "://")) {
        throw Error(Kind::input, "the address names no chart",
                    "write REPOSITORY_URL#NAME@VERSION or oci://HOST/NAME:VERSION");
    }
    return request;
}

}  // namespace bundle
