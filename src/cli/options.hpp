#pragma once

#include "cli/command.hpp"

namespace bundle {

// Options that several commands share.

OptionGroup selection_options();
OptionGroup source_options();
/// With `cluster_file`, -f is among them; a command with a selection has it there already.
OptionGroup target_options(bool cluster_file);
OptionGroup login_options();
OptionGroup network_options();
OptionGroup push_options();
OptionGroup common_options();

Option only_option();
Option kubekey_option();
Option catalog_option();
Option volumes_option();
Option reuse_option(const std::string& help);
Option signatures_option();
Option key_option();

/// An option that stores its value, or for a bool its presence, in one member.
template <class Value>
Option option(std::string names, std::string value, std::string help, Value Args::* member) {
    constexpr bool is_list = std::is_same_v<Value, Strings> || std::is_same_v<Value, std::vector<Path>>;
    const auto apply = [member](Args& args, const std::string& text) {
        if constexpr (std::is_same_v<Value, bool>) {
            args.*member = true;
        } else if constexpr (is_list) {
            (args.*member).emplace_back(text);
        } else {
            args.*member = text;
        }
    };
    return {std::move(names), std::move(value), std::move(help), apply, is_list};
}

/// Throws unless the text is a size of at least `least`.
std::uint64_t size_from(const std::string& text, std::uint64_t least);

}  // namespace bundle
