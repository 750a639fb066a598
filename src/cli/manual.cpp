#include "cli/help.hpp"
#include "cli/program_name.hpp"

namespace bundle {
namespace {

constexpr std::pair<const char*, const char*> exit_codes[] = {
    {"0", "all of it done"},
    {"1", "internal error"},
    {"2", "bad usage or input file"},
    {"3", "not at the source, or not for that architecture"},
    {"4", "credentials, rights or TLS"},
    {"5", "network or rate limit; a rerun may finish it"},
    {"6", "damaged content or bad signature"},
    {"7", "the target refused or conflicts; check found gaps; another run holds the output"},
    {"8", "local disk, or closed output"},
    {"129, 130, 143", "interrupted; a rerun resumes"}};

constexpr std::pair<const char*, const char*> variables[] = {
    {"BUNDLE_USERNAME, BUNDLE_PASSWORD", "the login for the target; for serve, the login that clients must give"},
    {"BUNDLE_KEY_PASSWORD", "opens an encrypted --sign key"},
    {"DOCKER_AUTH_CONFIG, DOCKER_CONFIG, REGISTRY_AUTH_FILE, HELM_REGISTRY_CONFIG",
     "where stored logins are looked for, in this order"},
    {"HTTPS_PROXY, HTTP_PROXY, NO_PROXY", "the proxy"},
    {"SSL_CERT_FILE, SSL_CERT_DIR", "the system's CAs"},
    {"NO_COLOR", "no colour on a terminal"}};

/// The pieces that a manual is made of, in one markup.
struct Markup {
    std::string (*heading)(const std::string&);
    std::string (*code)(const Strings&);
    std::string (*paragraph)(const std::string&);
    std::string (*term)(const std::string&, const std::string&);
};

std::string roff(const std::string& text) {
    return replace_all(replace_all(text, "\\", "\\e"), "-", "\\-");
}

const Markup man = {[](const std::string& text) { return cat(".SH ", roff(text), '\n'); },
                    [](const Strings& lines) { return cat(".PP\n.nf\n", roff(join(lines, "\n")), "\n.fi\n"); },
                    [](const std::string& text) { return cat(".PP\n", roff(text), '\n'); },
                    [](const std::string& name, const std::string& text) {
                        return cat(".TP\n\\fB", roff(name), "\\fR\n", roff(text), '\n');
                    }};

const Markup markdown = {
    [](const std::string& text) { return cat("\n## ", text, "\n\n"); },
    [](const Strings& lines) { return cat("```sh\n", join(lines, "\n"), "\n```\n\n"); },
    [](const std::string& text) { return text + "\n\n"; },
    [](const std::string& name, const std::string& text) { return cat("- `", name, "`: ", text, '\n'); }};

std::string reference(const Markup& markup, const std::string& program) {
    std::string text;
    std::vector<OptionGroup> shared;
    const auto terms = [&](const OptionGroup& group) {
        for (const auto& option : group.options) text += markup.term(synopsis_of(option), option.help);
    };
    for (const auto& command : commands()) {
        Strings titles;
        for (const auto& group : command.groups) {
            if (group.title == "Options") continue;
            titles.push_back(group.title);
            const auto known = std::ranges::find(shared, group.title, &OptionGroup::title);
            if (known == shared.end()) {
                shared.push_back(group);
            } else if (known->options.size() < group.options.size()) {
                *known = group;
            }
        }
        auto examples = command.examples;
        for (auto& example : examples) example = called(program, example);
        text += markup.heading(usage_of(program, command)) +
                markup.paragraph(cat(command.summary, ". Shared options: ", join(titles), '.')) +
                markup.code(examples);
        if (command.groups.front().title == "Options") terms(command.groups.front());
    }
    for (const auto& group : shared) {
        text += markup.heading("Shared options: " + group.title);
        terms(group);
    }
    text += markup.heading("Environment");
    for (const auto& [names, meaning] : variables) text += markup.term(names, meaning);
    text += markup.heading("Exit codes");
    for (const auto& [code, meaning] : exit_codes) text += markup.term(code, meaning);
    return replace_all(text, "\n\n\n", "\n\n");
}

void each_option(const Command& command, const std::function<void(const std::string&, const Option&)>& visit) {
    for (const auto& group : command.groups) {
        for (const auto& option : group.options) {
            for (const auto& name : split(option.names, ',')) visit(name, option);
        }
    }
}

std::string bash_completion(const std::string& program) {
    Strings names;
    std::string cases;
    for (const auto& command : commands()) {
        names.push_back(command.name);
        Strings options;
        each_option(command, [&](const std::string& name, const Option&) { options.push_back(name); });
        cases += cat("        ", command.name, ") words='", join(options, " "), "' ;;\n");
    }
    return cat(
        "_airgap_bundle() {\n    local words= current=${COMP_WORDS[COMP_CWORD]}\n    case ${COMP_WORDS[1]} in\n",
        cases, "    esac\n    [[ $current == -* ]] || words=\n    ((COMP_CWORD > 1)) || words='", join(names, " "),
        "'\n    mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$current\")\n}\ncomplete -o default -F "
        "_airgap_bundle ",
        program, '\n');
}

std::string zsh_completion(const std::string& program) {
    const auto plain = [](std::string text) {
        std::erase_if(text, [](char c) { return contains("[]'", {&c, 1}); });
        return replace_all(text, ":", "\\:");
    };
    std::string names, cases;
    for (const auto& command : commands()) {
        names += cat("        '", command.name, ':', plain(command.summary), "'\n");
        cases += cat("    ", command.name, ") _arguments");
        each_option(command, [&](const std::string& name, const Option& option) {
            cases += cat(" \\\n        '", option.repeatable ? "*" : "", name, '[', plain(option.help), ']',
                         option.value.empty() ? "" : cat(':', option.value, ":_files"), '\'');
        });
        cases += " \\\n        '*:file:_files' ;;\n";
    }
    return cat(
        "#compdef ", program, "\nif ((CURRENT == 2)); then\n    local -a names=(\n", names,
        "    )\n    _describe command names\n    return\nfi\nshift words\n((CURRENT--))\ncase $words[1] in\n",
        cases, "esac\n");
}

void run_manual(const Args& args, Console& console) {
    const auto& form = args.operands.front();
    const auto program = args.operands.size() > 1 ? args.operands[1] : program_name();
    if (form == "man") {
        console.text(cat(".TH ", roff(program), " 1 \"\" \"bundle ", program_version(), "\"\n.SH NAME\n",
                         roff(program), " \\- ", tagline, '\n', reference(man, program)));
    } else if (form == "markdown") {
        console.text(
            "# Command reference\n\nGenerated by `bundle manual markdown`. An option that ends in `...` may be "
            "repeated. Without `FILE`, a command uses the one\n"
            "bundle in the current folder; `check` and `config` read one only when it is named. [JSON "
            "output](format.md#json-output) has the keys.\n" +
            reference(markdown, program));
    } else if (form == "bash" || form == "zsh") {
        console.text(form == "bash" ? bash_completion(program) : zsh_completion(program));
    } else {
        throw Error(Kind::input, cat("unknown form ", quote(form)), "use man, markdown, bash or zsh");
    }
}

}  // namespace

Command manual_command() {
    return {"manual",
            "FORM [NAME]",
            "Print the reference (man, markdown), or completions (bash, zsh) for the program called NAME",
            {"bundle manual man | man -l -"},
            {},
            run_manual};
}

}  // namespace bundle
