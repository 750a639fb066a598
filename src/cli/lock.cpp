#include "archive/build.hpp"
#include "base/process.hpp"
#include "cli/job.hpp"
#include "cli/opened.hpp"
#include "cli/options.hpp"
#include "cli/program_name.hpp"
#include "lock/format.hpp"

namespace bundle {
namespace {

void run_lock(const Args& args, Console& console) {
    const Job job(args);
    Http http(args.http);
    Sources sources(http, job.mirrors(), job.source_auths());
    auto lock = job.plan();
    const auto path = args.output.empty() ? Path(default_name(lock.plan.summary, args) + ".lock") : args.output;
    for (const auto& input : args.inputs) spare_input(path, input);
    spare_unless(path, lock_kind, "a lock");
    AtomicFile out(path);

    Stash stash;
    Journal journal(path, {});
    Reuse reuse;
    reuse.add_found_in(folder_of(path));
    LockContext context{sources, stash, known_from(reuse, journal), args.signatures};
    Problems problems;
    pin_all(lock, context, problems);
    problems.raise();
    const auto text = write_lock(lock);
    const auto size = Layout(lock, text).size();
    out.write(text);
    out.commit();
    journal.remove();

    console.set("output", path.string());
    console.set("digest", Digest::of(text).str());
    console.set("bundleSize", size);
    console.summary(
        cat("Locked ", contents_of(lock.plan), " in ", path, "; the bundle will be ", human_size(size)));
    console.summary(cat("Next: ", program_name(), " build -f ", shell_quote(path)));
}

}  // namespace

Command lock_command() {
    return {
        "lock",
        "",
        "Pin the digest and size of everything in a selection",
        {"bundle lock -f cluster.yaml -o site.lock"},
        {{"Options",
          {option("-o,--output", "FILE", "The lock to write (default: named after the selection)", &Args::output),
           signatures_option()}},
         selection_options(),
         source_options(),
         network_options()},
        run_lock};
}

}  // namespace bundle
