#include "kubekey/artifact_name.hpp"

#include "base/error.hpp"
#include "base/text.hpp"

namespace bundle {

std::optional<ArtifactName> ArtifactName::parse(const std::string& text) {
    const auto parts = split(text, ':');
    const bool colon_form = parts.size() == 3 && !parse_number(cut(parts[1], "/").first);
    const auto name = colon_form ? cat(docker_hub, '/', parts[0], '/', parts[1], ':', parts[2]) : text;
    const auto fields = split(after_last(name, ':'), '-');
    // The last field if it is an architecture, else the last two as architecture and variant.
    for (std::size_t count = 1; count <= 2 && count < fields.size(); ++count) {
        const Strings suffix(fields.end() - static_cast<std::ptrdiff_t>(count), fields.end());
        const auto platform = Platform::try_parse(join(suffix, "/"));
        if (platform)
            return ArtifactName{Reference::parse(name.substr(0, name.size() - join(suffix, "-").size() - 1)),
                                *platform, colon_form};
    }
    return std::nullopt;
}

std::string ArtifactName::str() const {
    const auto tag = cat(image.tag, '-', replace_all(platform.str(), "/", "-"));
    const auto [space, name] = cut(image.repository, "/");
    return colon_form ? cat(space, ':', name, ':', tag) : cat(image.name(), ':', tag);
}

}  // namespace bundle
