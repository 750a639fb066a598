#include "oci/reference.hpp"

#include <tuple>

#include "base/encoding.hpp"
#include "base/error.hpp"
#include "base/text.hpp"

namespace bundle {
namespace {

constexpr std::string_view alphanumeric = "abcdefghijklmnopqrstuvwxyz0123456789";

bool only(std::string_view text, std::string_view allowed) {
    return text.find_first_not_of(allowed) == std::string_view::npos;
}

bool is_segment(std::string_view text) {
    for (;;) {
        const auto word = std::min(text.find_first_not_of(alphanumeric), text.size());
        if (word == 0) return false;
        text.remove_prefix(word);
        if (text.empty()) return true;
        const auto separator = text.substr(0, text.find_first_of(alphanumeric));
        if (separator != "." && separator != "_" && separator != "__" && !only(separator, "-")) return false;
        text.remove_prefix(separator.size());
    }
}

/// Names the slips that people make, which say more than "invalid reference".
void refuse_slips(std::string_view text) {
    const auto refuse_if = [](bool found, const char* problem, const char* hint) {
        if (found) throw Error(Kind::input, problem, hint);
    };
    refuse_if(text.empty(), "the image name is empty", "write [HOST/]NAME:TAG");
    refuse_if(has_curly_quotes(text), "the image name is in curly quotes", "remove the quotes");
    refuse_if(contains(text, "："), "the image name has a full-width colon (：)", "type a plain colon (:)");
    refuse_if(contains(text, "$") || contains(text, "{{"), "the image name has a variable that was never filled in",
              "write the value itself");
    refuse_if(contains(text, " pull "), "this is a pasted command, not an image name", "keep only the name");
    refuse_if(contains(text, " ") || contains(text, "\t"), "the image name has a space in it",
              "write one [HOST/]NAME:TAG on each line");
    refuse_if(contains(text, "://"), "an image name has no scheme such as https://",
              "remove it; --mirror takes http:// registries");
    refuse_if(std::ranges::any_of(text, [](char c) { return c < '!' || c > '~'; }),
              "the image name has a character that is not plain ASCII", "type the name again");
}

}  // namespace

bool is_host(std::string_view text) {
    const auto colon = text.rfind(':');
    if (colon != std::string_view::npos && !text.ends_with(']')) {
        const auto port = parse_number(text.substr(colon + 1));
        if (!port || *port > 65535) return false;
        text = text.substr(0, colon);
    }
    const auto name = lower(text);
    if (name.size() > 2 && name.starts_with('[') && name.ends_with(']'))
        return only(name.substr(1, name.size() - 2), "0123456789abcdef:.");
    return std::ranges::all_of(split(name, '.'), [](const std::string& label) {
        return !label.empty() && only(label, cat(alphanumeric, "-_")) && !label.starts_with('-');
    });
}

bool is_repository(std::string_view text) {
    return text.size() <= 255 && std::ranges::all_of(split(text, '/'), is_segment);
}

bool is_tag(std::string_view text) {
    return !text.empty() && text.size() <= 128 && text[0] != '.' && text[0] != '-' &&
           only(lower(text), cat(alphanumeric, "._-"));
}

std::string canonical_host(std::string_view host) {
    auto name = lower(host);
    return name == "index.docker.io" || name == "registry-1.docker.io" ? std::string(docker_hub) : name;
}

Reference Reference::parse(std::string_view text) {
    refuse_slips(text);
    Reference reference;
    auto [name, digest] = cut(text, "@");
    if (contains(text, "@")) reference.digest = Digest::parse(digest);
    reference.host = docker_hub;
    if (const auto [first, rest] = cut(name, "/");
        contains(name, "/") && (first.find_first_of(".:") != std::string::npos || first == "localhost")) {
        if (!is_host(first))
            throw Error(Kind::input, "the registry is not a host name",
                        "write HOST or HOST:PORT before the first /");
        reference.host = canonical_host(first);
        name = rest;
    }
    std::tie(reference.repository, reference.tag) = cut(name, ":");
    if (contains(name, ":") && !is_tag(reference.tag)) {
        throw Error(Kind::input,
                    reference.tag.empty() ? "the tag after the colon is empty" : "the tag is not valid",
                    "a tag is 1 to 128 letters, digits, dots, dashes and underscores");
    }
    if (reference.host == docker_hub && !contains(reference.repository, "/"))
        reference.repository.insert(0, "library/");
    if (!is_repository(reference.repository)) {
        if (is_repository(lower(reference.repository))) {
            throw Error(Kind::input, "the repository name has capital letters",
                        cat("write ", lower(cut(name, ":").first)));
        }
        throw Error(Kind::input, "the repository name is not valid",
                    "use up to 255 lower-case letters and digits, joined by . _ - and /");
    }
    if (reference.tag.empty() && !reference.digest) reference.tag = "latest";
    return reference;
}

std::string Reference::str() const {
    return cat(name(), tag.empty() ? "" : ":", tag, digest ? cat('@', *digest) : "");
}

}  // namespace bundle
