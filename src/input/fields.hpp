#pragma once

#include "base/file.hpp"
#include "base/text.hpp"
#include "base/yaml.hpp"

namespace bundle {

/// Reads the fields of a user's YAML file as KubeKey would, collecting every problem with its line.
/// No message repeats a value unless the caller asks for that, as any value may be a password.
class Fields {
public:
    Fields(Path file, Problems& problems) : file_(std::move(file)), problems_(problems) {}

    std::string where(const Yaml& node) const;
    void fail(const Yaml& node, const std::string& message, const std::string& hint) const;
    void warn(const Yaml& node, const std::string& message) const;
    /// Warns of a value whose meaning is plain to us, but that would stop KubeKey's install.
    void choke(const Yaml& node, const std::string& message) const;
    const std::vector<Error>& obstacles() const { return obstacles_; }
    /// Runs `work` and files what it throws under the node's line.
    void attempt(const Yaml& node, const std::function<void()>& work) const;

    /// A string, exactly as written.
    std::string text(const Yaml& node) const;
    /// A string with no white space in it.
    std::string word(const Yaml& node) const;
    /// One of `allowed`, in any case; `otherwise` if absent.
    std::string choice(const Yaml& node, const Strings& allowed, const std::string& otherwise) const;
    bool flag(const Yaml& node, bool otherwise = false) const;
    const std::vector<Yaml>& list(const Yaml& node) const;
    Strings texts(const Yaml& node) const;
    /// Requires a map and warns of each key that is not among the space-separated `known`.
    const Yaml& section(const Yaml& node, std::string_view known) const;
    /// Reports curly quotes and no-break spaces anywhere below the node.
    void refuse_pasted(const Yaml& node) const;

    /// A path from the file: as KubeKey finds it, from the current folder, else from the file's own.
    Path locate(const std::string& path) const;
    std::string file_name() const { return file_.filename(); }

private:
    Path file_;
    Problems& problems_;
    mutable std::vector<Error> obstacles_;
};

}  // namespace bundle
