#include "catalog/plan.hpp"

#include <tuple>

#include "base/error.hpp"
#include "base/log.hpp"
#include "base/version.hpp"
#include "net/url.hpp"

namespace bundle {
namespace {

template <class Value>
const Value& require_pin(const std::optional<Value>& pin) {
    if (!pin) throw Error(Kind::internal, "an item was used before it was locked");
    return *pin;
}

struct Exclusion {
    explicit Exclusion(const std::string& text) : pattern(text) {
        if (const auto suffix = after_last(text, '@');
            contains(text, "@") && !suffix.starts_with("sha256:") && suffix != "*") {
            arch = Platform::parse(suffix);
            pattern.resize(text.size() - suffix.size() - 1);
        }
    }

    bool names(const Strings& spellings) const {
        return std::ranges::any_of(spellings,
                                   [&](const std::string& spelling) { return glob_matches(pattern, spelling); });
    }

    bool names(const Reference& source) const {
        Strings spellings;
        for (const auto& name : {source.name(), source.repository, after_last(source.repository, '/')}) {
            spellings.insert(spellings.end(),
                             {name, cat(name, ':', source.tag), name + source.str().substr(source.name().size())});
        }
        return names(spellings);
    }

    std::string pattern;
    std::optional<Platform> arch;
};

/// Returns whether nothing is left of the image.
bool exclude_from(Image& image, const Exclusion& exclusion, const std::function<void(const std::string&)>& record) {
    if (!exclusion.names(image.source)) return false;
    if (!exclusion.arch) {
        record(image.source.str());
        return true;
    }
    if (image.arches.empty())
        throw Error(Kind::input, "--exclude PATTERN@ARCH does not go with --arch all",
                    "list the architectures with --arch");
    if (std::erase(image.arches, *exclusion.arch) == 0) return false;
    if (image.pin && !image.arches.empty())
        throw Error(Kind::input, cat(image.source, " is locked with ", *exclusion.arch),
                    "make a new lock with this --exclude");
    record(cat(image.source, " for ", *exclusion.arch));
    return image.arches.empty();
}

void apply_exclusions(Plan& plan) {
    for (const auto& text : plan.summary.exclude) {
        const Exclusion exclusion(text);
        const auto record = [&](const std::string& item) {
            add_once(plan.summary.left_out, cat(item, " (--exclude ", text, ')'));
        };
        std::vector<Image> kept;
        for (auto& image : plan.images) {
            if (!exclude_from(image, exclusion, record)) kept.push_back(std::move(image));
        }
        plan.images = std::move(kept);
        std::erase_if(plan.files, [&](const FileItem& file) {
            const bool out = exclusion.names(Strings{file.id, file.path, after_last(file.path, '/'), file.url}) &&
                             (!exclusion.arch || exclusion.arch->arch == file.arch);
            if (out) record(file.label());
            return out;
        });
        std::erase_if(plan.charts, [&](const Chart& chart) {
            const bool out = !exclusion.arch && exclusion.names(Strings{chart.request.name, chart.request.location,
                                                                        chart.pin ? chart.pin->name : ""});
            if (out) record("chart " + chart.label());
            return out;
        });
    }
}

void unite(Platforms& into, const Platforms& more) {
    if (into.empty()) return;
    if (more.empty()) into.clear();
    for (const auto& arch : more) add_once(into, arch);
    std::ranges::sort(into);
}

/// One source has one content, whoever pulls it: its entries share their architectures and their pin.
void reconcile(Image& image, const Image& other) {
    const bool clash = other.pin && (image.pin ? image.pin->root != other.pin->root
                                               : !lacking(image.arches, other.pin->platforms).empty());
    if (clash)
        throw Error(Kind::input, "it is locked, and asked for again with other content or architectures",
                    "make one new lock for everything")
            .about(image.source.str());
    unite(image.arches, other.arches);
    if (!image.pin) image.pin = other.pin;
    if (!image.fallback) image.fallback = other.fallback;
}

std::vector<Image> joined(std::vector<Image> images) {
    // Pinned entries come first among those of one source.
    std::ranges::stable_sort(
        images, {}, [](const Image& image) { return std::pair<const Reference&, bool>(image.source, !image.pin); });
    std::vector<Image> result;
    std::size_t first = 0;  // of the entries with this source
    for (auto& image : images) {
        if (result.empty() || result.back().source != image.source) first = result.size();
        bool repeated = false;
        for (auto i = first; i < result.size(); ++i) {
            auto& earlier = result[i];
            reconcile(image, earlier);
            reconcile(earlier, image);
            if (earlier.naming != image.naming || earlier.pulled_as != image.pulled_as) continue;
            repeated = true;
            earlier.optional = earlier.optional && image.optional;
            for (const auto& reason : image.reasons) add_once(earlier.reasons, reason);
        }
        if (!repeated) result.push_back(std::move(image));
    }
    return result;
}

}  // namespace

std::string name_of(Naming naming) {
    if (naming == Naming::keep_library) return "keep-library";
    return naming == Naming::prefix ? "prefix" : "replace";
}

Naming parse_naming(std::string_view name) {
    for (const auto naming : {Naming::replace, Naming::prefix, Naming::keep_library}) {
        if (name == name_of(naming)) return naming;
    }
    throw Error(Kind::input, cat("unknown naming rule \"", name, '"'), "use replace, prefix or keep-library");
}

const Image::Pin& Image::pinned() const {
    return require_pin(pin);
}
const Chart::Pin& Chart::pinned() const {
    return require_pin(pin);
}
Descriptor FileItem::blob() const {
    return {"application/octet-stream", require_pin(sha256), require_pin(size)};
}
std::string FileItem::label() const {
    return join(words(cat(id, ' ', version, ' ', arch)), " ");
}

std::string Chart::label() const {
    if (pin) return cat(pin->name, ' ', pin->version);
    if (!request.name.empty()) return trim(cat(request.name, ' ', request.version));
    return is_url(request.location) ? Url::parse(request.location).shown() : request.location;
}

void Plan::add(FileItem file) {
    const auto same = std::ranges::find(files, file.path, &FileItem::path);
    if (same == files.end()) {
        files.push_back(std::move(file));
    } else if (same->sha256 && file.sha256 ? same->sha256 != file.sha256 : same->url != file.url) {
        throw Error(Kind::input, cat("two different files would be stored as ", file.path),
                    "leave one of them out");
    } else if (!same->sha256 && file.sha256) {
        *same = std::move(file);
    }
}

void Plan::add(Chart chart) {
    const auto key = [](const Chart& c) {
        return std::tie(c.request.location, c.request.name, c.request.version, c.request.values_files,
                        c.request.settings);
    };
    if (std::ranges::none_of(charts, [&](const Chart& other) { return key(other) == key(chart); }))
        charts.push_back(std::move(chart));
}

void Plan::merge(Plan other) {
    std::ranges::move(other.images, std::back_inserter(images));
    for (auto& file : other.files) add(std::move(file));
    for (auto& chart : other.charts) add(std::move(chart));
    for (const auto list : {&Summary::kubernetes, &Summary::arches, &Summary::features, &Summary::left_out}) {
        for (const auto& value : other.summary.*list) add_once(summary.*list, value);
    }
    for (const auto text : {&Summary::kubesphere, &Summary::kubekey, &Summary::artifact_names}) {
        if ((summary.*text).empty()) summary.*text = other.summary.*text;
    }
    summary.signatures = summary.signatures || other.summary.signatures;
}

void Plan::tidy() {
    std::ranges::sort(summary.kubernetes, version_less);
    std::ranges::sort(summary.arches);
    std::ranges::sort(summary.features);
    apply_exclusions(*this);
    if (!wants("images")) images.clear();
    if (!wants("files")) files.clear();
    if (!wants("charts")) {
        for (auto& chart : charts) chart.carried = false;
    }
    std::erase_if(charts, [&](const Chart& chart) {
        return !chart.carried && (chart.pin || !chart.find_images || !wants("images"));
    });
    images = joined(std::move(images));
    std::ranges::stable_sort(files, {}, &FileItem::path);
    std::ranges::stable_sort(charts, {}, &Chart::label);
    const auto same_chart = [](const Chart& a, const Chart& b) {
        return a.pin && b.pin && a.pin->manifest == b.pin->manifest;
    };
    charts.erase(std::unique(charts.begin(), charts.end(), same_chart), charts.end());
}

Platforms Plan::arches() const {
    Platforms all;
    if (!has(summary.arches, "all"))
        std::ranges::transform(summary.arches, std::back_inserter(all), Platform::parse);
    return all;
}

bool excludes(const std::string& pattern, const Reference& source, const Platform& arch) {
    const Exclusion exclusion(pattern);
    return exclusion.names(source) && (!exclusion.arch || exclusion.arch == arch);
}

Strings idle_exclusions(const Summary& summary) {
    auto idle = summary.exclude;
    std::erase_if(idle, [&](const std::string& pattern) {
        return contains(join(summary.left_out), cat("(--exclude ", pattern, ')'));
    });
    return idle;
}

}  // namespace bundle
