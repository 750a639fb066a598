#pragma once

#include <optional>

#include "base/text.hpp"
#include "oci/reference.hpp"

namespace bundle {

struct ImageRequest {
    /// Warns of a name with no tag; `where` is the flag or the file and line.
    static ImageRequest parse(std::string_view text, const std::string& where, std::string reason);
    Reference source;
    std::string reason;
};

struct FileRequest {
    /// URL or PATH, with an optional #sha256=HEX.
    static FileRequest parse(std::string_view text);
    std::string location;
    std::optional<Digest> sha256;
    std::string id, version, arch;
    std::string path;  // in KubeKey's work folder
    std::string reason;
};

struct ChartRequest {
    /// URL.tgz or PATH.tgz with an optional #sha256=HEX; oci://HOST/REPOSITORY[:VERSION];
    /// REPOSITORY_URL#NAME[@RANGE].
    static ChartRequest parse(std::string_view text);
    std::string location;  // the archive, or with a name the repository
    std::string name;
    std::string version;  // or a range; empty: the newest
    std::optional<Digest> sha256;
    Strings values_files;
    Strings settings;  // KEY=VALUE, as for `helm --set`
    std::string reason;
};

bool is_chart_folder(const std::string& location);
bool is_oci_url(std::string_view location);

}  // namespace bundle
