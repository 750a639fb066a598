#pragma once

#include <chrono>

#include "base/file.hpp"
#include "seed/push.hpp"

namespace bundle {

struct SyncOutcome {
    std::string target, shard;
    PushReport report;
    std::vector<Error> errors;
    std::chrono::duration<double> duration{};
};

/// Replaces a Prometheus textfile, keeping the time of the last success from the old one.
void write_metrics(const Path& path, const SyncOutcome& outcome);

}  // namespace bundle
