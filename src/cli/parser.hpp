#pragma once

#include "cli/command.hpp"

namespace bundle {

/// Fills `args` and returns the command to run; null if help or the version was printed instead.
/// All bad values are reported together.
const Command* parse_arguments(const Strings& arguments, Args& args, Console& console);

}  // namespace bundle
