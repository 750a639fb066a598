#pragma once

#include <map>
#include <set>

#include "base/text.hpp"
#include "base/yaml.hpp"

namespace bundle {

using Variables = std::map<std::string, std::string>;

/// What a rule is held against: one Kubernetes version under one KubeKey release.
struct Facts {
    /// Empty if it is not defined.
    std::string get(const std::string& name) const;
    /// Fills in each {name}. Nothing if one of them is not defined.
    std::optional<std::string> expand(std::string_view pattern) const;

    Variables variables;
    std::set<std::string> features;
};

/// A rule's `when`: a map whose tests must all hold, or a list of such maps of which one must.
class Condition {
public:
    Condition() = default;
    explicit Condition(const Yaml& node);
    explicit Condition(Variables tests) : alternatives_{std::move(tests)} {}

    /// Both this and `other`.
    Condition operator&(const Condition& other) const;
    bool holds(const Facts& facts) const;
    /// Every value that a test of `name` mentions.
    Strings mentions(const std::string& name) const;

private:
    std::vector<Variables> alternatives_{Variables{}};
    std::vector<Condition> also_;
};

}  // namespace bundle
