#include "lock/origins.hpp"

namespace bundle {

Origins::Origins(const Lock& lock, Sources& sources) : sources_(sources) {
    for (const auto& image : lock.plan.images) {
        for (const auto& root : roots_of(image)) {
            for (const auto& blob : lock.manifests.blobs(root))
                origins_.emplace(blob.digest, Origin{.image = &image});
        }
    }
    for (const auto& file : lock.plan.files) origins_.emplace(file.blob().digest, Origin{.file = &file});
    for (const auto& chart : lock.plan.charts) {
        for (const auto& blob : lock.manifests.blobs(chart.pinned().manifest.digest))
            origins_.emplace(blob.digest, Origin{.chart = &chart});
    }
    sources.expect(lock.plan.images);
}

void Origins::read_chart(const Chart::Pin& chart, const Descriptor& blob, ByteRange part, const ByteSink& out) {
    if (is_oci_url(chart.url)) {
        const auto place = sources_.place_of_chart(chart.url);
        place.registry.read_blob(place.repository, blob, part, out);
    } else if (blob.digest == chart.archive.digest) {
        sources_.read_file({.url = chart.url}, blob.size, part, out);
    } else {
        out(std::string_view(chart.config).substr(std::min(part.offset, chart.config.size()), part.length));
    }
}

void Origins::read(const Descriptor& blob, ByteRange part, const ByteSink& out) {
    const auto& origin = origins_.at(blob.digest);
    if (origin.image != nullptr) {
        const auto place = sources_.place_of(*origin.image);
        place.registry.read_blob(place.repository, blob, part, out);
    } else if (origin.file != nullptr) {
        sources_.read_file(*origin.file, blob.size, part, out);
    } else {
        read_chart(origin.chart->pinned(), blob, part, out);
    }
}

bool Origins::splits(const Descriptor& blob) {
    const auto& origin = origins_.at(blob.digest);
    return origin.image != nullptr ||
           (origin.file != nullptr && is_url(origin.file->url) && origin.file->member.empty());
}

}  // namespace bundle
