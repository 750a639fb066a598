#include "base/json.hpp"

#include <nlohmann/json.hpp>

#include "base/limits.hpp"
#include "base/text.hpp"

namespace bundle {
namespace {

/// Measured before parsing: the library recurses over deep values, and each value costs memory.
bool within_limits(std::string_view text) {
    int depth = 0;
    std::uint64_t values = 0;
    bool in_string = false;
    for (std::size_t i = 0; i < text.size(); ++i) {
        const char c = text[i];
        if (in_string) {
            if (c == '\\') ++i;
            in_string = c != '"';
        } else if (c == '"') {
            in_string = true;
        } else if (c == '[' || c == '{') {
            if (++depth > limits::nesting || ++values > limits::json_values) return false;
        } else if (c == ']' || c == '}') {
            --depth;
        } else if (c == ',' && ++values > limits::json_values) {
            return false;
        }
    }
    return true;
}

}  // namespace

struct JsonView::Document {
    nlohmann::json root;
    std::string what;
    Kind kind;
};

JsonView::JsonView(std::shared_ptr<const Document> document, const nlohmann::json* node, std::string key)
    : document_(std::move(document)),
      node_(node != nullptr && node->is_null() ? nullptr : node),
      key_(std::move(key)) {}

JsonView JsonView::parse_or_empty(std::string_view text, std::string what, Kind kind) {
    auto root = within_limits(text) ? nlohmann::json::parse(text, nullptr, false) : nlohmann::json();
    const auto document = std::make_shared<const Document>(Document{std::move(root), std::move(what), kind});
    return {document, document->root.is_discarded() ? nullptr : &document->root, "the top level"};
}

JsonView JsonView::parse(std::string_view text, std::string what, Kind kind) {
    auto view = parse_or_empty(text, std::move(what), kind);
    // The parser's own message quotes the text, which may hold a secret.
    if (!view.present())
        view.fail(within_limits(text) ? "it is not JSON" : "its JSON is over the limit of depth or size");
    return view;
}

void JsonView::fail(const std::string& problem) const {
    throw Error(document_->kind, cat(document_->what, " is not valid: ", problem), "get a good copy of it");
}

JsonView JsonView::operator[](const std::string& key) const {
    if (node_ == nullptr) return {document_, nullptr, key};
    if (!node_->is_object()) fail(cat(key_, " must be an object"));
    const auto found = node_->find(key);
    return {document_, found == node_->end() ? nullptr : &*found, key};
}

bool JsonView::is_text() const {
    return node_ != nullptr && node_->is_string();
}
bool JsonView::is_object() const {
    return node_ != nullptr && node_->is_object();
}
bool JsonView::is_true() const {
    return node_ != nullptr && node_->is_boolean() && node_->get<bool>();
}

std::string JsonView::text() const {
    if (node_ == nullptr) return {};
    if (!node_->is_string()) fail(cat(key_, " must be a string"));
    return node_->get<std::string>();
}

std::uint64_t JsonView::number() const {
    if (node_ == nullptr || !node_->is_number_unsigned()) fail(cat(key_, " must be a whole number from 0 up"));
    return node_->get<std::uint64_t>();
}

std::int64_t JsonView::number_or(std::int64_t otherwise) const {
    return node_ != nullptr && node_->is_number_integer() ? node_->get<std::int64_t>() : otherwise;
}

std::vector<JsonView> JsonView::items() const {
    std::vector<JsonView> all;
    if (node_ == nullptr) return all;
    if (!node_->is_array()) fail(cat(key_, " must be an array"));
    for (const auto& item : *node_) all.push_back({document_, &item, key_});
    return all;
}

Strings JsonView::texts() const {
    Strings all;
    for (const auto& item : items()) all.push_back(item.text());
    return all;
}

Strings JsonView::keys() const {
    Strings all;
    if (node_ == nullptr) return all;
    if (!node_->is_object()) fail(cat(key_, " must be an object"));
    for (const auto& member : node_->items()) all.push_back(member.key());
    return all;
}

std::string JsonView::dump() const {
    return node_ == nullptr ? "null" : node_->dump();
}

std::string quote(std::string_view text) {
    // JSON allows a bare DEL; TOML and YAML do not.
    return replace_all(nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace), "\x7f",
                       "\\u007f");
}

Json::Json(std::string_view text) : scalar_(quote(text)) {}

Json Json::object(std::initializer_list<Member> members) {
    Json out;
    out.bracket_ = '{';
    for (const auto& member : members) out.set(member.key, member.value);
    return out;
}

Json Json::array() {
    Json out;
    out.bracket_ = '[';
    return out;
}

Json Json::verbatim(std::string json) {
    Json out;
    out.scalar_ = std::move(json);
    return out;
}

Json& Json::set(std::string key, Json value) {
    keys_.push_back(std::move(key));
    return push(std::move(value));
}

Json& Json::set_if_any(std::string key, Json value) {
    const bool empty =
        value.bracket_ != 0 ? value.values_.empty() : value.scalar_ == "\"\"" || value.scalar_ == "null";
    return empty ? *this : set(std::move(key), std::move(value));
}

Json& Json::push(Json value) {
    values_.push_back(std::move(value));
    return *this;
}

/// A negative depth writes no white space.
void Json::write(std::string& out, int depth) const {
    if (bracket_ == 0) {
        out += scalar_;
        return;
    }
    const auto new_line = [&](int level) {
        if (depth >= 0) out.append("\n").append(static_cast<std::size_t>(level) * 2, ' ');
    };
    out += bracket_;
    for (std::size_t i = 0; i < values_.size(); ++i) {
        if (i > 0) out += ',';
        new_line(depth + 1);
        if (bracket_ == '{') out.append(quote(keys_[i])).append(depth >= 0 ? ": " : ":");
        values_[i].write(out, depth >= 0 ? depth + 1 : depth);
    }
    if (!values_.empty()) new_line(depth);
    out += bracket_ == '{' ? '}' : ']';
}

std::string Json::compact() const {
    std::string out;
    write(out, -1);
    return out;
}

std::string Json::pretty() const {
    std::string out;
    write(out, 0);
    out += '\n';
    return out;
}

}  // namespace bundle
