#include "cli/opened.hpp"

#include "archive/signature.hpp"
#include "archive/volumes.hpp"
#include "base/encoding.hpp"
#include "base/log.hpp"
#include "lock/format.hpp"

namespace bundle {
namespace {

Path choose(const Args& args, std::size_t index) {
    Path named = index < args.operands.size() ? args.operands[index] : ".";
    if (!is_folder(named)) return named;
    const auto found = bundles_in(named);
    const auto where = named == "." ? "this folder" : named.string();
    if (found.empty())
        throw Error(Kind::input, "there is no bundle in " + where,
                    "name the file, or make one with `bundle build`");
    if (found.size() > 1)
        throw Error(Kind::input, cat("there are several bundles in ", where, ": ", join(found)),
                    "name the one that you mean");
    debug(cat("using ", found.front()));
    return found.front();
}

std::vector<BlobStore*> stores_of(Bundle& bundle, Reuse& bases, const Args& args) {
    for (const auto& path : args.reuse) bases.add(path, args.volumes);
    auto stores = bases.stores();
    stores.insert(stores.begin(), &bundle);
    return stores;
}

}  // namespace

Opened::Opened(const Args& args, Bundle::Check check, std::size_t index)
    : bundle(choose(args, index), args.volumes, check), blobs(stores_of(bundle, bases, args)) {
    if (!args.public_key.empty())
        require_signature(bundle.path(), args.volumes, bundle.lock_text(), args.public_key);
}

Lock lock_in(const Path& path, const Args& args) {
    if (is_bundle(path)) return Bundle(path, args.volumes, Bundle::Check::lock_only).lock();
    return read_lock(decode_text(read_file(path, limits::lock_file)), path, Kind::input);
}

void spare_unless(const Path& output, std::string_view mark, std::string_view kind) {
    if (!is_file(output)) return;
    const auto start = read_start(output, 512);
    if (contains(start, mark) || start.find_first_not_of('\0') == std::string::npos) return;
    throw Error(Kind::input, cat(output, " exists and is not ", kind), "choose another name, or remove it");
}

void spare_input(const Path& output, const Path& input) {
    const auto place = [](const Path& path) {
        return std::filesystem::weakly_canonical(std::filesystem::absolute(set_name(path)));
    };
    if (!input.empty() && place(output) == place(input))
        throw Error(Kind::input, cat(output, " is an input of this command too"), "choose another name with -o");
}

std::string contents_of(const Plan& plan) {
    const auto charts = static_cast<std::uint64_t>(std::ranges::count_if(plan.charts, &Chart::carried));
    return cat(count_of(plan.images.size(), "image"), ", ", count_of(plan.files.size(), "file"), ", ",
               count_of(charts, "chart"));
}

}  // namespace bundle
