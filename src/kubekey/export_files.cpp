#include "base/log.hpp"
#include "kubekey/export.hpp"

namespace bundle {
namespace {

/// Creates the folders on the way to a file. A link among them could lead out of `root`, so it is refused.
void prepare(const Path& root, const Path& relative) {
    auto path = root;
    for (const auto& part : relative) {
        make_folders(path);
        path /= part;
        std::error_code ignored;
        if (std::filesystem::is_symlink(path, ignored))
            throw Error(Kind::io, cat(path, " is a link, which could lead out of ", root),
                        "remove it, or export to an empty folder");
    }
}

}  // namespace

std::vector<WorkFile> work_files(const Plan& plan) {
    std::map<std::string, WorkFile> by_path;
    const auto add = [&](const WorkFile& file) {
        const bool reserved = file.path == "SHA256SUMS" || file.path.starts_with("images/");
        if (reserved || by_path.try_emplace(file.path, file).first->second.blob != file.blob) {
            throw Error(Kind::refused, cat("two different things would be written to ", file.path),
                        "leave one out with --exclude when building");
        }
    };
    for (const auto& file : plan.files) add({file.path, file.blob(), file.executable ? 0755U : 0644U});
    for (const auto& chart : plan.charts) add({"charts/" + chart.file_name(), chart.pinned().archive});
    std::vector<WorkFile> files;
    files.reserve(by_path.size());
    for (auto& [path, file] : by_path) files.push_back(std::move(file));
    return files;
}

void require_blobs(const Lock& lock, const BlobStore& blobs, const std::vector<Descriptor>& wanted) {
    std::set<std::string> bases;
    for (const auto& blob : wanted) {
        if (const auto base = lock.omitted.find(blob.digest);
            base != lock.omitted.end() && !blobs.holds(blob.digest))
            bases.insert(base->second.label);
    }
    Problems problems;
    for (const auto& base : bases)
        problems.add(Error(Kind::refused, "this delta relies on a base that was not given",
                           "name the earlier bundle with --reuse")
                         .about(base));
    problems.raise();
}

ExportReport export_files(const Lock& lock, BlobStore& blobs, const Path& folder) {
    const auto files = work_files(lock.plan);
    if (files.empty())
        throw Error(Kind::input, "there is no binary or chart to export",
                    "`bundle inspect` shows what the bundle holds; images go up with `bundle push`");
    ExportReport report{.files = lock.plan.files.size(), .charts = lock.plan.charts.size()};
    std::vector<Descriptor> wanted;
    std::uint64_t largest = 0;
    for (const auto& file : files) {
        wanted.push_back(file.blob);
        report.size += file.blob.size;
        largest = std::max(largest, file.blob.size);
    }
    require_blobs(lock, blobs, wanted);
    make_folders(folder);
    require_room(folder, report.size, largest);
    // It vouches for a whole export, so an old one goes first and the new one comes last.
    remove_file(folder / "SHA256SUMS");
    Progress progress("exporting", report.size);
    std::string sums;
    for (const auto& file : files) {
        prepare(folder, file.path);
        AtomicFile out(folder / file.path);
        with_context("exporting " + file.path, [&] {
            drain(verified(file.blob, blobs.open(file.blob)), [&](std::string_view bytes) {
                out.write(bytes);
                progress.done += bytes.size();
            });
        });
        out.commit(file.mode);
        sums += cat(file.blob.digest.hex(), "  ", file.path, '\n');
    }
    write_file(folder / "SHA256SUMS", sums);
    return report;
}

}  // namespace bundle
