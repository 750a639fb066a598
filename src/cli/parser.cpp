#include "cli/parser.hpp"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "archive/bundle.hpp"
#include "archive/volumes.hpp"
#include "cli/help.hpp"
#include "cli/program_name.hpp"

namespace bundle {
namespace {

const Command& find_command(const std::string& name) {
    Strings names;
    for (const auto& command : commands()) {
        if (command.name == name) return command;
        names.push_back(command.name);
    }
    if (name.starts_with('-')) throw Error(Kind::input, "a command must come first", "`bundle --help` lists them");
    const auto guess = nearest(name, names);
    throw Error(Kind::input, cat("unknown command ", quote(name)),
                guess ? cat("did you mean `bundle ", *guess, "`?") : "`bundle --help` lists the commands");
}

/// Names only the option: what follows it may be a password.
Error unknown_option(const Command& command, const std::string& word) {
    const auto name = word.starts_with("--") ? cut(word, "=").first : word.substr(0, 2);
    Strings known;
    for (const auto& group : command.groups) {
        for (const auto& option : group.options) known.push_back(after_last(option.names, ','));
    }
    // What docker, crane and kk call them.
    const std::map<std::string, std::string> habits = {{"--password", "--password-stdin"},
                                                       {"-p", "--password-stdin"},
                                                       {"-u", "--username"},
                                                       {"--insecure", "--insecure-skip-tls-verify"},
                                                       {"--platform", "--arch"},
                                                       {"--with-kubernetes", "--k8s"},
                                                       {"--with-kubesphere", "--kubesphere"},
                                                       {"-m", "--from"}};
    const auto guess = nearest(habits.contains(name) ? habits.at(name) : name, known);
    return {Kind::input, cat("bundle ", command.name, " has no option ", name),
            guess ? cat("did you mean ", *guess, '?') : cat("see `bundle ", command.name, " --help`")};
}

void take_operands(const Command& command, Strings rest, Args& args) {
    const auto marker = std::ranges::find(rest, "--");
    const auto stray = std::find_if(
        rest.begin(), marker, [](const std::string& word) { return word.size() > 1 && word.starts_with('-'); });
    if (stray != marker) throw unknown_option(command, *stray);
    if (marker != rest.end()) rest.erase(marker);
    const auto slots = words(command.operands);
    const auto required = static_cast<std::size_t>(
        std::ranges::count_if(slots, [](const std::string& slot) { return !slot.starts_with('['); }));
    // A pattern such as site.tar.0* names one set.
    if (slots.size() == 1)
        rest.erase(
            std::unique(rest.begin(), rest.end(),
                        [](const std::string& a, const std::string& b) { return set_name(a) == set_name(b); }),
            rest.end());
    const auto example = "for example: " + called(program_name(), command.examples.front());
    if (rest.size() < required)
        throw Error(Kind::input, cat("bundle ", command.name, " needs ", command.operands),
                    cat(command.summary, "; ", example));
    if (rest.size() > slots.size()) {
        const auto config =
            std::ranges::find_if(rest, [](const std::string& word) { return is_file(word) && !is_bundle(word); });
        throw Error(Kind::input,
                    cat("bundle ", command.name, " takes ",
                        slots.empty() ? "only options" : cat(command.operands, " and options"),
                        ", but has a word too many"),
                    config != rest.end() ? cat("did you mean -f ", *config, '?') : example);
    }
    args.operands = std::move(rest);
}

void parse_options(const Command& command, Strings arguments, Args& args) {
    CLI::App app;
    app.set_help_flag();
    app.allow_extras();
    std::map<const CLI::Option*, std::pair<const Option*, std::size_t>> declared;  // with how many values were used
    for (const auto& group : command.groups) {
        for (const auto& option : group.options) {
            auto* added = option.value.empty()
                              ? app.add_flag(option.names)->disable_flag_override()
                              : app.add_option(option.names)->type_size(1)->allow_extra_args(false);
            declared[added->take_all()] = {&option, 0};
        }
    }
    try {
        std::ranges::reverse(arguments);
        app.parse(arguments);
    } catch (const CLI::ParseError& error) {
        throw Error(Kind::input, error.what(), cat("see `bundle ", command.name, " --help`"));
    }
    take_operands(command, app.remaining(), args);
    // In the order typed, which ties each --values to its --chart.
    Problems problems;
    for (const auto* parsed : app.parse_order()) {
        auto& [option, used] = declared.at(parsed);
        const auto& value = parsed->results().at(used++);
        problems.attempt(after_last(option->names, ','), [&] {
            if (used > 1 && !option->repeatable && !option->value.empty())
                throw Error(Kind::input, "it is given more than once", "keep one");
            if (value.empty() && option->names != "--namespace")
                throw Error(Kind::input, "its value is empty", "is a shell variable not set?");
            if (value.starts_with("--") && !option->value.empty())
                throw Error(Kind::input, cat("its value, ", option->value, ", is missing"),
                            "is a shell variable not set?");
            option->apply(args, value);
        });
    }
    problems.raise();
}

}  // namespace

const Command* parse_arguments(const Strings& arguments, Args& args, Console& console) {
    auto rest = arguments;
    // The switches that hold everywhere may also stand before the command.
    const auto first = std::ranges::find_if(rest, [](const std::string& word) {
        return !has(Strings{"--json", "--quiet", "-q", "--verbose", "-v"}, word);
    });
    if (first == rest.end()) {
        console.text(overview());
        throw Error(Kind::input, "no command was given", "start with `bundle build --help`");
    }
    const auto name = std::move(*first);
    rest.erase(first);
    if (name == "--version" || name == "version") {
        print_version(console);
    } else if (name == "--help" || name == "-h" || name == "help") {
        console.text(rest.empty() || rest.front().starts_with('-') ? overview()
                                                                   : help_of(find_command(rest.front())));
    } else if (has(rest, "--help") || has(rest, "-h")) {
        console.text(help_of(find_command(name)));
    } else {
        const auto& command = find_command(name);
        parse_options(command, std::move(rest), args);
        return &command;
    }
    return nullptr;
}

}  // namespace bundle
