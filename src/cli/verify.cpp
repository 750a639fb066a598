#include "archive/verify.hpp"

#include "archive/deep.hpp"
#include "cli/opened.hpp"
#include "cli/options.hpp"
#include "lock/format.hpp"

namespace bundle {
namespace {

void look_inside(Opened& opened, Console& console) {
    Problems problems;
    const auto readings = verify_deep(opened.lock(), opened.blobs, problems);
    console.set("deep", Json::array(readings, [](const DeepReading& reading) {
                    return Json::object({{"image", reading.image},
                                         {"index", reading.index},
                                         {"config", reading.config},
                                         {"program", reading.program},
                                         {"notChecked", reading.not_checked}});
                }));
    std::map<std::string, Strings> unchecked;  // by the reason
    for (const auto& reading : readings) {
        if (!reading.not_checked.empty())
            unchecked[reading.not_checked].push_back(trim(cat(reading.image, ' ', reading.config)));
    }
    for (const auto& [reason, images] : unchecked) {
        console.line("not checked: " + reason);
        for (const auto& image : images) console.line("  " + image);
    }
    problems.raise();
    const auto checked = static_cast<std::size_t>(std::ranges::count(readings, "", &DeepReading::not_checked));
    console.summary(cat("Layers and entry points are right in ", checked, " of ",
                        count_of(readings.size(), "platform image"),
                        checked < readings.size() ? "; the rest are not checked" : ""));
}

void run_verify(const Args& args, Console& console) {
    spare_unless(args.receipt, receipt_kind, "a receipt");
    Opened opened(args, Bundle::Check::lock_only);
    const auto& path = opened.bundle.path();
    auto verdict = verify_bundle(opened.bundle);
    console.set("file", path.string());
    console.set("size", opened.bundle.layout().size());
    console.set("damaged", Json::array(verdict.damaged, &Digest::str));
    if (!args.receipt.empty()) {
        auto good = opened.lock().holdings();
        std::erase_if(good, [&](const auto& held) { return verdict.damaged.contains(held.first); });
        write_file(args.receipt, write_receipt(good, path.filename()));
        console.summary(
            cat("Wrote ", args.receipt, ". Build with --since it, then push the result with --reuse ", path));
    }
    if (!verdict.faults.empty()) throw ErrorList(std::move(verdict.faults));
    if (args.deep) look_inside(opened, console);
    console.set("signed", !args.public_key.empty());
    console.summary(cat(path, " is whole", args.public_key.empty() ? "" : cat(" and signed by ", args.public_key),
                        ": ", human_size(opened.bundle.layout().size()), "; ", contents_of(opened.lock().plan)));
    if (!opened.lock().omitted.empty())
        console.summary(
            cat("It is a delta: ", count_of(opened.lock().omitted.size(), "blob"), " must be at the site already"));
}

}  // namespace

Command verify_command() {
    return {"verify",
            "[FILE]",
            "Check every byte of a bundle",
            {"bundle verify /media/usb/site.tar.001 --key key.pub", "bundle verify --deep"},
            {{"Options",
              {key_option(),
               option("--deep", "", "Also unpack each layer, and check the architecture of each entry point",
                      &Args::deep),
               option("--receipt", "FILE", "Write what is still good, for build --since", &Args::receipt),
               reuse_option("The base of a delta, for --deep"), volumes_option()}}},
            run_verify};
}

}  // namespace bundle
