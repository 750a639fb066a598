#pragma once

#include "catalog/condition.hpp"
#include "seed/naming.hpp"

namespace bundle {

/// A cluster about to be installed, and what checking it has found.
struct Site {
    void gap(const std::string& item, const std::string& message, const std::string& fix) const {
        gaps.add(Error(Kind::refused, message, fix).about(item));
    }
    /// The hosts that have one of these architectures.
    std::string hosts_with(const Platforms& arches) const;

    const Cluster& cluster;
    const Plan& needed;
    Facts facts;    // the catalog's variables for it
    Target nodes;   // where the config tells the nodes to pull; no host if it names none
    Target pushed;  // where the images were, or will be, pushed
    Problems& gaps;
    Strings not_checked;
};

/// What in the config itself would make the install fail or reach for the internet.
void check_config(Site& site);
/// Holds every image, file and chart against a bundle.
void check_bundle(Site& site, const Lock& lock);

}  // namespace bundle
