#pragma once

#include <string>

namespace bundle {

/// The name that the program was started under, ready for a shell. The Debian package installs it as
/// `airgap-bundle`, and a command that is suggested must run as printed.
std::string program_name();

/// A command line with `name` for the "bundle" that it starts with. Any other line is left as it is.
std::string called(const std::string& name, const std::string& line);

}  // namespace bundle
