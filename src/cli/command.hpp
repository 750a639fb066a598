#pragma once

#include "cli/args.hpp"
#include "cli/console.hpp"

namespace bundle {

// The one definition of the command line. The parser, the help, the man page and the completions all read it.

struct Option {
    std::string names;  // "-o,--output"
    std::string value;  // its placeholder; empty for a switch
    std::string help;
    std::function<void(Args&, const std::string&)> apply;
    bool repeatable = false;
};

struct OptionGroup {
    std::string title;
    std::vector<Option> options;
};

struct Command {
    std::string name;
    std::string operands;  // "OLD NEW", "[FILE]"
    std::string summary;
    Strings examples;
    std::vector<OptionGroup> groups;
    void (*run)(const Args&, Console&) = nullptr;
};

/// In the order of the help.
const std::vector<Command>& commands();

Command resolve_command();
Command lock_command();
Command build_command();
Command inspect_command();
Command verify_command();
Command diff_command();
Command push_command();
Command sync_command();
Command check_command();
Command config_command();
Command export_command();
Command serve_command();
Command versions_command();
Command manual_command();

/// What `bundle --version` says.
void print_version(Console& console);
std::string program_version();

}  // namespace bundle
