#pragma once

#include "seed/naming.hpp"

namespace bundle {

/// One name in the target, and what it is to hold.
struct Destination {
    enum class Role : std::uint8_t { image, chart, attachment };
    enum class State : std::uint8_t { fresh, unchanged, moves, failed };

    /// The tag, or the digest for a referrer.
    std::string version() const { return tag.empty() ? root.str() : tag; }
    std::string name() const { return cat(repository, tag.empty() ? '@' : ':', version()); }
    bool pending() const { return state == State::fresh || state == State::moves; }

    Role role = Role::image;
    std::string label;  // the source's name
    std::string pulled_as, repository, tag;
    Digest root, source_digest;
    Platforms platforms;
    State state = State::fresh;
    std::optional<Digest> previous;
};

/// Every name that the lock gives in the target, once. Different content under one name goes to `problems`, and
/// that name is left out.
std::vector<Destination> destinations_of(const Lock& lock, const Target& target, Problems& problems);

}  // namespace bundle
