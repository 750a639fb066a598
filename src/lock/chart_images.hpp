#pragma once

#include "input/requests.hpp"
#include "lock/chart_archive.hpp"

namespace bundle {

/// The images that a chart deploys with the request's values, each with how it was found: rendered by
/// `helm template` if helm is on PATH, else read from the annotations and values of the chart and its subcharts.
std::vector<ImageRequest> find_chart_images(const ChartArchive& chart, std::string_view archive,
                                            const ChartRequest& request, const std::string& kubernetes);

}  // namespace bundle
