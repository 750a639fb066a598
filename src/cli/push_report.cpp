#include "cli/push_report.hpp"

namespace bundle {

using State = Destination::State;

PushOptions push_options_from(const Args& args) {
    return {TagPolicy{args.force, args.no_clobber}, args.dry_run, args.make_public};
}

std::size_t count_in(const PushReport& report, State state) {
    return static_cast<std::size_t>(std::ranges::count(report.destinations, state, &Destination::state));
}

const char* name_of(State state) {
    switch (state) {
        case State::fresh:
            return "new";
        case State::unchanged:
            return "unchanged";
        case State::moves:
            return "moved";
        case State::failed:
            break;
    }
    return "failed";
}

void print_report(const PushReport& report, const Target& target, const Args& args, Console& console) {
    console.set("dryRun", args.dry_run);
    console.set("targets", Json::array(report.destinations, [&](const Destination& one) {
                    return Json::object({{"source", one.label},
                                         {"target", cat(target.host, '/', one.name())},
                                         {"digest", one.root == Digest() ? Json() : one.root.str()},
                                         {"state", name_of(one.state)}})
                        .set_if_any("previous", one.previous ? one.previous->str() : "");
                }));
    console.set("projectsCreated", Json::array(report.projects_created));
    console.set("bytesSent", report.bytes_sent);
    console.set("blobsUploaded", report.blobs_uploaded);
    console.set("blobsMounted", report.blobs_mounted);

    for (const auto& project : report.projects_created)
        console.summary(cat(args.dry_run ? "Would create" : "Created", " the ",
                            args.make_public ? "public" : "private", " project ", project));
    for (const auto& one : report.destinations) {
        const auto name = cat(target.host, '/', one.name());
        if (one.state == State::moves)
            console.summary(cat(args.dry_run ? "Would move " : "Moved ", name, " from ",
                                one.previous ? one.previous->str() : "unknown content", " to ", one.root));
        if (one.state == State::fresh && args.dry_run) console.summary("Would add " + name);
    }
    Strings counts;
    for (const auto state : {State::fresh, State::moves, State::unchanged, State::failed}) {
        if (const auto count = count_in(report, state))
            counts.push_back(cat(count, ' ', state == State::failed ? "not pushed" : name_of(state)));
    }
    console.summary(cat(args.dry_run ? "Dry run for " : "", join_path({target.prefix(), target.space}), ": ",
                        counts.empty() ? "nothing to push" : join(counts), "; ", human_size(report.bytes_sent),
                        args.dry_run ? " to send" : " sent"));
}

}  // namespace bundle
