#pragma once

#include "cli/command.hpp"
#include "seed/push.hpp"

namespace bundle {

PushOptions push_options_from(const Args& args);

/// What push and sync both say.
void print_report(const PushReport& report, const Target& target, const Args& args, Console& console);

std::size_t count_in(const PushReport& report, Destination::State state);
const char* name_of(Destination::State state);

}  // namespace bundle
