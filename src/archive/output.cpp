#include "archive/output.hpp"

#include "base/limits.hpp"
#include "base/text.hpp"

namespace bundle {
namespace {

Path partial(const Path& path) {
    return with_suffix(path, ".partial");
}

}  // namespace

void finish_pending_set(const Path& name) {
    const auto pending = pending_checksum_path(name);
    if (!is_file(pending)) return;
    const auto lines = split(read_file(pending, mib), '\n');
    const auto count = static_cast<std::size_t>(
        std::ranges::count_if(lines, [](const std::string& line) { return line.starts_with("# volume"); }));
    for (std::size_t number = 1; number <= limits::volumes; ++number) {
        const auto volume = volume_path(name, number);
        if (number > count) {
            remove_file(volume);
        } else if (is_file(partial(volume))) {
            rename_file(partial(volume), volume);
        }
    }
    rename_file(pending, checksum_path(name));
    sync_folder(folder_of(name));
}

Output::Output(Path name, std::uint64_t size, std::uint64_t volume_size, bool keep_content, std::uint64_t freed)
    : name_(std::move(name)), is_set_(volume_size != 0), split_{is_set_ ? volume_size : size} {
    const auto count = split_.count(size);
    if (count > limits::volumes) {
        throw Error(Kind::input,
                    cat(human_size(size), " would take ", count, " volumes; the limit is ", limits::volumes),
                    "give a larger --split");
    }
    std::vector<Path> paths;
    for (std::size_t number = 1; number <= count; ++number)
        paths.push_back(partial(is_set_ ? volume_path(name_, number) : name_));
    // What an abandoned build of this name left, in either form.
    for (const auto& path : files_in(folder_of(name_))) {
        const bool ours = path.extension() == ".partial" && set_name(path.stem()) == name_.filename();
        if (ours && !(keep_content && has(paths, name_.parent_path() / path.filename()))) remove_file(path);
    }
    for (const auto& path : paths) freed += is_file(path) ? File::open(path).allocated() : 0;
    require_room(folder_of(name_), size - std::min(size, freed), split_.size_of(0, size));
    for (std::size_t index = 0; index < count; ++index) {
        files_.push_back(File::open_or_create(paths[index]));
        files_.back().resize(split_.size_of(index, size));
    }
}

void Output::write(std::uint64_t offset, std::string_view bytes) const {
    split_.each_piece({offset, bytes.size()}, [&](std::size_t index, ByteRange piece, std::uint64_t done) {
        files_.at(index).write_at(piece.offset, bytes.substr(done, piece.length));
    });
}

void Output::read(std::uint64_t offset, std::span<char> buffer) const {
    split_.each_piece({offset, buffer.size()}, [&](std::size_t index, ByteRange piece, std::uint64_t done) {
        files_.at(index).read_at(piece.offset, buffer.subspan(done, piece.length));
    });
}

void Output::start_writeback(ByteRange range) const {
    split_.each_piece(
        range, [&](std::size_t index, ByteRange piece, std::uint64_t) { files_.at(index).start_writeback(piece); });
}

void Output::evict(ByteRange range) const {
    split_.each_piece(range,
                      [&](std::size_t index, ByteRange piece, std::uint64_t) { files_.at(index).evict(piece); });
}

std::vector<Path> Output::commit() {
    for (const auto& file : files_) file.sync();
    if (!is_set_) {
        rename_file(files_.front().path(), name_);
        sync_folder(folder_of(name_));
        return {name_};
    }
    // This one rename commits the set: from here on, readers and the next build take the new volumes.
    write_file(pending_checksum_path(name_), describe_volumes(name_, files_));
    finish_pending_set(name_);
    std::vector<Path> paths;
    for (std::size_t number = 1; number <= files_.size(); ++number) paths.push_back(volume_path(name_, number));
    return paths;
}

}  // namespace bundle
