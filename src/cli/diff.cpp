#include "cli/opened.hpp"
#include "cli/options.hpp"

namespace bundle {
namespace {

using Items = std::map<std::pair<std::string, std::string>, Digest>;  // by kind and name

Items items_of(const Lock& lock) {
    Items items;
    for (const auto& image : lock.plan.images) items[{"image", image.source.str()}] = image.pinned().root.digest;
    for (const auto& file : lock.plan.files) items[{"file", file.path}] = file.blob().digest;
    for (const auto& chart : lock.plan.charts) items[{"chart", chart.label()}] = chart.pinned().archive.digest;
    return items;
}

void run_diff(const Args& args, Console& console) {
    const auto old_lock = lock_in(args.operands[0], args), new_lock = lock_in(args.operands[1], args);
    const auto before = items_of(old_lock), after = items_of(new_lock);
    auto all = after;
    all.insert(before.begin(), before.end());
    std::map<std::string, Json> changes = {
        {"added", Json::array()}, {"changed", Json::array()}, {"removed", Json::array()}};
    std::vector<Strings> rows;
    for (const auto& [key, digest] : all) {
        const bool was = before.contains(key), is = after.contains(key);
        if (was && is && before.at(key) == digest) continue;
        const auto* one_sided = is ? "added" : "removed";
        const auto* change = was && is ? "changed" : one_sided;
        changes[change].push(Json::object({{"kind", key.first}, {"name", key.second}})
                                 .set_if_any("old", was ? before.at(key).str() : "")
                                 .set_if_any("new", is ? digest.str() : ""));
        rows.push_back(
            {change, key.first, key.second, was && is ? cat(before.at(key).brief(), " -> ", digest.brief()) : ""});
    }
    std::uint64_t new_bytes = 0;
    const auto held = old_lock.holdings();
    for (const auto& blob : new_lock.blobs()) new_bytes += held.contains(blob.digest) ? 0 : blob.size;
    for (auto& [change, list] : changes) console.set(change, std::move(list));
    console.set("newBytes", new_bytes);
    console.table(rows);
    console.summary(cat(count_of(rows.size(), "change"), "; ", human_size(new_bytes), " of new content"));
}

}  // namespace

Command diff_command() {
    return {"diff",
            "OLD NEW",
            "List what changed between two bundles or locks",
            {"bundle diff march.tar april.lock"},
            {{"Options", {volumes_option()}}},
            run_diff};
}

}  // namespace bundle
