#pragma once

#include "catalog/condition.hpp"
#include "seed/naming.hpp"

namespace bundle {

struct SettingsInput {
    Target target;
    const Plan& plan;  // may be empty
    Facts facts;       // the catalog's variables for it
    std::string username;
    bool private_ca = false;
};

struct SettingsFile {
    std::string path;  // relative; on a node it belongs under /etc
    std::string text;
};

const Strings& settings_kinds();

/// The settings that make one consumer pull what was pushed. What it cannot express is a warning, or an error
/// if nothing useful is left.
std::vector<SettingsFile> make_settings(const std::string& kind, const SettingsInput& input);

/// `--set` arguments for the ks-core chart.
std::string ks_core_arguments(const Target& target, const Facts& facts);

}  // namespace bundle
