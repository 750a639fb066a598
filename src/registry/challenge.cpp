#include "registry/challenge.hpp"

#include "base/text.hpp"

namespace bundle {

Challenge Challenge::parse(std::string_view header) {
    const auto [scheme, rest] = cut(trim(header), " ");
    Challenge challenge{.scheme = lower(scheme)};
    std::string pair;
    bool quoted = false;
    const auto finish = [&] {
        const auto [name, value] = cut(pair, "=");
        challenge.parameters.emplace(lower(trim(name)), trim(value));
        pair.clear();
    };
    for (std::size_t i = 0; i < rest.size(); ++i) {
        if (rest[i] == '"') {
            quoted = !quoted;
        } else if (rest[i] == '\\' && quoted && i + 1 < rest.size()) {
            pair += rest[++i];
        } else if (rest[i] == ',' && !quoted) {
            finish();
        } else {
            pair += rest[i];
        }
    }
    finish();
    return challenge;
}

std::string Challenge::parameter(const std::string& name) const {
    const auto found = parameters.find(name);
    return found == parameters.end() ? "" : found->second;
}

}  // namespace bundle
