#pragma once

#include <cstdint>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"

namespace bundle {

/// Untrusted JSON, read through accessors that check types. A missing or null member reads as empty.
/// Every failure is an Error of the kind given to `parse`, naming the document.
class JsonView {
public:
    static JsonView parse(std::string_view text, std::string what, Kind kind);
    /// Empty for text that is not JSON.
    static JsonView parse_or_empty(std::string_view text, std::string what, Kind kind);

    JsonView operator[](const std::string& key) const;
    bool present() const { return node_ != nullptr; }
    bool is_text() const;
    bool is_object() const;
    std::string text() const;
    /// A whole number from 0 up, which must be there.
    std::uint64_t number() const;
    /// Any whole number, or `otherwise` for anything else.
    std::int64_t number_or(std::int64_t otherwise) const;
    bool is_true() const;
    std::vector<JsonView> items() const;
    std::vector<std::string> texts() const;
    std::vector<std::string> keys() const;
    std::string dump() const;
    [[noreturn]] void fail(const std::string& problem) const;

private:
    struct Document;
    JsonView(std::shared_ptr<const Document> document, const nlohmann::json* node, std::string key);
    std::shared_ptr<const Document> document_;
    const nlohmann::json* node_;
    std::string key_;
};

/// JSON that we write. Members keep the order in which they were set, so the bytes are ours to fix.
class Json {
public:
    struct Member;
    Json() = default;
    Json(std::string_view text);
    Json(const std::string& text) : Json(std::string_view(text)) {}
    Json(const char* text) : Json(std::string_view(text)) {}
    template <std::integral Number>
    Json(Number number) : scalar_(std::to_string(number)) {}
    Json(bool value) : scalar_(value ? "true" : "false") {}

    static Json object(std::initializer_list<Member> members);
    static Json array();
    template <class Range>
    static Json array(const Range& values) {
        return array(values, [](const auto& value) { return value; });
    }
    template <class Range, class Convert>
    static Json array(const Range& values, const Convert& convert) {
        Json out = array();
        for (const auto& value : values) out.push(std::invoke(convert, value));
        return out;
    }
    /// Text that is JSON already.
    static Json verbatim(std::string json);

    /// Appends a member; the key must be new.
    Json& set(std::string key, Json value);
    /// Leaves out an empty string, array or object.
    Json& set_if_any(std::string key, Json value);
    Json& push(Json value);
    std::string compact() const;
    /// Indented, with a final newline.
    std::string pretty() const;

private:
    void write(std::string& out, int depth) const;
    char bracket_ = 0;
    std::string scalar_ = "null";
    std::vector<std::string> keys_;  // of an object's values
    std::vector<Json> values_;
};

struct Json::Member {
    std::string key;
    Json value;
};

/// A double-quoted string that is valid in JSON, YAML and TOML alike.
std::string quote(std::string_view text);

}  // namespace bundle
