#pragma once

#include "oci/digest.hpp"
#include "oci/platform.hpp"
#include "registry/session.hpp"

namespace bundle {

/// Harbor's own API. What the account may not read is reported as unknown, never as an error.
class Harbor {
public:
    struct Project {
        bool is_public = false;
        bool proxy_cache = false;
        bool demands_signatures = false;
    };
    struct Quota {
        std::uint64_t limit = 0, used = 0;
    };
    struct Artifact {
        Digest digest;
        Platforms platforms;
    };

    explicit Harbor(Session& session) : session_(session) {}

    /// Stricter than a repository's segment: no doubled separator.
    static bool is_project_name(const std::string& name);

    bool read_only();
    std::optional<bool> has_project(const std::string& name);
    /// False if it was there already.
    bool create_project(const std::string& name, bool is_public);
    std::optional<Project> project(const std::string& name);
    /// Nothing if there is no limit, too.
    std::optional<Quota> quota(const std::string& name);
    /// What a tag holds, for projects whose policy hides that from the distribution API.
    std::optional<Artifact> artifact(const std::string& repository, const std::string& tag);

private:
    Response call(Request request);
    Response get(const std::string& path);
    Session& session_;
};

}  // namespace bundle
