#include "base/file.hpp"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <utility>

#include "base/interrupt.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"

namespace bundle {
namespace {

/// Repeats a system call that a signal cut short.
template <class Call>
auto checked(std::string_view doing, const Path& path, const Call& call) {
    for (;;) {
        const auto result = call();
        if (result >= 0) return result;
        if (errno != EINTR) throw file_error(doing, path);
        check_interrupt();
    }
}

struct stat status_of(int descriptor, const Path& path) {
    struct stat status{};
    checked("read", path, [&] { return fstat(descriptor, &status); });
    return status;
}

off_t as_offset(std::uint64_t value) {
    return static_cast<off_t>(value);
}

File claim(const Path& path) {
    std::error_code ignored;
    if (const auto status = std::filesystem::status(path, ignored); exists(status) && !is_regular_file(status)) {
        throw Error(Kind::input, cat(path, " exists and is not a regular file"),
                    "give the name of a file to write");
    }
    auto file = File::open_or_create(with_suffix(path, ".partial"));
    if (!file.try_lock()) throw busy_error(path);
    file.resize(0);
    return file;
}

}  // namespace

Error file_error(std::string_view doing, const Path& path) {
    const int cause = errno;
    std::string hint = "check the disk or medium, then run the same command again";
    if (cause == ENOSPC || cause == EDQUOT) hint = "free some space, then run the same command again";
    if (cause == EFBIG) hint = "this file system limits a file's size: use --split, or another disk";
    if (cause == EACCES || cause == EPERM || cause == EROFS)
        hint = "check the permissions, or choose another folder";
    if (cause == ENOENT || cause == ENOTDIR || cause == EISDIR || cause == ELOOP) hint = "check the path";
    return {Kind::io, cat("cannot ", doing, ' ', path, ": ", std::generic_category().message(cause)), hint};
}

Error busy_error(const std::string& output) {
    return {Kind::refused, cat("another run is already writing ", output),
            "wait for it to end; this run changed nothing"};
}

File File::open(const Path& path) {
    const int descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) {
        const bool mistyped = errno == ENOENT || errno == ENOTDIR;
        auto error = file_error("open", path);
        if (mistyped) error.kind = Kind::input;
        throw Error(error);
    }
    return {descriptor, path};
}

File File::open_or_create(const Path& path) {
    return {checked("create", path,
                    [&] { return ::open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666); }),
            path};
}

File::File(File&& other) noexcept
    : descriptor_(std::exchange(other.descriptor_, -1)), path_(std::move(other.path_)) {}

File& File::operator=(File&& other) noexcept {
    std::swap(descriptor_, other.descriptor_);
    path_.swap(other.path_);
    return *this;
}

// Whoever wrote the file has called sync(), which reports what close() could.
File::~File() {
    if (descriptor_ >= 0) close(descriptor_);
}

std::uint64_t File::size() const {
    return static_cast<std::uint64_t>(status_of(descriptor_, path_).st_size);
}

std::uint64_t File::allocated() const {
    return static_cast<std::uint64_t>(status_of(descriptor_, path_).st_blocks) * 512;
}

std::size_t File::read_at(std::uint64_t offset, std::span<char> buffer) const {
    return fill(
        [&](std::span<char> rest) {
            const auto count = static_cast<std::size_t>(checked(
                "read", path_, [&] { return pread(descriptor_, rest.data(), rest.size(), as_offset(offset)); }));
            offset += count;
            return count;
        },
        buffer);
}

ByteReader File::reader() const {
    return [this](std::span<char> buffer) {
        return static_cast<std::size_t>(
            checked("read", path_, [&] { return read(descriptor_, buffer.data(), buffer.size()); }));
    };
}

void File::write_at(std::uint64_t offset, std::string_view bytes) const {
    while (!bytes.empty()) {
        const auto count = static_cast<std::size_t>(checked(
            "write", path_, [&] { return pwrite(descriptor_, bytes.data(), bytes.size(), as_offset(offset)); }));
        bytes.remove_prefix(count);
        offset += count;
    }
}

void File::resize(std::uint64_t size) const {
    checked("resize", path_, [&] { return ftruncate(descriptor_, as_offset(size)); });
}

void File::set_mode(unsigned mode) const {
    // FAT has no modes to set.
    if (fchmod(descriptor_, mode) != 0 && errno != EPERM && errno != ENOTSUP)
        throw file_error("set the mode of", path_);
}

void File::start_writeback(ByteRange range) const {
    sync_file_range(descriptor_, as_offset(range.offset), as_offset(range.length), SYNC_FILE_RANGE_WRITE);
}

void File::evict(ByteRange range) const {
    // Waiting takes a write error off the file, so `sync` would no longer report it.
    if (sync_file_range(descriptor_, as_offset(range.offset), as_offset(range.length),
                        SYNC_FILE_RANGE_WAIT_BEFORE) != 0 &&
        (errno == EIO || errno == ENOSPC))
        throw file_error("write", path_);
    posix_fadvise(descriptor_, as_offset(range.offset), as_offset(range.length), POSIX_FADV_DONTNEED);
}

void File::discard(ByteRange range) const {
    fallocate(descriptor_, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, as_offset(range.offset),
              as_offset(range.length));
}

void File::sync() const {
    checked("write", path_, [&] { return fsync(descriptor_); });
}

bool File::try_lock() const {
    if (flock(descriptor_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) return false;
    struct stat named{};
    return stat(path_.c_str(), &named) == 0 && named.st_ino == status_of(descriptor_, path_).st_ino;
}

AtomicFile::AtomicFile(Path path) : path_(std::move(path)), file_(claim(path_)) {}

AtomicFile::~AtomicFile() {
    if (!committed_) unlink(file_.path().c_str());
}

void AtomicFile::write(std::string_view bytes) {
    file_.write_at(size_, bytes);
    size_ += bytes.size();
    if (size_ - flushed_ >= 8 * mib) {
        file_.start_writeback({flushed_, size_ - flushed_});
        flushed_ = size_;
    }
}

void AtomicFile::commit(std::optional<unsigned> mode) {
    if (mode) file_.set_mode(*mode);
    file_.sync();
    rename_file(file_.path(), path_);
    committed_ = true;
    sync_folder(folder_of(path_));
}

std::string read_file(const Path& path, std::uint64_t limit) {
    if (is_folder(path)) throw Error(Kind::input, cat(path, " is a folder"), "name a file");
    return read_all(File::open(path).reader(), limit, path.native());
}

std::string read_start(const Path& path, std::size_t size) {
    std::string start(size, '\0');
    start.resize(File::open(path).read_at(0, start));
    return start;
}

void write_file(const Path& path, std::string_view bytes) {
    AtomicFile file(path);
    file.write(bytes);
    file.commit();
}

void rename_file(const Path& from, const Path& to) {
    checked("replace", to, [&] { return ::rename(from.c_str(), to.c_str()); });
}

void remove_file(const Path& path) {
    if (unlink(path.c_str()) != 0 && errno != ENOENT) throw file_error("remove", path);
}

void make_folders(const Path& folder) {
    std::error_code failure;
    std::filesystem::create_directories(folder, failure);
    errno = failure.value();
    if (failure) throw file_error("create", folder);
}

void sync_folder(const Path& folder) {
    // Not every file system can sync a folder; the files themselves are synced already.
    if (const int descriptor = ::open(folder.c_str(), O_RDONLY | O_CLOEXEC); descriptor >= 0) {
        fsync(descriptor);
        close(descriptor);
    }
}

bool is_file(const Path& path) {
    std::error_code ignored;
    return std::filesystem::is_regular_file(path, ignored);
}

bool is_folder(const Path& path) {
    std::error_code ignored;
    return std::filesystem::is_directory(path, ignored);
}

Path folder_of(const Path& path) {
    return path.has_parent_path() ? path.parent_path() : ".";
}

Path with_suffix(const Path& path, std::string_view suffix) {
    return cat(path, suffix);
}

std::vector<Path> files_in(const Path& folder) {
    std::vector<Path> files;
    std::error_code ignored;
    for (const auto& entry : std::filesystem::directory_iterator(folder, ignored)) {
        if (is_file(entry.path())) files.push_back(folder == "." ? entry.path().filename() : entry.path());
    }
    std::ranges::sort(files);
    return files;
}

bool is_safe_relative(std::string_view path) {
    const auto odd = [](char c) { return static_cast<unsigned char>(c) < 0x20 || c == 0x7F || c == '\\'; };
    return std::ranges::none_of(split(path, '/'), [&](const std::string& part) {
        return part.empty() || part == "." || part == ".." || std::ranges::any_of(part, odd);
    });
}

void require_room(const Path& folder, std::uint64_t needed, std::uint64_t largest) {
    struct statfs disk{};
    checked("use the folder", folder, [&] { return statfs(folder.c_str(), &disk); });
    if (disk.f_type == MSDOS_SUPER_MAGIC && largest >= 4 * gib) {
        throw Error(
            Kind::io,
            cat(folder, " is on FAT32, which holds no file of 4 GiB, and the output is ", human_size(largest)),
            "build with --split fat32, or format the medium as exFAT");
    }
    const std::uint64_t available = disk.f_bavail * static_cast<std::uint64_t>(disk.f_bsize);
    if (disk.f_blocks != 0 && needed > available) {
        throw Error(Kind::io,
                    cat("not enough disk space in ", folder, ": ", human_size(needed), " needed, ",
                        human_size(available), " free"),
                    "free some space, or write to another disk with -o");
    }
}

}  // namespace bundle
