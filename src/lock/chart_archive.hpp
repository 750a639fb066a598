#pragma once

#include <map>

#include "base/file.hpp"
#include "base/yaml.hpp"
#include "oci/manifest.hpp"

namespace bundle {

/// What a packaged Helm chart says about itself. Nothing is unpacked to disk.
struct ChartArchive {
    static ChartArchive read(std::string_view archive, const std::string& what);

    std::string name() const { return metadata["name"].text; }
    std::string version() const { return metadata["version"].text; }
    /// Chart.yaml as the JSON that Helm keeps in a registry.
    std::string config() const;

    Yaml metadata, values;
    std::vector<ChartArchive> subcharts;
};

/// A chart's folder as a .tgz, the same bytes for the same files. Hidden files stay out.
std::string pack_chart(const Path& folder);

/// Throws unless the two can be a file name, a repository and a tag.
void check_chart_identity(const std::string& name, const std::string& version);
/// A tag has no "+".
std::string chart_tag(const std::string& version);
/// The layer that is the .tgz.
Descriptor chart_layer(const Manifest& manifest);
/// The same manifest for the same chart, whenever it is made.
Manifest chart_manifest(const std::string& config, const Descriptor& archive);

}  // namespace bundle
