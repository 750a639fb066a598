#pragma once

#include "archive/build.hpp"
#include "cli/args.hpp"
#include "seed/naming.hpp"

namespace bundle {

/// What the flags and the files given with -f ask for.
struct Job {
    /// Reads every input, and reports the problems of all of them together.
    explicit Job(const Args& arguments);

    bool selects_something() const;
    /// The plan, in a lock that holds the manifests of whatever came locked.
    Lock plan() const;
    /// Adds the images of the charts that are on this machine. It uses no network.
    void read_local_charts(Lock& lock) const;
    /// The one Cluster, if there is one; several are refused.
    const Cluster* cluster() const;
    Mirrors mirrors() const;
    RegistryAuths source_auths() const;

    const Args& args;
    Catalog catalog;
    Selection selection;
    Lock locked;
    std::vector<Path> bundles;  // given with -f; their blobs need no download
    std::vector<Sweep> sweeps;
};

/// The Cluster that a command without a selection was given with -f.
std::optional<Cluster> cluster_from(const Args& args);

/// The catalog's variables for what a plan installs.
Facts facts_of(const Catalog& catalog, const Summary& summary);

/// Warns if the plan's KubeKey release cannot pull the target's names.
void check_naming(const Catalog& catalog, const Summary& summary, const Target& target);

/// "bundle-v1.28.15-amd64", after the selection.
std::string default_name(const Summary& summary, const Args& args);

}  // namespace bundle
