#include "cli/help.hpp"

#include "cli/program_name.hpp"

namespace bundle {
namespace {

constexpr std::size_t width = 79;

/// A term, and its text in a column that starts at `indent`.
std::string entry(const std::string& term, const std::string& text, std::size_t indent) {
    const bool own_line = indent > 0 && term.size() + 2 > indent;
    return cat(term, own_line ? "\n" : "", std::string(own_line ? indent : indent - term.size(), ' '),
               wrapped(text, indent, indent, width), '\n');
}

std::string examples_of(const Strings& examples) {
    auto text = cat("\nExample", examples.size() > 1 ? "s" : "", ":\n");
    for (const auto& example : examples) text += cat("  ", called(program_name(), example), '\n');
    return text;
}

}  // namespace

std::string usage_of(const std::string& program, const Command& command) {
    return join(words(cat(program, ' ', command.name, ' ', command.operands, " [OPTIONS]")), " ");
}

std::string synopsis_of(const Option& option) {
    return trim(cat(replace_all(option.names, ",", ", "), ' ', option.value, option.repeatable ? "..." : ""));
}

std::string overview() {
    auto text = cat("bundle: ", tagline, "\n\nUsage: ", program_name(), " COMMAND [OPTIONS]\n\n");
    for (const auto& command : commands()) text += entry("  " + command.name, command.summary, 12);
    return cat(text,
               examples_of({"bundle build --k8s v1.28.15 --kubesphere v4.1.2 --arch amd64,arm64",
                            "bundle push --registry harbor.local --namespace kubesphereio"}),
               "\n`bundle COMMAND --help` has its options; `bundle --version` the version.\n");
}

std::string help_of(const Command& command) {
    auto text = cat(entry("", command.summary + '.', 0), "\nUsage: ", usage_of(program_name(), command), '\n',
                    examples_of(command.examples));
    for (const auto& group : command.groups) {
        text += cat('\n', group.title, ":\n");
        for (const auto& option : group.options) text += entry("  " + synopsis_of(option), option.help, 26);
    }
    return text;
}

}  // namespace bundle
