#pragma once

#include "base/text.hpp"
#include "oci/digest.hpp"

namespace bundle {

struct IndexedChart {
    std::string version;
    std::string url;  // may be relative to the repository
    std::optional<Digest> digest;
};

/// The entry that Helm would pick from a repository's index.yaml, which `what` names.
IndexedChart find_in_index(const std::string& index, const std::string& what, const std::string& name,
                           const std::string& range);

/// `range` itself if it is offered, else the newest version in it. An empty range takes the newest stable one.
std::string pick_version(Strings offered, const std::string& range, const std::string& what);

}  // namespace bundle
