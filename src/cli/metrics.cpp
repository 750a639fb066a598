#include "cli/metrics.hpp"

#include <ctime>

#include "base/encoding.hpp"
#include "base/log.hpp"
#include "cli/push_report.hpp"

namespace bundle {
namespace {

constexpr const char* last_success = "bundle_sync_last_success_timestamp_seconds";
constexpr std::size_t most_failures_listed = 100;

std::string label(const char* name, const std::string& value) {
    return cat(name, "=\"", replace_all(replace_all(printable(mask_userinfo(value)), "\\", "\\\\"), "\"", "\\\""),
               '"');
}

std::uint64_t previous_success(const Path& path) {
    for (const auto& line : split(is_file(path) ? read_file(path, limits::text_file) : "", '\n')) {
        if (line.starts_with(last_success)) return parse_number(after_last(line, ' ')).value_or(0);
    }
    return 0;
}

}  // namespace

void write_metrics(const Path& path, const SyncOutcome& outcome) {
    const auto labels = cat(label("target", outcome.target), ',', label("shard", outcome.shard));
    const auto now = static_cast<std::uint64_t>(std::time(nullptr));
    const bool ok = outcome.errors.empty();
    std::string text;
    const auto declare = [&](const char* name, const char* help) {
        text += cat("# HELP ", name, ' ', help, "\n# TYPE ", name, " gauge\n");
    };
    const auto gauge = [&](const char* name, const char* help, const auto& value) {
        declare(name, help);
        text += cat(name, '{', labels, "} ", value, '\n');
    };
    gauge("bundle_sync_success", "Whether the last run did everything.", int{ok});
    gauge("bundle_sync_last_run_timestamp_seconds", "When the last run ended.", now);
    gauge(last_success, "When the last run that did everything ended.", ok ? now : previous_success(path));
    gauge("bundle_sync_duration_seconds", "How long the last run took.", outcome.duration.count());
    gauge("bundle_sync_sent_bytes", "Blob bytes that the last run uploaded.", outcome.report.bytes_sent);
    gauge("bundle_sync_errors", "Errors in the last run.", outcome.errors.size());
    declare("bundle_sync_tags", "Tags by what the last run did with them.");
    for (const auto state : {Destination::State::fresh, Destination::State::moves, Destination::State::unchanged}) {
        text += cat("bundle_sync_tags{", labels, ',', label("state", name_of(state)), "} ",
                    count_in(outcome.report, state), '\n');
    }
    declare("bundle_sync_failed", "What failed in the last run.");
    std::set<std::string> failed;
    for (const auto& error : outcome.errors) {
        if (failed.size() < most_failures_listed)
            failed.insert(cat("bundle_sync_failed{", labels, ',', label("item", error.item), ',',
                              label("kind", std::string(name_of(error.kind))), "} 1\n"));
    }
    write_file(path, text + join(failed, ""));
}

}  // namespace bundle
