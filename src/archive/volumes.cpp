#include "archive/volumes.hpp"

#include <map>

#include "base/encoding.hpp"
#include "base/limits.hpp"
#include "base/pool.hpp"
#include "base/text.hpp"

namespace bundle {
namespace {

/// A hash of both ends, which tells volumes apart without reading them.
std::string fingerprint(const File& file) {
    const auto length = std::min(file.size(), 64 * kib);
    std::string ends(2 * length, '\0');
    file.read_at(0, std::span(ends).first(length));
    file.read_at(file.size() - length, std::span(ends).last(length));
    return Digest::of(ends).hex().substr(0, 32);
}

class SingleFile : public Storage {
public:
    explicit SingleFile(const Path& path) : file_(File::open(path)) {}

    void read(std::uint64_t offset, std::span<char> buffer) const override {
        if (file_.read_at(offset, buffer) < buffer.size())
            throw wrong_length(file_.path(), std::nullopt, file_.size());
    }
    std::string locate(ByteRange /*range*/) const override { return file_.path(); }
    std::vector<Error> faults(std::optional<std::uint64_t> expected_size) const override {
        if (!expected_size || file_.size() == expected_size) return {};
        return {wrong_length(file_.path(), expected_size, file_.size())};
    }

private:
    File file_;
};

class VolumeSet : public Storage {
public:
    VolumeSet(Path name, std::vector<Path> folders) : name_(std::move(name)) {
        folders.insert(folders.begin(), name_.parent_path());
        // A kill while a set was being replaced leaves some of the new volumes under their .partial names.
        const bool pending = is_file(pending_checksum_path(name_));
        const auto find = [&](const Path& path) -> std::optional<Path> {
            if (pending && is_file(with_suffix(path, ".partial"))) return with_suffix(path, ".partial");
            const auto home = std::ranges::find_if(
                folders, [&](const Path& folder) { return is_file(folder / path.filename()); });
            return home == folders.end() ? std::nullopt : std::optional(*home / path.filename());
        };
        if (const auto list = pending ? pending_checksum_path(name_) : find(checksum_path(name_))) read_list(*list);
        for (std::size_t number = 1; number <= (listed_.empty() ? limits::volumes : listed_.size()); ++number) {
            if (const auto path = find(volume_path(name_, number))) files_.emplace(number - 1, File::open(*path));
        }
        for (const auto& [index, file] : files_) split_.volume_size = std::max(split_.volume_size, file.size());
        if (!listed_.empty()) split_.volume_size = std::max<std::uint64_t>(1, listed_.front().size);
    }

    void read(std::uint64_t offset, std::span<char> buffer) const override {
        split_.each_piece({offset, buffer.size()}, [&](std::size_t index, ByteRange piece, std::uint64_t done) {
            const auto found = files_.find(index);
            if (found == files_.end()) throw missing(index);
            const auto& file = found->second;
            if (file.read_at(piece.offset, buffer.subspan(done, piece.length)) < piece.length)
                throw wrong_length(file.path(), std::nullopt, file.size());
        });
    }

    std::string locate(ByteRange range) const override {
        Strings names;
        split_.each_piece(
            {range.offset, std::clamp<std::uint64_t>(range.length, 1, split_.volume_size * limits::volumes)},
            [&](std::size_t index, ByteRange, std::uint64_t) { names.push_back(name_of(index)); });
        return join(names);
    }

    std::vector<Error> faults(std::optional<std::uint64_t> expected_size) const override {
        std::vector<Error> found;
        const auto count =
            std::min<std::size_t>(expected_size ? split_.count(*expected_size) : listed_.size(), limits::volumes);
        for (std::size_t index = 0; index < count; ++index) {
            const auto file = files_.find(index);
            const auto size = expected_size ? split_.size_of(index, *expected_size) : listed_[index].size;
            if (file == files_.end()) {
                found.push_back(missing(index));
            } else if (auto fault = fault_of(index, file->second, size)) {
                found.push_back(std::move(*fault));
            }
        }
        return found;
    }

private:
    struct Listed {
        std::uint64_t size;
        std::string fingerprint;
    };

    void read_list(const Path& path) {
        list_path_ = path;
        for (const auto& line : words(decode_text(read_file(path, mib)), "\n")) {
            const auto cells = words(line);
            if (cells.size() != 7 || cells[1] != "volume" || listed_.size() == limits::volumes) continue;
            listed_.push_back({std::min(parse_number(cells[4]).value_or(0), limits::blob), cells[6]});
        }
    }

    std::string name_of(std::size_t index) const {
        const auto found = files_.find(index);
        return found == files_.end() ? volume_path(name_, index + 1) : found->second.path();
    }

    Error missing(std::size_t index) const {
        return Error(Kind::integrity, cat("volume ", name_of(index), " is missing"),
                     "copy it beside the others, or name its folder with --volumes")
            .about(name_of(index));
    }

    std::optional<Error> fault_of(std::size_t index, const File& file, std::uint64_t size) const {
        const auto print = listed_.empty() ? "" : fingerprint(file);
        const bool known = index >= listed_.size() || listed_[index].fingerprint == print;
        if (const auto other = std::ranges::find(listed_, print, &Listed::fingerprint);
            !known && other != listed_.end()) {
            const auto real = volume_path(name_, static_cast<std::size_t>(other - listed_.begin()) + 1).filename();
            return Error(Kind::integrity, cat(file.path(), " is swapped: it holds volume ", real),
                         "give each volume its own name back")
                .about(file.path());
        }
        if (file.size() != size) return wrong_length(file.path(), size, file.size());
        if (known) return std::nullopt;
        return Error(Kind::integrity, cat(file.path(), " is damaged, or belongs to another set than ", list_path_),
                     "copy that volume again, from the same build as the others")
            .about(file.path());
    }

    Path name_, list_path_;
    std::vector<Listed> listed_;
    std::map<std::size_t, File> files_;
    Split split_{1};
};

}  // namespace

Path set_name(const Path& path) {
    const auto extension = path.extension().string();
    const bool numbered = extension.size() == 4 && parse_number(extension.substr(1));
    return numbered || extension == ".sha256" ? Path(path).replace_extension() : path;
}

Path volume_path(const Path& name, std::size_t number) {
    return with_suffix(name, cat('.', number < 100 ? "0" : "", number < 10 ? "0" : "", number));
}
Path checksum_path(const Path& name) {
    return with_suffix(name, ".sha256");
}
Path pending_checksum_path(const Path& name) {
    return with_suffix(name, ".sha256.new");
}

void Split::each_piece(ByteRange range,
                       const std::function<void(std::size_t, ByteRange, std::uint64_t)>& visit) const {
    for (std::uint64_t done = 0; done < range.length;) {
        const auto inside = (range.offset + done) % volume_size;
        const auto length = std::min(range.length - done, volume_size - inside);
        visit((range.offset + done) / volume_size, {inside, length}, done);
        done += length;
    }
}

std::string describe_volumes(const Path& name, const std::vector<File>& volumes) {
    Strings sums(volumes.size()), comments(volumes.size());
    parallel_for(volumes.size(), core_count, [&](std::size_t index) {
        Sha256 hash;
        drain(File::open(volumes[index].path()).reader(), [&](std::string_view bytes) { hash.update(bytes); });
        sums[index] = cat(Digest(hash.finish()).hex(), "  ", volume_path(name, index + 1).filename(), '\n');
        comments[index] = cat("# volume ", index + 1, " size ", volumes[index].size(), " ends ",
                              fingerprint(volumes[index]), '\n');
    });
    return join(comments, "") + join(sums, "");
}

std::unique_ptr<Storage> open_volumes(const Path& path, const std::vector<Path>& folders) {
    const auto name = set_name(path);
    const bool is_set = name != path
                            ? is_file(path) || is_file(checksum_path(name)) || is_file(volume_path(name, 1))
                            : !is_file(path) && (is_file(volume_path(name, 1)) || is_file(checksum_path(name)));
    if (is_set) return std::make_unique<VolumeSet>(name, folders);
    if (is_folder(path)) throw Error(Kind::input, cat(path, " is a folder"), "name the bundle file");
    return std::make_unique<SingleFile>(path);
}

}  // namespace bundle
