#pragma once

#include "catalog/catalog.hpp"
#include "catalog/plan.hpp"

namespace bundle {

/// One Kubernetes version under one KubeKey release, with KubeSphere or without. Any of them may be empty.
struct Installation {
    std::string kubernetes, kubekey, kubesphere, cni, runtime;
    std::set<std::string> features;
    Variables variables;
    Platforms arches;  // none: all
    std::optional<Platform> registry_arch;
};

/// The catalog's rules, applied to one installation.
class Recipe {
public:
    Recipe(const Catalog& catalog, Installation installation);

    void add_images(Plan& plan, Problems& problems) const;
    void add_files(Plan& plan, Problems& problems) const;
    void add_charts(Plan& plan) const;
    /// Warns of, or refuses, what the catalog has a note on.
    void check_notes(Problems& problems) const;
    /// Adds a binary whether or not this installation needs it, at `version` if that is given.
    void add_binary(Plan& plan, Problems& problems, const std::string& id, const std::string& version,
                    const std::string& reason) const;
    /// The version of a binary that the release installs; empty if it has none.
    std::string default_version(const std::string& id) const;
    /// The features that add or remove something here, on or off.
    std::set<std::string> applicable_features() const;
    const Facts& facts() const { return facts_; }

private:
    std::vector<const Rule*> matching(const std::string& section, const Facts& facts) const;
    std::string expand(const Rule& rule, const std::string& field, const Facts& facts) const;
    void add_image(Plan& plan, const Rule& rule) const;
    void add_file(Plan& plan, Problems& problems, const Rule& rule, const std::string& version,
                  const std::string& reason) const;
    FileItem file_of(const Rule& rule, const std::string& version, const std::string& arch,
                     bool as_installed) const;
    Platforms arches_for(const Rule& rule, Platforms wanted) const;
    const Rule* binary_rule(const std::string& id) const;
    std::vector<Rule> kubesphere_rules() const;

    const Catalog& catalog_;
    Installation installation_;
    Facts facts_;
};

}  // namespace bundle
