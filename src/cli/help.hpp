#pragma once

#include "cli/command.hpp"

namespace bundle {

inline constexpr const char* tagline = "offline artifact bundler and registry seeder for KubeKey and KubeSphere";

std::string overview();
std::string help_of(const Command& command);
std::string usage_of(const std::string& program, const Command& command);
/// "-o, --output FILE"
std::string synopsis_of(const Option& option);

}  // namespace bundle
