#include "archive/build.hpp"

#include "archive/salvage.hpp"
#include "archive/writer.hpp"
#include "base/log.hpp"
#include "lock/format.hpp"

#include "lock/origins.hpp"
#include "transfer/engine.hpp"

namespace bundle {
namespace {

/// Identifies what was asked for. Mirrors and --jobs are no part of it, so changing them still resumes.
Digest request_digest(const Plan& plan, const Mirrors& mirrors, const BuildOptions& options) {
    Sha256 hash;
    const auto add = [&](const auto&... parts) { (hash.update(cat(parts, '\n')), ...); };
    const auto add_local = [&](const std::string& path) {
        std::error_code ignored;
        if (is_file(path)) add(std::filesystem::last_write_time(path, ignored).time_since_epoch().count());
    };
    add(to_json(plan.summary).compact(), options.signatures ? "signatures" : "", join(mirrors.private_urls()));
    for (const auto& image : plan.images)
        add(image.source, image.pulled_as, name_of(image.naming), join(image.arches), join(image.reasons),
            image.pin ? image.pin->root.digest : Digest());
    for (const auto& file : plan.files) {
        add(file.path, file.url, file.sha256.value_or(Digest()));
        add_local(file.url);
    }
    for (const auto& chart : plan.charts) {
        const auto& request = chart.request;
        add(request.location, request.name, request.version, request.sha256.value_or(Digest()),
            join(request.values_files), join(request.settings));
        add_local(request.location);
        std::ranges::for_each(request.values_files, add_local);
    }
    for (const auto& [digest, holder] : options.since) add(digest);
    return Digest(hash.finish());
}

class ReaderSource : public BlobSource {
public:
    explicit ReaderSource(const ByteReader& in) : in_(in) {}
    void read(const Descriptor& /*blob*/, ByteRange /*part*/, const ByteSink& out) override { drain(in_, out); }

private:
    const ByteReader& in_;
};

void sweep_into(BundleWriter& writer, const Layout& layout, const Sweep& sweep) {
    sweep([&](const Digest& digest, const ByteReader& content) {
        const auto* blob = layout.find(digest);
        if (blob == nullptr || writer.has_committed(digest)) return;
        ReaderSource source(content);
        writer.put(blob->descriptor, {0, blob->descriptor.size}, source);
        writer.commit(blob->descriptor);
    });
}

/// One Error for each failed blob, naming the items that need it.
std::vector<Error> blame(const Lock& lock, const std::map<Digest, Error>& failures) {
    std::set<Digest> digests;
    for (const auto& [digest, error] : failures) digests.insert(digest);
    auto users = lock.users_of(digests);
    std::vector<Error> errors;
    for (const auto& [digest, error] : failures) {
        errors.push_back(error.about(join(users[digest])));
        errors.back().context.push_back(cat("copying blob ", digest));
    }
    return errors;
}

}  // namespace

Known known_from(const Reuse& reuse, Journal& journal) {
    Known known{.on_fetched = [&](const Manifest& manifest) { journal.add_manifest(manifest); },
                .size = [&](const Digest& digest) { return reuse.size_of(digest); },
                .stores = reuse.stores()};
    if (!reuse.empty() || journal.has_manifests()) {
        known.manifest = [&](const Image&, const Digest& digest) {
            auto raw = reuse.manifest(digest);
            return raw ? raw : journal.manifest(digest);
        };
    }
    return known;
}

BuildReport build_bundle(Lock lock, Sources& sources, const Reuse& reuse, const BuildOptions& options) {
    if (is_folder(options.output))
        throw Error(Kind::input, cat(options.output, " is a folder"),
                    "give a file name, or end the folder's name with /");
    Journal journal(options.output, request_digest(lock.plan, sources.mirrors(), options));
    finish_pending_set(options.output);
    Stash stash(options.output);
    BuildReport report;
    if (auto resumed = journal.lock_text()) {
        note(cat("going on with the unfinished ", options.output, ", from the lock that it was begun with"));
        report.lock_text = std::move(*resumed);
        report.lock = read_lock(report.lock_text, "the journal's lock", Kind::integrity);
    } else {
        LockContext context{sources, stash, known_from(reuse, journal), options.signatures};
        Problems problems;
        pin_all(lock, context, problems);
        problems.raise();
        lock.leave_out(options.since);
        report.lock_text = write_lock(lock);
        report.lock = std::move(lock);
    }

    const Layout layout(report.lock, report.lock_text);
    report.size = layout.size();
    Salvage salvage(options.output, journal, report.lock_text, options.volume_size);
    Output output(options.output, layout.size(), options.volume_size,
                  journal.start(report.lock_text, options.volume_size), stash.on_disk() + salvage.on_disk());
    stash.settle();
    BundleWriter writer(layout, output, journal);
    salvage.move_into(writer, layout);
    for (const auto& sweep : options.sweeps) sweep_into(writer, layout, sweep);

    Origins origins(report.lock, sources);
    auto stores = reuse.stores();
    stores.insert(stores.begin(), &stash);
    stores.insert(stores.end(), {&origins, &origins});
    SourceChain chain(stores);
    std::vector<Descriptor> blobs;
    for (const auto& blob : layout.blobs()) {
        if (!writer.has_committed(blob.descriptor.digest)) blobs.push_back(blob.descriptor);
    }
    const auto failures = copy_blobs(blobs, chain, writer, {"downloading", sources.http().width()});
    if (!failures.empty()) {
        // The source may have moved on since the lock was made.
        const auto outdated = [](const auto& failure) {
            return has(std::array{Kind::not_found, Kind::integrity, Kind::auth}, failure.second.kind);
        };
        if (std::ranges::any_of(failures, outdated)) journal.distrust_lock();
        throw ErrorList(blame(report.lock, failures));
    }
    for (const auto& blob : blobs) {
        if (const auto* store = chain.current(blob.digest); store != &origins && store != &stash)
            report.reused += blob.size;
    }
    stash.remove_files();
    report.files = writer.finish();
    return report;
}

}  // namespace bundle
