#pragma once

#include "base/text.hpp"

namespace bundle {

/// The whole program. Returns the exit code.
int run(const Strings& arguments);

}  // namespace bundle
