#pragma once

#include "base/file.hpp"
#include "input/requests.hpp"

namespace bundle {

/// One image a line, with # comments, from decoded text. Each bad line goes to `problems`.
std::vector<ImageRequest> read_image_list(const std::string& text, const Path& file, Problems& problems);

}  // namespace bundle
