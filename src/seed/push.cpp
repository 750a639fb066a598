#include "seed/push.hpp"

#include "base/log.hpp"
#include "seed/placement.hpp"
#include "seed/projects.hpp"

namespace bundle {
namespace {

using State = Destination::State;

class Push {
public:
    Push(const Lock& lock, Registry& registry, const PushOptions& options, Problems& problems, PushReport& report)
        : lock_(lock),
          registry_(registry),
          options_(options),
          problems_(problems),
          report_(report),
          destinations_(report.destinations) {}

    void run(BlobStore& source, const Target& target) {
        destinations_ = destinations_of(lock_, target, problems_);
        if (must_stop() || destinations_.empty()) return;
        auto& session = registry_.session();
        session.check_login();
        std::set<std::string> repositories;
        for (const auto& destination : destinations_) repositories.insert(destination.repository);
        session.expect(repositories, true);

        Projects projects(session, destinations_, problems_);
        if (must_stop()) return;
        const auto is_empty = [&](const std::string& repository) { return projects.is_missing(repository); };
        each_pending("comparing", [&](Destination& destination) {
            if (!is_empty(destination.repository)) survey(destination);
        });
        projects.check_writable(destinations_, lock_.plan.summary.signatures);
        if (must_stop()) return;

        std::optional<Placement> placement(std::in_place, lock_, destinations_, registry_, source);
        placement->probe(target, is_empty, options_.dry_run || projects.has_quota());
        fail_dependants(*placement);
        const auto pending = std::ranges::count_if(destinations_, &Destination::pending);
        if (!options_.tags.force) projects.check_quota(destinations_, placement->bytes_by_project());
        if (must_stop()) return;
        report_.projects_created = projects.create(destinations_, options_.make_public, options_.dry_run);
        if (must_stop()) return;
        if (pending != std::ranges::count_if(destinations_, &Destination::pending)) {
            // No blob is sent for, or by way of, a project that has just been ruled out.
            placement.emplace(lock_, destinations_, registry_, source);
            placement->probe(target, is_empty, false);
        }
        if (options_.dry_run) {
            report_.bytes_sent = placement->bytes_to_send();
        } else {
            write(*placement);
        }
    }

private:
    /// A push that must stop leaves every tag as it was.
    bool must_stop() {
        if (options_.keep_going || problems_.empty()) return false;
        for (auto& destination : destinations_) {
            if (destination.pending()) destination.state = State::failed;
        }
        return true;
    }

    void each_pending(const char* label, const std::function<void(Destination&)>& work) {
        Progress progress(label, destinations_.size(), Progress::Unit::items);
        parallel_for(destinations_.size(), registry_.session().http().width(), [&](std::size_t index) {
            auto& destination = destinations_[index];
            if (destination.pending() &&
                !problems_.attempt(cat(registry_.host(), '/', destination.name()), [&] { work(destination); }))
                destination.state = State::failed;
            ++progress.done;
        });
    }

    void survey(Destination& destination) {
        survey_tag(registry_, destination, lock_.manifests.at(destination.root), options_.tags);
    }

    void fail_dependants(const Placement& placement) {
        if (!placement.has_failures()) return;
        for (auto& destination : destinations_) {
            if (!destination.pending()) continue;
            for (const auto& blob : lock_.manifests.blobs(destination.root)) {
                const auto* failure = placement.failure_of(blob.digest, destination.repository);
                if (failure == nullptr) continue;
                problems_.add(failure->about(destination.label));
                destination.state = State::failed;
                break;
            }
        }
    }

    void write(Placement& placement) {
        placement.run(options_.keep_going);
        report_.bytes_sent = placement.bytes_sent;
        report_.blobs_uploaded = placement.uploaded;
        report_.blobs_mounted = placement.mounted;
        fail_dependants(placement);
        if (must_stop()) return;
        // Signatures follow their subjects: Harbor 2.9 links only those whose subject it has.
        for (const bool attachments : {false, true}) {
            each_pending(attachments ? "signing" : "tagging", [&](Destination& destination) {
                if ((destination.role == Destination::Role::attachment) != attachments) return;
                survey(destination);  // again: another writer may have come while the blobs went up
                if (destination.pending()) put_manifests(destination);
            });
        }
        list_referrers();
    }

    /// One manifest in one repository. While docker-registry stores it again, it is missing for every other
    /// request.
    struct Slot {
        std::mutex mutex;
        bool stored = false;
    };

    Slot& slot_of(const std::string& repository, const Digest& digest) {
        const std::lock_guard guard(mutex_);
        return slots_[{repository, digest}];
    }

    void put_manifests(const Destination& destination) {
        try {
            for (const auto* manifest : lock_.manifests.tree(destination.root)) {
                const auto& digest = manifest->self.digest;
                auto& slot = slot_of(destination.repository, digest);
                const std::lock_guard guard(slot.mutex);
                if (digest == destination.root) {
                    registry_.put_manifest(destination.repository, destination.version(), *manifest);
                    read_back(registry_, destination);
                } else if (!slot.stored) {
                    registry_.put_manifest(destination.repository, digest.str(), *manifest);
                }
                slot.stored = true;
            }
        } catch (Error& error) {
            if (destination.previous)
                error.context.push_back(
                    cat("moving the tag from ", *destination.previous, " to ", destination.root));
            throw;
        }
    }

    /// A registry without the referrers API keeps them in an index under a tag, which the client maintains.
    void list_referrers() {
        std::map<std::pair<std::string, Digest>, std::vector<const Manifest*>> groups;
        for (const auto& destination : destinations_) {
            const auto& manifest = lock_.manifests.at(destination.root);
            if (destination.tag.empty() && manifest.subject && destination.state != State::failed)
                groups[{destination.repository, *manifest.subject}].push_back(&manifest);
        }
        for (const auto& [key, referrers] : groups) {
            problems_.attempt(cat("the referrers of ", key.first, '@', key.second),
                              [&] { list_under_tag(key.first, key.second, referrers); });
        }
    }

    void list_under_tag(const std::string& repository, const Digest& subject,
                        std::vector<const Manifest*> referrers) {
        if (registry_.referrers(repository, subject)) return;
        auto entries = Json::array();
        if (const auto index = registry_.get_manifest(repository, companion_tag(subject))) {
            for (const auto& entry :
                 JsonView::parse(index->raw, "the index of referrers", Kind::refused)["manifests"].items()) {
                entries.push(Json::verbatim(entry.dump()));
                std::erase_if(referrers, [&](const Manifest* referrer) {
                    return referrer->self.digest == read_descriptor(entry).digest;
                });
            }
        }
        for (const auto* referrer : referrers) entries.push(referrer_entry(*referrer));
        if (!referrers.empty())
            registry_.put_manifest(repository, companion_tag(subject), Manifest::parse(make_index(entries)));
    }

    const Lock& lock_;
    Registry& registry_;
    const PushOptions& options_;
    Problems& problems_;
    PushReport& report_;
    std::vector<Destination>& destinations_;
    std::mutex mutex_;
    std::map<std::pair<std::string, Digest>, Slot> slots_;
};

}  // namespace

PushReport push(const Lock& lock, BlobStore& source, Registry& registry, const Target& target,
                const PushOptions& options, Problems& problems) {
    PushReport report;
    Push(lock, registry, options, problems, report).run(source, target);
    return report;
}

}  // namespace bundle
