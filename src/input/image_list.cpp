#include "input/image_list.hpp"

namespace bundle {
namespace {

/// The name alone, also where the line was copied out of a YAML list or a spreadsheet.
std::string name_on(const std::string& line) {
    auto name = trim(cut(cut(line, "#").first, "＃").first);
    if (name.starts_with("- ")) name = trim(name.substr(2));
    while (name.ends_with(',') || name.ends_with(';')) name.pop_back();
    const bool quoted =
        name.size() >= 2 && (name.front() == '"' || name.front() == '\'') && name.back() == name.front();
    return quoted ? trim(name.substr(1, name.size() - 2)) : name;
}

}  // namespace

std::vector<ImageRequest> read_image_list(const std::string& text, const Path& file, Problems& problems) {
    constexpr int most_reported = 200;
    std::vector<ImageRequest> images;
    int number = 0, bad = 0;
    for (std::size_t start = 0; start < text.size() && bad < most_reported;) {
        const auto end = std::min(text.find('\n', start), text.size());
        const auto name = name_on(text.substr(start, end - start));
        start = end + 1;
        ++number;
        if (name.empty()) continue;
        const auto where = cat(file, ':', number);
        if (!problems.attempt(where, [&] {
                images.push_back(ImageRequest::parse(name, where, cat("listed in ", file.filename())));
            }))
            ++bad;
    }
    if (images.empty() && bad == 0)
        problems.add(Error(Kind::input, "the file lists no image", "write one image on each line").about(file));
    return images;
}

}  // namespace bundle
