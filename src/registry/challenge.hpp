#pragma once

#include <map>
#include <string>
#include <string_view>

namespace bundle {

/// A WWW-Authenticate header.
struct Challenge {
    static Challenge parse(std::string_view header);
    std::string parameter(const std::string& name) const;

    std::string scheme;  // in lower case; empty if there was none
    std::map<std::string, std::string> parameters;
};

}  // namespace bundle
