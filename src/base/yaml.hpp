#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace bundle {

/// A YAML node with aliases and merge keys resolved. Scalars stay as typed: `1.10` is not 1.1.
struct Yaml {
    enum class Type : std::uint8_t { null, scalar, list, map };

    /// The member with this key, in any case as Go reads it; a null node if there is none.
    const Yaml& operator[](std::string_view name) const;
    /// The node at "a.b.c".
    const Yaml& at(std::string_view path) const;
    bool is_null() const { return type == Type::null; }
    /// Whether a map had this member, even with no value.
    bool present() const { return line != 0; }

    Type type = Type::null;
    bool quoted = false;
    int line = 0;  // from 1; for a member of a map, that of its key
    std::string key;
    std::string text;
    std::vector<Yaml> items;  // a list's entries or a map's members
};

enum class RepeatedKeys : std::uint8_t { refused, last_wins };

/// Every non-empty document of decoded text. Errors name `file` and the line, and never quote the text.
std::vector<Yaml> parse_yaml(const std::string& text, const std::string& file,
                             RepeatedKeys repeats = RepeatedKeys::refused);

}  // namespace bundle
