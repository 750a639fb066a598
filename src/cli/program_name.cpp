#include "cli/program_name.hpp"

#include <cerrno>

#include "base/text.hpp"

namespace bundle {

std::string program_name() {
    const std::string name = program_invocation_short_name;
    return name.empty() ? "bundle" : shell_quote(name);
}

std::string called(const std::string& name, const std::string& line) {
    return line.starts_with("bundle ") ? name + line.substr(line.find(' ')) : line;
}

}  // namespace bundle
