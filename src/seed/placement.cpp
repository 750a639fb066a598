#include "seed/placement.hpp"

#include "base/log.hpp"
#include "registry/refusal.hpp"
#include "transfer/engine.hpp"

namespace bundle {
namespace {

/// Blobs go up largest first, so an interrupted push has left some of the largest. If none of these is there,
/// asking about the rest costs more than sending the few small ones that might be.
constexpr std::size_t sample_size = 64;
constexpr std::uint64_t always_asked_size = 4 * mib;

}  // namespace

Placement::Placement(const Lock& lock, const std::vector<Destination>& destinations, Registry& registry,
                     BlobStore& source)
    : lock_(lock), registry_(registry), source_(source) {
    std::set<std::pair<Digest, std::string_view>> seen;
    for (const auto& destination : destinations) {
        any_tag_exists_ = any_tag_exists_ || destination.state != Destination::State::fresh;
        if (!destination.pending()) continue;
        for (const auto& blob : lock.manifests.blobs(destination.root)) {
            auto& need =
                needs_.try_emplace(blob.digest, Need{Descriptor{{}, blob.digest, blob.size}}).first->second;
            if (seen.emplace(blob.digest, destination.repository).second)
                need.repositories.push_back(destination.repository);
        }
    }
    for (const auto& destination : destinations) {
        if (destination.state != Destination::State::unchanged || needs_.empty()) continue;
        for (const auto& blob : lock.manifests.blobs(destination.root)) {
            const auto need = needs_.find(blob.digest);
            if (need == needs_.end()) continue;
            std::erase(need->second.repositories, destination.repository);
            need->second.holders.push_back(destination.repository);
        }
    }
}

void Placement::fail(const Digest& digest, const Error& error) {
    const std::lock_guard guard(mutex_);
    failures_.emplace(digest, error);
}

void Placement::refuse(const Digest& digest, const std::string& repository, const Error& error) {
    if (error.kind == Kind::interrupted) throw Error(error);
    const std::lock_guard guard(mutex_);
    refusals_.emplace(std::pair(digest, repository), error);
}

const Error* Placement::failure_of(const Digest& digest, const std::string& repository) const {
    if (const auto found = refusals_.find({digest, repository}); found != refusals_.end()) return &found->second;
    const auto found = failures_.find(digest);
    return found == failures_.end() ? nullptr : &found->second;
}

/// Asks the first `most` of the repositories that may lack the blob.
void Placement::ask(Need& need, const std::function<bool(const std::string&)>& is_empty, std::size_t most) {
    std::size_t asked = 0;
    std::erase_if(need.repositories, [&](const std::string& repository) {
        const bool there =
            asked++ < most && !is_empty(repository) && registry_.has_blob(repository, need.blob.digest);
        if (there) need.holders.push_back(repository);
        return there;
    });
}

void Placement::find_base(Need& need, const Target& target) {
    const auto& base = lock_.omitted.at(need.blob.digest);
    const auto repository = base.pulled_as.empty() ? "" : target.repository_of(base);
    try {
        if (!repository.empty() && registry_.has_blob(repository, need.blob.digest))
            need.holders.push_back(repository);
    } catch (const Error& error) {
        // Harbor answers for a project that does not exist as for one that may not be read.
        if (error.kind != Kind::not_found && error.kind != Kind::auth) throw;
    }
    if (!need.holders.empty() || source_.holds(need.blob.digest)) return;
    fail(need.blob.digest,
         Error(Kind::refused,
               cat("this delta relies on its base bundle, whose ", base.label, " is not in ", registry_.host(), '/',
                   repository),
               "push the earlier bundle first, with the same --registry and --namespace, or give it with --reuse"));
}

void Placement::probe(const Target& target, const std::function<bool(const std::string&)>& is_empty, bool exact) {
    std::vector<Need*> order;
    order.reserve(needs_.size());
    for (auto& [digest, need] : needs_) order.push_back(&need);
    std::ranges::stable_sort(order, std::greater{}, [](const Need* need) { return need->blob.size; });
    const auto width = registry_.session().http().width();
    bool thorough = exact || any_tag_exists_ || !lock_.omitted.empty();
    if (!thorough) {
        const auto large = static_cast<std::size_t>(
            std::ranges::count_if(order, [](const Need* need) { return need->blob.size >= always_asked_size; }));
        parallel_for(std::min(order.size(), std::max(sample_size, large)), width,
                     [&](std::size_t index) { ask(*order[index], is_empty, 1); });
        thorough = std::ranges::any_of(order, [](const Need* need) { return !need->holders.empty(); });
    }
    if (!thorough) return;
    parallel_for(order.size(), width, [&](std::size_t index) {
        auto& need = *order[index];
        // Once a holder is known, a mount is no dearer than a question.
        if (exact || need.holders.empty()) ask(need, is_empty, need.repositories.size());
        if (need.holders.empty() && lock_.omitted.contains(need.blob.digest)) find_base(need, target);
    });
}

std::uint64_t Placement::bytes_to_send() const {
    std::uint64_t total = 0;
    for (const auto& [digest, need] : needs_) total += need.holders.empty() ? need.blob.size : 0;
    return total;
}

std::map<std::string, std::uint64_t> Placement::bytes_by_project() const {
    std::map<std::string, std::uint64_t> bytes;
    for (const auto& [digest, need] : needs_) {
        std::set<std::string> projects;
        for (const auto& repository : need.repositories) projects.insert(project_of(repository));
        for (const auto& repository : need.holders) projects.erase(project_of(repository));
        for (const auto& project : projects) bytes[project] += need.blob.size;
    }
    return bytes;
}

void Placement::place(const Need& need, const std::string& repository, BlobSource& from) {
    const bool sent = with_context("pushing to " + repository, [&] {
        return registry_.put_blob(repository, need.blob, need.holders.empty() ? "" : need.holders.front(), from);
    });
    ++(sent ? uploaded : mounted);
    if (sent) bytes_sent += need.blob.size;
}

void Placement::put(const Descriptor& blob, ByteRange /*part*/, BlobSource& from) {
    auto& need = needs_.at(blob.digest);
    while (need.holders.empty() && !need.repositories.empty()) {
        const auto repository = need.repositories.front();
        try {
            place(need, repository, from);
            need.holders.push_back(repository);
        } catch (const Error& error) {
            // A repository that refuses a shared layer must not keep it from the others.
            if (!keep_going_ || (error.kind != Kind::refused && error.kind != Kind::auth)) throw;
            refuse(blob.digest, repository, error);
        }
        need.repositories.erase(need.repositories.begin());
    }
}

void Placement::run(bool keep_going) {
    keep_going_ = keep_going;
    const auto width = registry_.session().http().width();
    std::vector<Descriptor> blobs;
    for (const auto& [digest, need] : needs_) {
        if (need.holders.empty() && !failures_.contains(digest)) blobs.push_back(need.blob);
    }
    failures_.merge(copy_blobs(blobs, source_, *this, {"pushing", width, keep_going}));
    if (!failures_.empty() && !keep_going) return;

    std::vector<std::pair<const Need*, const std::string*>> mounts;
    for (const auto& [digest, need] : needs_) {
        if (failures_.contains(digest)) continue;
        for (const auto& repository : need.repositories) mounts.emplace_back(&need, &repository);
    }
    Progress progress("mounting", mounts.size(), Progress::Unit::items);
    std::atomic<bool> stop = false;
    parallel_for(mounts.size(), width, [&](std::size_t index) {
        const auto [need, repository] = mounts[index];
        try {
            if (!stop) place(*need, *repository, source_);
        } catch (const Error& error) {
            stop = !keep_going;
            refuse(need->blob.digest, *repository, error);
        }
        ++progress.done;
    });
}

}  // namespace bundle
