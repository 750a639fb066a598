#pragma once

#include "cli/args.hpp"
#include "registry/registry.hpp"
#include "seed/naming.hpp"

namespace bundle {

/// The target that the flags, and behind them the cluster, name. It has no host if neither names a registry.
Target target_from(const Args& args, const Cluster* cluster);
/// The same, but a registry must be named.
Target required_target(const Args& args, const Cluster* cluster);

/// From --username and --password-stdin, or the environment; empty if neither gives one.
Credentials login_from(const Args& args);

/// A client for the target, with the login and TLS settings of the flags or else the cluster.
std::unique_ptr<Registry> open_target(Http& http, const Target& target, const Args& args, const Cluster* cluster);

}  // namespace bundle
