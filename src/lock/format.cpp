#include "lock/format.hpp"

#include "base/file.hpp"
#include "base/limits.hpp"
#include "lock/chart_archive.hpp"

namespace bundle {
namespace {

Json names_of(const Platforms& platforms) {
    return Json::array(platforms, &Platform::str);
}

Json platforms_json(const Platforms& platforms) {
    return Json::array(platforms, [](const Platform& platform) { return to_json(platform); });
}

Json image_json(const Image& image) {
    const auto& pin = image.pinned();
    return Json::object({{"source", image.source.str()},
                         {"pulledAs", image.pulled_as},
                         {"consumer", image.consumer},
                         {"naming", name_of(image.naming)},
                         {"reasons", Json::array(image.reasons)},
                         {"arches", names_of(image.arches)},
                         {"digest", pin.root.digest.str()},
                         {"sourceDigest", pin.source_digest.str()},
                         {"platforms", platforms_json(pin.platforms)}})
        .set_if_any("sourceIndex", pin.source_index)
        .set_if_any("takenFrom", pin.from_fallback ? image.origin().str() : "")
        .set_if_any("attachments", Json::array(pin.attachments, [](const Attachment& attachment) {
                        return Json::object({{"digest", attachment.manifest.digest.str()}})
                            .set_if_any("tag", attachment.tag);
                    }));
}

Json file_json(const FileItem& file) {
    return Json::object({{"id", file.id},
                         {"version", file.version},
                         {"arch", file.arch},
                         {"url", file.url},
                         {"path", file.path},
                         {"executable", file.executable},
                         {"reason", file.reason},
                         {"sha256", file.blob().digest.hex()},
                         {"size", file.blob().size},
                         {"checksumFrom", file.checksum_from}})
        .set_if_any("member", file.member);
}

Json chart_json(const Chart& chart) {
    const auto& pin = chart.pinned();
    return Json::object({{"name", pin.name},
                         {"version", pin.version},
                         {"url", pin.url},
                         {"reason", chart.request.reason},
                         {"sha256", pin.archive.digest.hex()},
                         {"size", pin.archive.size},
                         {"manifest", pin.manifest.digest.str()}})
        .set_if_any("config", pin.config);
}

Json holdings_json(const Holdings& holdings) {
    std::map<Holder, std::vector<Digest>> grouped;
    for (const auto& [digest, holder] : holdings) grouped[holder].push_back(digest);
    return Json::array(grouped, [](const auto& group) {
        const Holder& holder = group.first;
        return Json::object({{"holder", holder.label},
                             {"pulledAs", holder.pulled_as},
                             {"consumer", holder.consumer},
                             {"naming", name_of(holder.naming)},
                             {"blobs", Json::array(group.second, &Digest::str)}});
    });
}

void require(bool holds, const std::string& problem) {
    if (!holds) throw Error(Kind::input, problem);
}

/// Runs `read` on a document of this kind and a known format, and reports any failure as one of that document.
template <class Read>
auto read_document(std::string_view text, const std::string& what, Kind kind, const char* document_kind,
                   const Read& read) {
    const auto json = JsonView::parse(text, what, kind);
    if (json["kind"].text() != document_kind) json.fail(cat("it is not a ", document_kind));
    if (const auto format = json["format"].number(); format != format_version) {
        throw Error(Kind::input, cat(what, " has format ", format, "; this program reads format ", format_version),
                    "use a newer release of bundle, such as the one that wrote it");
    }
    try {
        return read(json);
    } catch (const Error& error) {
        if (std::string_view(error.what()).starts_with(what)) throw;
        json.fail(error.what());
    }
}

Holdings read_holdings(const JsonView& json) {
    Holdings holdings;
    for (const auto& group : json.items()) {
        const Holder holder{group["holder"].text(), group["pulledAs"].text(), group["consumer"].text(),
                            parse_naming(group["naming"].text())};
        require(holder.pulled_as.empty() || is_repository(holder.pulled_as), "a holder's name is not a repository");
        require(holder.label.size() + holder.consumer.size() <= kib, "a holder's name is too long");
        for (const auto& digest : group["blobs"].texts()) holdings.emplace(Digest::parse(digest), holder);
    }
    return holdings;
}

Summary read_summary(const JsonView& json) {
    return {json["kubernetes"].texts(),   json["kubesphere"].text(), json["kubekey"].text(),
            json["artifactNames"].text(), json["arches"].texts(),    json["features"].texts(),
            json["only"].texts(),         json["exclude"].texts(),   json["leftOut"].texts(),
            json["signatures"].is_true()};
}

Image read_image(const JsonView& json, const ManifestStore& manifests) {
    const auto descriptor = [&](const JsonView& digest) { return manifests.at(Digest::parse(digest.text())).self; };
    Image image{.source = Reference::parse(json["source"].text()),
                .pulled_as = json["pulledAs"].text(),
                .consumer = json["consumer"].text(),
                .naming = parse_naming(json["naming"].text()),
                .reasons = json["reasons"].texts()};
    require(is_repository(image.pulled_as), "an image's pulledAs is not a repository");
    std::ranges::transform(json["arches"].texts(), std::back_inserter(image.arches), Platform::parse);
    Image::Pin pin{.root = descriptor(json["digest"]),
                   .source_digest = Digest::parse(json["sourceDigest"].text()),
                   .from_fallback = json["takenFrom"].present(),
                   .source_index = json["sourceIndex"].text()};
    require(pin.source_index.empty() || Digest::of(pin.source_index) == pin.source_digest,
            "a source index does not match its digest");
    require(!image.source.digest || image.source.digest == pin.root.digest,
            "an image is not locked at the digest in its name");
    if (pin.from_fallback) image.fallback = Reference::parse(json["takenFrom"].text());
    std::ranges::transform(json["platforms"].items(), std::back_inserter(pin.platforms), read_platform);
    for (const auto& entry : json["attachments"].items()) {
        const auto tag = entry["tag"].text();
        require(tag.empty() || (is_tag(tag) && tag.starts_with("sha256-")),
                "an attachment's tag is not a signature's");
        pin.attachments.push_back({tag, descriptor(entry["digest"])});
    }
    image.pin = std::move(pin);
    return image;
}

FileItem read_file_item(const JsonView& json) {
    FileItem file{.id = json["id"].text(),
                  .version = json["version"].text(),
                  .arch = json["arch"].text(),
                  .url = json["url"].text(),
                  .member = json["member"].text(),
                  .path = json["path"].text(),
                  .executable = json["executable"].is_true(),
                  .reason = json["reason"].text(),
                  .sha256 = Digest::from_hex(json["sha256"].text()),
                  .checksum_from = json["checksumFrom"].text(),
                  .size = json["size"].number()};
    require(is_safe_relative(file.path), "a file's path leads out of its folder");
    require(file.size <= limits::blob, "a file's size is over the limit");
    return file;
}

Chart read_chart(const JsonView& json, const ManifestStore& manifests) {
    const auto& manifest = manifests.at(Digest::parse(json["manifest"].text()));
    const Chart::Pin pin{json["name"].text(),   json["version"].text(), json["url"].text(),
                         chart_layer(manifest), manifest.self,          json["config"].text()};
    check_chart_identity(pin.name, pin.version);
    require(pin.archive.digest.hex() == json["sha256"].text(), "a chart's manifest names another archive");
    return {.request =
                ChartRequest{
                    .location = pin.url, .name = pin.name, .version = pin.version, .reason = json["reason"].text()},
            .find_images = false,
            .pin = pin};
}

ManifestStore read_manifests(const JsonView& json) {
    ManifestStore manifests;
    for (const auto& digest : json.keys())
        require(manifests.add(Manifest::parse(json[digest].text())).self.digest.str() == digest,
                "a manifest does not match its digest");
    for (const auto& [digest, manifest] : manifests.all()) {
        for (const auto& entry : manifest.entries)
            require(manifests.at(entry.manifest.digest).self.size == entry.manifest.size,
                    "an index gives a wrong size");
    }
    return manifests;
}

bool names_kind(std::string_view text, const char* kind) {
    return trim(text.substr(0, 64)).starts_with('{') && contains(text, cat('"', kind, '"'));
}

}  // namespace

Json to_json(const Summary& summary) {
    return Json::object({{"kubernetes", Json::array(summary.kubernetes)},
                         {"kubesphere", summary.kubesphere},
                         {"kubekey", summary.kubekey},
                         {"artifactNames", summary.artifact_names},
                         {"arches", Json::array(summary.arches)},
                         {"features", Json::array(summary.features)},
                         {"only", Json::array(summary.only)},
                         {"exclude", Json::array(summary.exclude)},
                         {"leftOut", Json::array(summary.left_out)},
                         {"signatures", summary.signatures}});
}

std::string write_lock(const Lock& lock) {
    auto manifests = Json::object({});
    for (const auto& [digest, manifest] : lock.manifests.all()) manifests.set(digest.str(), manifest.raw);
    // One line an item: a diff of two locks reads well, and a large lock stays small in memory.
    const auto lines = [](const auto& items, auto convert) {
        return Json::array(items, [&](const auto& item) { return Json::verbatim(convert(item).compact()); });
    };
    auto text =
        Json::object({{"kind", lock_kind}, {"format", format_version}, {"selection", to_json(lock.plan.summary)}})
            .set("images", lines(lock.plan.images, image_json))
            .set("files", lines(lock.plan.files, file_json))
            .set("charts", lines(lock.plan.charts, chart_json))
            .set_if_any("base", holdings_json(lock.omitted))
            .set("manifests", std::move(manifests))
            .pretty();
    if (text.size() > limits::lock_file)
        throw Error(Kind::input, cat("the lock would be over the limit of ", human_size(limits::lock_file)),
                    "divide the images among several bundles");
    return text;
}

Lock read_lock(std::string_view text, const std::string& what, Kind kind) {
    return read_document(text, what, kind, lock_kind, [](const JsonView& json) {
        Lock lock{.plan = Plan{.summary = read_summary(json["selection"])},
                  .manifests = read_manifests(json["manifests"]),
                  .omitted = read_holdings(json["base"])};
        for (const auto& image : json["images"].items())
            lock.plan.images.push_back(read_image(image, lock.manifests));
        for (const auto& chart : json["charts"].items())
            lock.plan.charts.push_back(read_chart(chart, lock.manifests));
        std::set<std::string> paths;
        for (const auto& file : json["files"].items()) {
            lock.plan.files.push_back(read_file_item(file));
            require(paths.insert(lock.plan.files.back().path).second, "two files have one path");
        }
        // Shared manifests let a small lock stand for an enormous walk.
        std::uint64_t visits = 0;
        lock.each_blob([&](const Descriptor&, const Holder&) {
            require(++visits <= limits::json_values, "it refers to blobs more often than the limit allows");
        });
        lock.blobs();
        return lock;
    });
}

std::string write_receipt(const Holdings& holdings, const std::string& place) {
    return Json::object({{"kind", receipt_kind}, {"format", format_version}, {"place", place}})
        .set("holds", holdings_json(holdings))
        .pretty();
}

Holdings read_receipt(std::string_view text, const std::string& what) {
    return read_document(text, what, Kind::input, receipt_kind,
                         [](const JsonView& json) { return read_holdings(json["holds"]); });
}

bool is_lock(std::string_view text) {
    return names_kind(text, lock_kind);
}
bool is_receipt(std::string_view text) {
    return names_kind(text, receipt_kind);
}

}  // namespace bundle
