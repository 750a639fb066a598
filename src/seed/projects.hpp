#pragma once

#include "registry/harbor.hpp"
#include "seed/destinations.hpp"

namespace bundle {

/// The Harbor projects that a push goes into. For any other registry every call does nothing.
class Projects {
public:
    /// Finds out which exist. A name that Harbor cannot take fails its destination.
    Projects(Session& session, std::vector<Destination>& destinations, Problems& problems);

    /// Whether the repository's project is known not to exist yet.
    bool is_missing(const std::string& repository) const;
    /// Read-only mode, rights and proxy caches, for the projects that will be written to. Also reads their quotas.
    void check_writable(std::vector<Destination>& destinations, bool has_signatures);
    bool has_quota() const { return !quotas_.empty(); }
    /// Holds the bytes to be added to each project against its quota.
    void check_quota(std::vector<Destination>& destinations,
                     const std::map<std::string, std::uint64_t>& bytes) const;
    /// Creates the missing projects that will be written to, or with `dry_run` only names them.
    Strings create(std::vector<Destination>& destinations, bool is_public, bool dry_run);

private:
    void require_push(const std::string& project, const std::string& repository, bool created) const;
    /// Runs `check` once for each project with something to write; a failure fails all its destinations.
    void for_each_written(std::vector<Destination>& destinations,
                          const std::function<void(const std::string&, const std::string&)>& check) const;

    Session& session_;
    Harbor harbor_;
    Problems& problems_;
    std::map<std::string, std::optional<bool>> exists_;
    std::map<std::string, Harbor::Quota> quotas_;
};

}  // namespace bundle
