#include "fuzz/targets.hpp"

#include <unistd.h>

#include "archive/journal.hpp"
#include "archive/rootfs.hpp"
#include "archive/verify.hpp"
#include "base/encoding.hpp"
#include "base/version.hpp"
#include "input/image_list.hpp"
#include "kubekey/artifact_name.hpp"
#include "kubekey/import.hpp"
#include "lock/chart_archive.hpp"
#include "lock/format.hpp"
#include "lock/helm_index.hpp"
#include "lock/pin_file.hpp"
#include "seed/address_range.hpp"
#include "serve/routes.hpp"

namespace bundle {
namespace {

void may_refuse(const std::function<void()>& work) {
    Problems().attempt("", work);
}

void expect(bool holds) {
    if (!holds) throw std::logic_error("a round trip or an invariant failed");
}

void names(const std::string& input) {
    may_refuse([&] {
        const auto reference = Reference::parse(input);
        expect(Reference::parse(reference.str()) == reference);
    });
    may_refuse([&] { ArtifactName::parse(input); });
    may_refuse([&] { Target::parse(cut(input, " ").first, cut(input, " ").second); });
    may_refuse([&] { in_range(cut(input, " ").first, cut(input, " ").second); });
    may_refuse([&] { Url::parse("https://host/a").resolve(input).recorded(); });
    may_refuse([&] { Mirrors().add(input); });
    if (is_url(input) || is_oci_url(input)) may_refuse([&] { ChartRequest::parse(input); });
    if (const auto part = range_of(input, 1000)) expect(part->length > 0 && part->end() <= 1000);
    Challenge::parse(input);
    AddressRange::parse(input);
    Platform::try_parse(input);
    parse_size(input);
}

void text(const std::string& input) {
    expect(printable(printable(input)) == printable(input));
    expect(base64_decode(base64_encode(input)) == input && percent_decode(percent_encode(input)) == input);
    base64_decode(input);
    checksum_in(input, "name");
    reason_of({.body = mask_userinfo(input)});
    may_refuse([&] { Catalog().add_file("input.tsv", decode_text(input)); });
    Problems problems;
    read_image_list(decode_text(input), "input", problems);
}

void yaml(const std::string& input) {
    Selection selection;
    Problems problems;
    add_input(selection, decode_text(input), "input", problems);
    may_refuse([&] { Catalog().add_file("input.yaml", decode_text(input)); });
    may_refuse([&] { find_in_index(decode_text(input), "input", "web", ""); });
}

void json(const std::string& input) {
    may_refuse([&] { referrer_entry(Manifest::parse(input)); });
    may_refuse([&] { ImageConfig::parse(input); });
    may_refuse([&] { read_receipt(input, "input"); });
    may_refuse([&] {
        const auto lock = read_lock(input, "input", Kind::input);
        const auto written = write_lock(lock);
        expect(write_lock(read_lock(written, "output", Kind::input)) == written);
        expect(Layout(lock, written).size() % tar_block == 0);
    });
}

void archive(const std::string& input) {
    may_refuse([&] { ChartArchive::read(input, "input").config(); });
    may_refuse(
        [&] { import_archive(ArchiveScan::read(reader_of(input), input.size(), "input"), "input", {}, {}); });
    may_refuse([&] {
        find_entry_point({.command = {"app"}},
                         {std::make_shared<LayerListing>(LayerListing::read(reader_of(input), "input"))});
    });
    const auto path = std::filesystem::temp_directory_path() / cat("bundle-fuzz-", getpid());
    const auto with_file = [&](const char* suffix, const std::function<void()>& work) {
        File::open_or_create(with_suffix(path, suffix)).write_at(0, input);
        may_refuse(work);
        remove_file(with_suffix(path, suffix));
    };
    with_file(".partial.journal", [&] { Journal(path, {}).gaps({0, 1'000'000}); });
    with_file(".sha256", [&] { Bundle(path, {}, Bundle::Check::frame).frame_faults(); });
    with_file("", [&] {
        Bundle opened(path, {}, Bundle::Check::lock_only);
        verify_bundle(opened);
    });
}

}  // namespace

const std::map<std::string, void (*)(const std::string&)>& fuzz_targets() {
    static const std::map<std::string, void (*)(const std::string&)> targets = {
        {"names", names}, {"text", text}, {"yaml", yaml}, {"json", json}, {"archive", archive}};
    return targets;
}

}  // namespace bundle
