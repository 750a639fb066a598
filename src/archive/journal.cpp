#include "archive/journal.hpp"

#include <unistd.h>

#include "base/limits.hpp"

namespace bundle {

// Each record is a line of words, the last of which is the length of the body that follows it:
//   manifest DIGEST N | lock DIGEST REQUEST VOLUME_SIZE N | stale 0 | written OFFSET LENGTH 0

Path journal_path(const Path& output) {
    return with_suffix(output, ".partial.journal");
}

Journal::Journal(const Path& output, const Digest& request)
    : file_(File::open_or_create(journal_path(output))), request_(request.str()) {
    if (!file_.try_lock()) throw busy_error(output);
    replay();
}

Journal::~Journal() {
    if (end_ == 0 && !removed_) unlink(file_.path().c_str());
}

void Journal::replay() {
    const auto size = file_.size();
    for (std::string line(256, '\0'); end_ < size;) {
        const auto newline = std::string_view(line.data(), file_.read_at(end_, line)).find('\n');
        if (newline == std::string_view::npos) break;
        const auto head = words(line.substr(0, newline));
        const auto length = head.size() < 2 ? std::nullopt : parse_number(head.back());
        const auto start = end_ + newline + 1;
        if (!length || *length > std::min(size - start, limits::lock_file)) break;
        apply(head, {start, *length});
        end_ = start + *length;
    }
    file_.resize(end_);  // drops a record that a kill cut off
}

void Journal::apply(const Strings& head, ByteRange body) {
    if (const auto digest = Digest::try_parse(head[1]); digest && head[0] == "manifest") {
        manifests_[*digest] = body;
    } else if (head[0] == "lock" && head.size() == 5) {
        if (head[1] != lock_digest_ || head[3] != volume_size_) written_.clear();
        lock_digest_ = head[1];
        lock_request_ = head[2];
        volume_size_ = head[3];
        lock_ = body;
    } else if (head[0] == "stale") {
        lock_request_.clear();
    } else if (head[0] == "written" && head.size() == 4) {
        auto start = parse_number(head[1]).value_or(0);
        auto end = start + std::min(parse_number(head[2]).value_or(0), limits::blob);
        for (auto next = written_.upper_bound(end); next != written_.begin() && std::prev(next)->second >= start;) {
            start = std::min(start, std::prev(next)->first);
            end = std::max(end, std::prev(next)->second);
            written_.erase(std::prev(next));
        }
        if (start < end) written_[start] = end;
    }
}

void Journal::append(const std::string& head, std::string_view body) {
    const auto line = cat(head, ' ', body.size(), '\n');
    const std::lock_guard guard(mutex_);
    file_.write_at(end_, line);
    file_.write_at(end_ + line.size(), body);
    end_ += line.size() + body.size();
}

std::optional<std::string> Journal::body(ByteRange range, const std::string& digest) const {
    std::string bytes(range.length, '\0');
    file_.read_at(range.offset, bytes);
    return Digest::of(bytes).str() == digest ? std::optional(bytes) : std::nullopt;
}

std::optional<std::string> Journal::manifest(const Digest& digest) const {
    const auto found = manifests_.find(digest);
    return found == manifests_.end() ? std::nullopt : body(found->second, digest.str());
}

void Journal::add_manifest(const Manifest& manifest) {
    append(cat("manifest ", manifest.self.digest), manifest.raw);
}

std::optional<std::string> Journal::lock_text() const {
    return lock_request_ == request_ ? body(lock_, lock_digest_) : std::nullopt;
}

std::optional<std::pair<std::string, std::uint64_t>> Journal::last_begun() const {
    auto text = body(lock_, lock_digest_);
    if (!text || written_.empty()) return std::nullopt;
    return std::pair(std::move(*text), parse_number(volume_size_).value_or(0));
}

bool Journal::start(const std::string& lock_text, std::uint64_t volume_size) {
    const auto digest = Digest::of(lock_text).str();
    const bool same = digest == lock_digest_ && cat(volume_size) == volume_size_;
    if (!same) written_.clear();
    if (!same || lock_request_ != request_)
        append(cat("lock ", digest, ' ', request_, ' ', volume_size), lock_text);
    return !written_.empty();
}

void Journal::distrust_lock() {
    append("stale");
}

std::vector<ByteRange> Journal::gaps(ByteRange range) const {
    std::vector<ByteRange> found;
    auto at = range.offset;
    auto next = written_.upper_bound(at);
    if (next != written_.begin()) --next;
    for (; next != written_.end() && next->first < range.end(); ++next) {
        if (next->first > at) found.push_back({at, next->first - at});
        at = std::max(at, next->second);
    }
    if (at < range.end()) found.push_back({at, range.end() - at});
    return found;
}

void Journal::add_written(ByteRange range) {
    append(cat("written ", range.offset, ' ', range.length));
}

void Journal::remove() {
    remove_file(file_.path());
    removed_ = true;
}

}  // namespace bundle
