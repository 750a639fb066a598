#include "kubekey/import.hpp"

#include "base/log.hpp"
#include "catalog/additions.hpp"
#include "catalog/recipe.hpp"
#include "catalog/versions.hpp"
#include "kubekey/artifact_name.hpp"
#include "lock/chart_archive.hpp"
#include "lock/pin_image.hpp"

namespace bundle {
namespace {

class Importer {
public:
    Importer(const ArchiveScan& scan, std::string name, const Catalog& catalog, const Selection& selection)
        : scan_(scan),
          name_(std::move(name)),
          catalog_(catalog),
          selection_(selection),
          is_artifact_(!scan.members.contains("index.json")) {}

    Lock run() {
        if (const auto index = scan_.members.find(folder() + "index.json"); index != scan_.members.end())
            read_index(index->second.text);
        for (const auto& [source, entries] : images_)
            problems_.attempt(source.str(), [&] { add_image(source, entries); });
        if (is_artifact_) {
            for (const auto& [path, member] : scan_.members)
                problems_.attempt(path, [&] { add_file(path, member); });
        }
        problems_.raise();
        auto& plan = lock_.plan;
        if (plan.images.empty() && plan.summary.kubernetes.empty()) {
            throw Error(
                Kind::input,
                cat(name_, " is neither a KubeKey artifact nor an OCI archive with anything selected in it"),
                "for a chart use --chart; convert a `docker save` file with `skopeo copy docker-archive:FILE "
                "oci-archive:NEW:NAME`");
        }
        if (!selection_.arches.empty() || selection_.all_arches)
            plan.summary.arches = selection_.all_arches ? Strings{"all"} : words(join(selection_.arches), ",");
        std::ranges::sort(plan.summary.arches);
        if (is_artifact_) choose_release();
        lock_.prune();
        return std::move(lock_);
    }

private:
    std::string folder() const { return is_artifact_ ? "images/" : ""; }

    const ArchiveScan::Member& member_of(const Descriptor& blob) const {
        const auto found = scan_.members.find(cat(folder(), "blobs/sha256/", blob.digest.hex()));
        if (found == scan_.members.end() || found->second.blob.size != blob.size)
            throw Error(Kind::integrity, cat(name_, " lacks its blob ", blob.digest),
                        "get a whole copy of the archive");
        return found->second;
    }

    const Manifest& load(const Descriptor& wanted, int depth = 0) {
        const auto& text = member_of(wanted).text;
        if (const auto* known = lock_.manifests.find(wanted.digest)) return *known;
        if (depth > limits::index_depth)
            throw Error(Kind::integrity, "its indexes are nested over the limit", "check where it came from");
        auto manifest = Manifest::parse(text);
        for (const auto& entry : manifest.entries) load(entry.manifest, depth + 1);
        for (const auto& blob : manifest.blobs()) member_of(blob);
        return lock_.manifests.add(std::move(manifest));
    }

    void read_index(const std::string& text) {
        for (const auto& entry :
             JsonView::parse(text, "index.json of " + name_, Kind::integrity)["manifests"].items()) {
            auto name = entry["annotations"][containerd_name_annotation].text();
            if (name.empty()) name = entry["annotations"][ref_name_annotation].text();
            problems_.attempt(name.empty() ? name_ : name, [&] {
                const auto labelled = is_artifact_ ? ArtifactName::parse(name) : std::nullopt;
                if (is_artifact_ && !labelled)
                    throw Error(Kind::input, "it is not a name of KubeKey's: it has no architecture at its end",
                                "check where the artifact came from");
                if (!contains(name, ":") && !contains(name, "/"))
                    throw Error(Kind::input, "the archive gives this image no full name",
                                "write the archive again as oci-archive:FILE:HOST/NAME:TAG");
                if (labelled) form_ = labelled->colon_form ? "colon" : "slash";
                images_[labelled ? labelled->image : Reference::parse(name)].push_back(
                    {read_descriptor(entry), labelled ? std::optional(labelled->platform) : std::nullopt});
            });
        }
    }

    bool is_wanted(const Reference& source, const Platform& platform) {
        for (const auto& pattern : selection_.exclude) {
            if (!excludes(pattern, source, platform)) continue;
            add_once(lock_.plan.summary.left_out, cat(source, " for ", platform, " (--exclude ", pattern, ')'));
            return false;
        }
        return selection_.arches.empty() || any_accepts(selection_.arches, platform);
    }

    /// Adds the wanted images below an entry, each checked against its label. Returns whether that is all of them.
    bool gather(const Reference& source, IndexEntry entry, std::vector<IndexEntry>& leaves) {
        if (entry.platform && !is_wanted(source, *entry.platform)) return false;
        const auto& manifest = load(entry.manifest);
        if (++visited_ > limits::archive_members)
            throw Error(Kind::integrity, "its indexes are over the limit of size", "check where it came from");
        bool whole = true;
        for (const auto& child : manifest.entries)
            whole = (child.attestation || gather(source, child, leaves)) && whole;
        if (!manifest.is_image()) return whole;
        const auto actual = ImageConfig::parse(member_of(manifest.blobs().front()).text).platform;
        if (entry.platform && entry.platform->arch != actual.arch)
            throw mislabelled(*entry.platform, actual, source);
        if (!entry.platform && !is_wanted(source, actual)) return false;
        entry = {manifest.self, entry.platform.value_or(actual)};
        const auto same = std::ranges::find(leaves, entry.platform, &IndexEntry::platform);
        if (same == leaves.end() || (!is_artifact_ && same->manifest != entry.manifest)) {
            leaves.push_back(entry);
        } else if (same->manifest != entry.manifest) {
            throw Error(Kind::integrity, "the archive has two different images under this name and architecture",
                        "check where it came from");
        }
        return true;
    }

    void add_image(const Reference& source, const std::vector<IndexEntry>& entries) {
        std::vector<IndexEntry> leaves;
        bool whole = !is_artifact_ && entries.size() == 1;
        for (const auto& entry : entries) whole = gather(source, entry, leaves) && whole;
        std::ranges::stable_sort(leaves, {}, &IndexEntry::platform);
        Platforms platforms, needed;
        for (const auto& leaf : leaves) add_once(platforms, leaf.platform.value_or(Platform{}));
        std::ranges::copy_if(selection_.arches, std::back_inserter(needed),
                             [&](const Platform& arch) { return is_wanted(source, arch); });
        if (const auto missing = lacking(needed, platforms); !missing.empty()) {
            throw Error(Kind::not_found, cat("wanted ", join(missing), ", but ", name_, " does not have it"),
                        cat("exempt it with --exclude '", source.repository, '@', missing.front(), '\''));
        }
        if (leaves.empty() && !whole) return;
        const auto root =
            whole ? load(entries.front().manifest).self : lock_.manifests.add(index_of(leaves, std::nullopt)).self;
        if (source.digest && source.digest != root.digest)
            throw Error(Kind::integrity, "the archive does not hold the digest in this name whole",
                        "drop --arch, or save the image under a tag");
        auto image = image_of({source, "in " + name_}, {});
        for (const auto& platform : platforms) {
            if (!Platform::try_parse(platform.str())) continue;
            image.arches.push_back(platform);
            add_once(lock_.plan.summary.arches, platform.str());
        }
        image.pin = Image::Pin{root, root.digest, platforms};
        lock_.plan.images.push_back(std::move(image));
    }

    void add_chart(const ArchiveScan::Member& member) {
        const auto content = ChartArchive::read(member.text, "the chart");
        const Descriptor archive{media::helm_chart, member.blob.digest, member.blob.size};
        const auto config = content.config();
        lock_.plan.add(Chart{
            .request = ChartRequest{.name = content.name(), .version = content.version(), .reason = "in " + name_},
            .find_images = false,
            .pin = Chart::Pin{content.name(), content.version(), "", archive,
                              lock_.manifests.add(chart_manifest(config, archive)).self, config}});
    }

    void add_file(const std::string& path, const ArchiveScan::Member& member) {
        if (path.starts_with("images/") && path.ends_with(".tar"))
            throw Error(Kind::input, "this is an artifact of KubeKey v2.0, with one tar for each image",
                        "export it again with KubeKey v2.1 or later");
        if (path.starts_with("images/") || path == "artifact.md5") return;
        if (path.starts_with("charts/") && path.ends_with(".tgz")) {
            add_chart(member);
            return;
        }
        const auto parts = split(path, '/');
        FileItem file{.id = parts.back(),
                      .path = path,
                      .executable = !contains(parts.back(), ".") || parts.front() == "runc",
                      .reason = "in " + name_,
                      .sha256 = member.blob.digest,
                      .checksum_from = "archive",
                      .size = member.blob.size};
        if (parts.size() == 5 && parts.front() == "repository") {
            file.id = "iso";
            file.version = cat(parts[2], '-', parts[3]);
            file.arch = parts[1];
        } else if (parts.size() >= 4) {
            file.version = parts[parts.size() - 3];
            file.arch = parts[parts.size() - 2];
            identify(file, parts[parts.size() - 4]);
        }
        if (!selection_.arches.empty() && !file.arch.empty() &&
            !any_accepts(selection_.arches, {.arch = file.arch}))
            return;
        if (file.id == "kubeadm") add_once(lock_.plan.summary.kubernetes, file.version);
        if (Platform::try_parse(file.arch)) add_once(lock_.plan.summary.arches, file.arch);
        lock_.plan.add(std::move(file));
    }

    /// Gives a binary KubeKey's id, and holds it against the catalog's checksum.
    void identify(FileItem& file, const std::string& folder) const {
        for (const auto& id : {file.id, folder, "kube" + folder}) {
            const auto* checksum = catalog_.checksum(id, file.version, file.arch);
            if (checksum == nullptr) continue;
            file.id = id;
            if (checksum->sha256 == file.sha256) {
                file.checksum_from = "catalog";
            } else if (checksum->sha256) {
                warn(cat(name_, ": ", file.path, " does not have the checksum that KubeKey expects"));
            }
            return;
        }
    }

    /// The newest release that reads this form of names and wants the most of these files.
    void choose_release() {
        auto& summary = lock_.plan.summary;
        std::ptrdiff_t best = -1;
        for (const auto& release : selection_.kubekey.empty()
                                       ? catalog_.release_names()
                                       : Strings{kubekey_release(catalog_, selection_.kubekey)}) {
            const Recipe recipe(catalog_, {.kubekey = release});
            const auto form = recipe.facts().get("artifact_names");
            const bool supports = std::ranges::all_of(summary.kubernetes, [&](const std::string& version) {
                return has(releases_for(catalog_, version), release);
            });
            if (selection_.kubekey.empty() && (form == "none" || !supports || (!form_.empty() && form != form_)))
                continue;
            const auto fitting = std::ranges::count_if(lock_.plan.files, [&](const FileItem& file) {
                return !file.version.empty() && recipe.default_version(file.id) == file.version;
            });
            if (fitting < best) continue;
            best = fitting;
            summary.kubekey = release;
            summary.artifact_names = form;
        }
        if (selection_.kubekey.empty() && !summary.kubekey.empty())
            note(cat(name_, " is taken to be for KubeKey ", summary.kubekey, "; --kubekey changes that"));
    }

    const ArchiveScan& scan_;
    const std::string name_;
    const Catalog& catalog_;
    const Selection& selection_;
    const bool is_artifact_;
    std::string form_;
    std::map<Reference, std::vector<IndexEntry>> images_;
    std::uint64_t visited_ = 0;
    Lock lock_;
    Problems problems_;
};

}  // namespace

Lock import_archive(const ArchiveScan& scan, const std::string& name, const Catalog& catalog,
                    const Selection& selection) {
    return Importer(scan, name, catalog, selection).run();
}

}  // namespace bundle
