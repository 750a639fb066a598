#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "base/error.hpp"
#include "base/stream.hpp"

namespace bundle {

using Path = std::filesystem::path;

/// An open file. Reads and writes by offset may come from any thread.
class File {
public:
    static File open(const Path& path);
    /// Opens for reading and writing, creating it if need be and keeping what it holds. Never follows a link.
    static File open_or_create(const Path& path);

    File(File&& other) noexcept;
    File& operator=(File&& other) noexcept;
    ~File();

    const Path& path() const { return path_; }
    std::uint64_t size() const;
    /// Bytes that it takes up on disk.
    std::uint64_t allocated() const;
    /// Less than the buffer only at the end of the file.
    std::size_t read_at(std::uint64_t offset, std::span<char> buffer) const;
    /// Reads on from the current position, so it also works on a pipe. The file must outlive the reader.
    ByteReader reader() const;
    void write_at(std::uint64_t offset, std::string_view bytes) const;
    void resize(std::uint64_t size) const;
    void set_mode(unsigned mode) const;
    /// Asks the kernel to start writing a range to disk, so that `sync` has little left to wait for.
    void start_writeback(ByteRange range) const;
    /// Waits until a range is on its way to disk, and drops it from the page cache.
    void evict(ByteRange range) const;
    /// Gives a range's disk space back, where the file system can.
    void discard(ByteRange range) const;
    void sync() const;
    /// False if another process holds the lock, or has removed the file from its path.
    bool try_lock() const;

private:
    File(int descriptor, Path path) : descriptor_(descriptor), path_(std::move(path)) {}
    int descriptor_;
    Path path_;
};

/// Writes NAME.partial from start to end; `commit` gives it its name. Without a commit it is removed.
class AtomicFile {
public:
    explicit AtomicFile(Path path);
    AtomicFile(const AtomicFile&) = delete;
    AtomicFile& operator=(const AtomicFile&) = delete;
    ~AtomicFile();

    void write(std::string_view bytes);
    void commit(std::optional<unsigned> mode = std::nullopt);
    std::uint64_t size() const { return size_; }

private:
    Path path_;
    File file_;
    std::uint64_t size_ = 0, flushed_ = 0;
    bool committed_ = false;
};

/// An `io` Error from errno, with the next step for that cause.
Error file_error(std::string_view doing, const Path& path);
/// The Error for an output that another process is writing.
Error busy_error(const std::string& output);

std::string read_file(const Path& path, std::uint64_t limit);
/// The first `size` bytes, or all of a shorter file.
std::string read_start(const Path& path, std::size_t size);
void write_file(const Path& path, std::string_view bytes);
void rename_file(const Path& from, const Path& to);
void remove_file(const Path& path);
void make_folders(const Path& folder);
void sync_folder(const Path& folder);
bool is_file(const Path& path);
bool is_folder(const Path& path);
Path folder_of(const Path& path);
Path with_suffix(const Path& path, std::string_view suffix);
/// The files in a folder, sorted; none if it cannot be read.
std::vector<Path> files_in(const Path& folder);
/// Relative, and with no part that could lead out of the folder that it is joined to.
bool is_safe_relative(std::string_view path);

/// Refuses an output that does not fit: `needed` more bytes in all, `largest` in one file.
void require_room(const Path& folder, std::uint64_t needed, std::uint64_t largest);

}  // namespace bundle
