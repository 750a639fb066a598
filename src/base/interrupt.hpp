#pragma once

#include <chrono>

namespace bundle {

/// Makes SIGINT, SIGTERM and SIGHUP ask for an orderly stop; a second one ends the process at once.
/// A closed pipe or a file size limit then shows as a failed write, not as a signal.
void install_signal_handlers();
/// The signal that asked for a stop, or 0.
int stop_signal();
/// Throws an `interrupted` Error once a stop was asked for.
void check_interrupt();
/// Sleeps, but not past a request to stop.
void pause_for(std::chrono::nanoseconds duration);

}  // namespace bundle
