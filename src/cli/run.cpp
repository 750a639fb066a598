#include "cli/run.hpp"

#include <sys/resource.h>

#include <filesystem>

#include "base/interrupt.hpp"
#include "cli/parser.hpp"

namespace bundle {
namespace {

/// A set of 999 volumes, with the connections, passes the usual soft limit of 1024.
void allow_many_files() {
    rlimit files{};
    if (getrlimit(RLIMIT_NOFILE, &files) != 0) return;
    files.rlim_cur = std::max(files.rlim_cur, std::min<rlim_t>(files.rlim_max, 16'384));
    setrlimit(RLIMIT_NOFILE, &files);
}

}  // namespace

int run(const Strings& arguments) {
    install_signal_handlers();
    allow_many_files();
    // Known before parsing, so that a usage error is reported in the form that was asked for.
    Console console({has(arguments, "--json"), has(arguments, "--quiet") || has(arguments, "-q"),
                     has(arguments, "--verbose") || has(arguments, "-v")});
    std::vector<Error> errors;
    try {
        Args args;
        if (const auto* command = parse_arguments(arguments, args, console)) command->run(args, console);
    } catch (const Error& error) {
        errors = {error};
    } catch (const ErrorList& list) {
        errors = list.errors;
    } catch (const std::filesystem::filesystem_error& error) {
        errors.emplace_back(Kind::io, error.what(), "check the disk or medium");
    } catch (const std::exception& error) {
        errors.emplace_back(Kind::internal, cat("internal error: ", error.what()),
                            "please report it, with the output of --verbose");
    }
    return console.finish(errors);
}

}  // namespace bundle
