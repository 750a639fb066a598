#pragma once

#include <map>
#include <string>

namespace bundle {

/// Each feeds its input to a family of parsers. They may refuse it with an Error; anything else is a finding.
const std::map<std::string, void (*)(const std::string&)>& fuzz_targets();

}  // namespace bundle
