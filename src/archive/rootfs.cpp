#include "archive/rootfs.hpp"

#include <array>
#include <deque>

#include "archive/layout.hpp"
#include "base/limits.hpp"

namespace bundle {
namespace {

using Entry = LayerListing::Entry;
using Layers = std::vector<std::shared_ptr<const LayerListing>>;

constexpr int most_links = 40;  // as in Linux
constexpr int most_interpreters = 4;
constexpr std::size_t elf_head_size = 20;
constexpr std::string_view elf_magic = "\177ELF";

std::string elf_architecture(std::string_view head) {
    const bool little = head[5] == 1;
    const unsigned machine = static_cast<unsigned char>(head[little ? 18 : 19]) |
                             static_cast<unsigned>(static_cast<unsigned char>(head[little ? 19 : 18]) << 8);
    static const std::map<unsigned, std::string> names = {{3, "386"},     {8, "mips64le"},  {21, "ppc64le"},
                                                          {22, "s390x"},  {40, "arm"},      {62, "amd64"},
                                                          {183, "arm64"}, {243, "riscv64"}, {258, "loong64"}};
    const auto found = names.find(machine);
    return found == names.end() ? cat("ELF machine ", machine) : found->second;
}

/// Whether this layer hides what lower layers have at `parts`.
bool hides(const LayerListing& layer, const Strings& parts) {
    std::string folder;
    for (const auto& part : parts) {
        if (layer.entries.contains(cat(folder, ".wh.", part)) || layer.entries.contains(folder + ".wh..wh..opq"))
            return true;
        const auto replaced = layer.entries.find(folder + part);
        if (replaced != layer.entries.end() && replaced->second.type != TarMember::Type::folder) return true;
        folder += part + '/';
    }
    return false;
}

const Entry* lookup(const Layers& layers, const Strings& parts) {
    const auto path = join(parts, "/");
    for (auto i = layers.size(); i-- > 0;) {
        const auto& entries = layers[i]->entries;
        if (auto found = entries.find(path); found != entries.end()) {
            if (found->second.type == TarMember::Type::hardlink) found = entries.find(found->second.link);
            return found == entries.end() ? nullptr : &found->second;
        }
        if (hides(*layers[i], parts)) break;
    }
    return nullptr;
}

const Entry* resolve(const Layers& layers, const std::string& path) {
    const auto start = words(path.substr(0, 4096), "/");
    std::deque<std::string> pending(start.begin(), start.end());
    Strings done;
    for (int links = 0; !pending.empty() && done.size() <= limits::nesting;) {
        const auto part = pending.front();
        pending.pop_front();
        if (part == ".." && !done.empty()) done.pop_back();
        if (part == "." || part == "..") continue;
        done.push_back(part);
        const auto* entry = lookup(layers, done);
        if (entry == nullptr || entry->type != TarMember::Type::symlink) continue;
        if (++links > most_links) return nullptr;
        done.resize(entry->link.starts_with('/') ? 0 : done.size() - 1);
        const auto target = words(entry->link.substr(0, 4096), "/");
        pending.insert(pending.begin(), target.begin(), target.end());
    }
    const auto* entry = lookup(layers, done);
    return entry != nullptr && entry->type == TarMember::Type::file ? entry : nullptr;
}

/// Where a command is, as the runtime would look for it.
Strings candidates(const ImageConfig& config, const std::string& command) {
    if (command.starts_with('/')) return {command};
    if (contains(command, "/")) return {cat(config.working_folder, '/', command)};
    std::string search = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";
    for (const auto& variable : config.environment) {
        if (variable.starts_with("PATH=")) search = variable.substr(5, 4096);
    }
    auto paths = words(search, ":");
    for (auto& path : paths) path += '/' + command;
    return paths;
}

/// umoci ends a layer with the last byte of its last file. Container runtimes accept that; libarchive does not.
ByteReader padded_to_block(const ByteReader& in) {
    return [&in, total = std::uint64_t{0}](std::span<char> buffer) mutable {
        auto count = in(buffer);
        if (count == 0) {
            count = std::min<std::uint64_t>(buffer.size(), padded(total) - total);
            std::ranges::fill(buffer.first(count), '\0');
        }
        total += count;
        return count;
    };
}

/// The program that a #! line starts.
std::string interpreter_of(const std::string& line) {
    auto parts = words(line.substr(2));
    if (parts.size() < 2 || after_last(parts.front(), '/') != "env") return parts.empty() ? "" : parts.front();
    const auto program = std::find_if(parts.begin() + 1, parts.end(), [](const std::string& part) {
        return !part.starts_with('-') && !contains(part, "=");
    });
    return program == parts.end() ? parts.front() : *program;
}

}  // namespace

LayerListing LayerListing::read(const ByteReader& tar, const std::string& what) {
    LayerListing listing;
    std::uint64_t kept = 0;
    read_tar(padded_to_block(tar), what, [&](const TarMember& member, const ByteReader& content) {
        Entry entry{member.type, member.size == 0, member.link};
        if (member.type == TarMember::Type::file) {
            std::array<char, 256> buffer{};
            const std::string_view head(buffer.data(), fill(content, buffer));
            if (head.starts_with(elf_magic) && head.size() >= elf_head_size)
                entry.head = head.substr(0, elf_head_size);
            if (head.starts_with("#!")) entry.head = head.substr(0, head.find('\n'));
        }
        kept += member.name.size() + entry.link.size() + entry.head.size();
        if (kept > limits::archive_metadata)
            throw Error(Kind::input,
                        cat(what, " has names over the limit of ", human_size(limits::archive_metadata)),
                        "check where it came from");
        listing.entries.insert_or_assign(member.name, std::move(entry));
        return true;
    });
    return listing;
}

EntryPoint find_entry_point(const ImageConfig& config, const Layers& layers) {
    using State = EntryPoint::State;
    if (config.command.empty()) return {State::not_checked, "", "it names no entry point or command"};
    auto command = config.command.front();
    for (int depth = 0; depth <= most_interpreters; ++depth) {
        const Entry* file = nullptr;
        std::string path;
        for (const auto& candidate : candidates(config, command)) {
            if (file != nullptr) break;
            file = resolve(layers, candidate);
            path = candidate;
        }
        if (file == nullptr)
            return {State::not_checked, command,
                    cat(depth == 0 ? "the entry point " : "the script's interpreter ", command,
                        " is not in the image")};
        if (file->empty) return {State::empty, path, ""};
        if (file->head.starts_with(elf_magic)) return {State::elf, path, elf_architecture(file->head)};
        if (file->head.empty())
            return {State::not_checked, path, cat(path, " is neither an ELF program nor a script")};
        command = interpreter_of(file->head);
    }
    return {State::not_checked, command, "its #! lines lead on and on"};
}

}  // namespace bundle
