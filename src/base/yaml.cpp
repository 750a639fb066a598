#include "base/yaml.hpp"

#include <yaml-cpp/depthguard.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <map>
#include <sstream>

#include "base/encoding.hpp"
#include "base/error.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"

namespace bundle {
namespace {

// yaml-cpp lets an unclosed quote swallow the rest of the file. This comment, appended, then shows up in a scalar.
constexpr std::string_view end_marker = "#end-of-the-yaml-input";

struct Failure : std::runtime_error {
    Failure(int at, const std::string& cause) : std::runtime_error(cause), line(at) {}
    int line;
};

/// Builds our tree from parser events, under a budget that aliases draw on too.
class Builder : public YAML::EventHandler {
public:
    explicit Builder(RepeatedKeys repeats) : repeats_(repeats) {}

    std::vector<Yaml> documents;

    void OnDocumentStart(const YAML::Mark& mark) override {
        // On a stray comma the parser yields empty documents without end.
        if (mark.pos == last_start_) throw Failure(mark.line + 1, "unexpected character");
        last_start_ = mark.pos;
        anchors_.clear();
    }
    void OnDocumentEnd() override {}
    void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
        finish(start(mark, Yaml::Type::null), anchor);
    }
    void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
        const auto found = anchors_.find(anchor);
        if (found == anchors_.end()) throw Failure(mark.line + 1, "an alias refers to the node that holds it");
        spend_on(found->second, mark.line + 1, open_.size());
        finish(found->second, YAML::NullAnchor);
    }
    void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                  const std::string& value) override {
        if (contains(value, end_marker)) throw Failure(mark.line + 1, "a quote is opened and never closed");
        auto node = start(mark, Yaml::Type::scalar);
        node.text = value;
        node.quoted = tag != "?";
        finish(std::move(node), anchor);
    }
    void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                         YAML::EmitterStyle::value /*style*/) override {
        open_.push_back({start(mark, Yaml::Type::list), anchor});
    }
    void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                    YAML::EmitterStyle::value /*style*/) override {
        open_.push_back({start(mark, Yaml::Type::map), anchor});
    }
    void OnSequenceEnd() override { close(); }
    void OnMapEnd() override { close(); }

private:
    struct Open {
        Yaml node;
        YAML::anchor_t anchor;
    };

    void spend_on(const Yaml& node, int line, std::size_t depth) {
        spent_ += 1 + (node.text.size() + node.key.size()) / 128;
        if (spent_ > limits::yaml_nodes)
            throw Failure(line, cat("over the limit of ", limits::yaml_nodes, " nodes, aliases counted in full"));
        if (depth >= limits::nesting)
            throw Failure(line, cat("nested over the limit of ", limits::nesting, " levels"));
        for (const auto& item : node.items) spend_on(item, line, depth + 1);
    }

    Yaml start(const YAML::Mark& mark, Yaml::Type type) {
        Yaml node;
        node.type = type;
        node.line = mark.line + 1;
        spend_on(node, node.line, open_.size());
        return node;
    }

    void close() {
        auto top = std::move(open_.back());
        open_.pop_back();
        if (top.node.type == Yaml::Type::map) top.node.items = pair_up(std::move(top.node.items));
        finish(std::move(top.node), top.anchor);
    }

    /// Turns alternating keys and values into members.
    std::vector<Yaml> pair_up(std::vector<Yaml> flat) const {
        std::vector<Yaml> members, merged;
        std::map<std::string, std::size_t> places;
        for (std::size_t i = 0; i + 1 < flat.size(); i += 2) {
            const auto& key = flat[i];
            auto& value = flat[i + 1];
            if (!key.items.empty())
                throw Failure(key.line, "a key is not plain text; is a template such as {{ x }} left unfilled?");
            if (key.text == "<<" && !key.quoted) {
                if (value.type == Yaml::Type::list) {
                    std::ranges::move(value.items, std::back_inserter(merged));
                } else {
                    merged.push_back(std::move(value));
                }
                continue;
            }
            const auto [place, fresh] = places.emplace(key.text, members.size());
            if (fresh) members.emplace_back();
            auto& member = members[place->second];
            if (!fresh && repeats_ == RepeatedKeys::refused)
                throw Failure(key.line, cat("this key is already set on line ", member.line));
            member = std::move(value);
            member.key = key.text;
            member.line = key.line;
        }
        for (auto& map : merged) {
            if (map.type != Yaml::Type::map) throw Failure(map.line, "<< can only merge maps");
            for (auto& member : map.items) {
                if (places.emplace(member.key, members.size()).second) members.push_back(std::move(member));
            }
        }
        return members;
    }

    void finish(Yaml node, YAML::anchor_t anchor) {
        if (anchor != YAML::NullAnchor) {
            spend_on(node, node.line, open_.size());
            anchors_[anchor] = node;
        }
        if (!open_.empty()) {
            open_.back().node.items.push_back(std::move(node));
        } else if (!node.is_null()) {
            documents.push_back(std::move(node));
        }
    }

    RepeatedKeys repeats_;
    std::vector<Open> open_;
    std::map<YAML::anchor_t, Yaml> anchors_;
    std::uint64_t spent_ = 0;
    int last_start_ = -1;
};

Error syntax_error(const std::string& text, const std::string& file, int line, const std::string& cause) {
    std::string hint = "fix the YAML at or just above that line";
    const auto is_pasted = [](const std::string& part) {
        return has_curly_quotes(part) || contains(part, "\u00a0");
    };
    if (is_pasted(text)) {
        // The parser stops well after the damage starts.
        const auto lines = split(text, '\n');
        const auto first =
            std::ranges::find_if(lines, [&](const std::string& one) { return is_pasted(cut(one, "#").first); });
        line = std::min(line, static_cast<int>(first - lines.begin()) + 1);
        hint =
            "the file has curly quotes or no-break spaces and looks pasted from a web page, which also loses "
            "indentation and list dashes; copy it again from its original";
    } else if (text.starts_with("```") || contains(text, "\n```")) {
        hint = "remove the ``` lines that came with it from a web page or chat";
    } else if (contains(text, "\n\t")) {
        hint = "the file is indented with tabs; YAML needs spaces";
    }
    return Error(Kind::input, cat("not valid YAML: ", cause), hint).about(cat(file, ':', line));
}

/// The scanner reads a whole run of brackets ahead, before the parser can count them.
void refuse_bracket_runs(const std::string& text) {
    int line = 1, depth = 0;
    for (const char c : text) {
        line += int{c == '\n'};
        depth = std::max(0, depth + int{c == '[' || c == '{'} - int{c == ']' || c == '}'});
        if (depth > 100 * limits::nesting)
            throw Failure(line, cat("nested over the limit of ", limits::nesting, " levels"));
    }
}

}  // namespace

const Yaml& Yaml::operator[](std::string_view name) const {
    static const Yaml none;
    if (type != Type::map) return none;
    auto found = std::ranges::find(items, name, &Yaml::key);
    if (found == items.end())
        found = std::ranges::find(items, lower(name), [](const Yaml& item) { return lower(item.key); });
    return found == items.end() ? none : *found;
}

const Yaml& Yaml::at(std::string_view path) const {
    const Yaml* node = this;
    for (const auto& name : split(path, '.')) node = &(*node)[name];
    return *node;
}

std::vector<Yaml> parse_yaml(const std::string& text, const std::string& file, RepeatedKeys repeats) {
    std::istringstream in(cat(text, '\n', end_marker, '\n'));
    Builder builder(repeats);
    try {
        refuse_bracket_runs(text);
        for (YAML::Parser parser(in); parser.HandleNextDocument(builder);) {
        }
    } catch (const YAML::Exception& error) {
        const auto last_line = static_cast<int>(std::ranges::count(text, '\n')) + 1;
        // After a colon the library's messages quote the input.
        throw syntax_error(text, file, std::min(error.mark.line + 1, last_line), cut(error.msg, ":").first);
    } catch (const Failure& failure) {
        throw syntax_error(text, file, failure.line, failure.what());
    }
    return std::move(builder.documents);
}

}  // namespace bundle
