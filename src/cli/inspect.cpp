#include "archive/signature.hpp"
#include "cli/cyclonedx.hpp"
#include "cli/opened.hpp"
#include "cli/options.hpp"
#include "lock/format.hpp"

namespace bundle {
namespace {

std::uint64_t size_of(const Lock& lock, const Image& image) {
    std::map<Digest, std::uint64_t> sizes;
    for (const auto& blob : lock.manifests.blobs(image.pinned().root.digest)) sizes[blob.digest] = blob.size;
    std::uint64_t total = 0;
    for (const auto& [digest, size] : sizes) total += size;
    return total;
}

template <class Item, class Describe>
void list(Console& console, const char* key, const char* title, const std::vector<Item>& items,
          const Describe& describe) {
    auto json = Json::array();
    std::vector<Strings> rows;
    for (const auto& item : items) {
        auto [row, object] = describe(item);
        rows.push_back(std::move(row));
        json.push(std::move(object));
    }
    console.set(key, std::move(json));
    if (!rows.empty()) console.line(title);
    console.table(rows);
}

void list_contents(const Lock& lock, Console& console) {
    list(console, "images", "Images", lock.plan.images, [&](const Image& image) {
        const auto& pin = image.pinned();
        const auto size = size_of(lock, image);
        return std::pair(Strings{image.source.str(), join(pin.platforms, ","), human_size(size),
                                 pin.attachments.empty() ? "" : cat('+', pin.attachments.size(), " attached"),
                                 pin.from_fallback ? cat("from ", image.origin()) : ""},
                         Json::object({{"source", image.source.str()},
                                       {"digest", pin.root.digest.str()},
                                       {"sourceDigest", pin.source_digest.str()},
                                       {"platforms", Json::array(pin.platforms, &Platform::str)},
                                       {"size", size},
                                       {"reason", join(image.reasons, "; ")},
                                       {"consumer", image.consumer},
                                       {"attachments", pin.attachments.size()}}));
    });
    list(console, "files", "Files", lock.plan.files, [](const FileItem& file) {
        const auto blob = file.blob();
        return std::pair(Strings{file.path, human_size(blob.size),
                                 file.checksum_from == "catalog" ? "" : "checksum: " + file.checksum_from},
                         Json::object({{"id", file.id},
                                       {"version", file.version},
                                       {"arch", file.arch},
                                       {"url", file.url},
                                       {"sha256", blob.digest.hex()},
                                       {"size", blob.size},
                                       {"path", file.path},
                                       {"checksumFrom", file.checksum_from}}));
    });
    list(console, "charts", "Charts", lock.plan.charts, [](const Chart& chart) {
        const auto& pin = chart.pinned();
        return std::pair(Strings{chart.label(), human_size(pin.archive.size), pin.url},
                         Json::object({{"name", pin.name},
                                       {"version", pin.version},
                                       {"url", pin.url},
                                       {"sha256", pin.archive.digest.hex()},
                                       {"size", pin.archive.size}}));
    });
}

void describe(const Path& path, const Lock& lock, const std::string& lock_text, Console& console) {
    const auto& summary = lock.plan.summary;
    const auto size = Layout(lock, lock_text).size();
    std::set<std::string> bases;
    for (const auto& [digest, holder] : lock.omitted) bases.insert(holder.label);
    console.set("file", path.string());
    console.set("format", format_version);
    console.set("size", size);
    console.set("lockDigest", Digest::of(lock_text).str());
    console.set("selection", to_json(summary));
    console.set("base", Json::array(bases));
    console.line(cat(path, ": ", human_size(size), "; ", contents_of(lock.plan)));
    std::vector<Strings> rows = {
        {"Kubernetes", join(summary.kubernetes)},
        {"KubeSphere", summary.kubesphere},
        {"KubeKey", summary.kubekey},
        {"Architectures", join(summary.arches)},
        {"With", join(summary.features)},
        {"Only", join(summary.only)},
        {"Lock", Digest::of(lock_text).brief()},
        {"Signature", is_file(signature_path(path)) ? "present; `bundle verify --key` checks it" : ""},
        {"Delta", bases.empty()
                      ? ""
                      : cat(count_of(lock.omitted.size(), "blob"), " are in its base; --json names the holders")}};
    for (const auto& entry : summary.left_out) rows.push_back({"Left out", entry});
    std::erase_if(rows, [](const Strings& row) { return row[1].empty(); });
    console.table(rows);
    list_contents(lock, console);
}

void run_inspect(const Args& args, Console& console) {
    if (!has(Strings{"", "text", "cyclonedx"}, args.format))
        throw Error(Kind::input, cat("unknown format ", quote(args.format)), "use text or cyclonedx");
    const auto show = [&](const Path& path, const Lock& lock, const std::string& lock_text) {
        if (args.format != "cyclonedx") {
            describe(path, lock, lock_text, console);
            return;
        }
        auto inventory = cyclonedx_of(lock, path.filename(), Digest::of(lock_text));
        console.text(inventory.pretty());
        console.set("cyclonedx", std::move(inventory));
    };
    const Path named = args.operands.empty() ? "" : args.operands.front();
    if (is_file(named) && !is_bundle(named) && File::open(named).size() <= limits::lock_file &&
        is_lock(read_file(named, limits::lock_file))) {
        const auto lock = lock_in(named, args);
        show(named, lock, write_lock(lock));
    } else {
        const Opened opened(args);
        show(opened.bundle.path(), opened.lock(), opened.bundle.lock_text());
    }
}

}  // namespace

Command inspect_command() {
    return {"inspect",
            "[FILE]",
            "Show the contents, sizes and origin of a bundle or lock",
            {"bundle inspect site.tar", "bundle inspect --format cyclonedx > inventory.json"},
            {{"Options",
              {option("--format", "FORMAT", "text (default), or cyclonedx for an inventory", &Args::format),
               volumes_option()}}},
            run_inspect};
}

}  // namespace bundle
