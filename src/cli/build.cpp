#include <sys/auxv.h>

#include "archive/signature.hpp"
#include "archive/volumes.hpp"
#include "base/encoding.hpp"
#include "base/process.hpp"
#include "cli/access.hpp"
#include "cli/job.hpp"
#include "cli/opened.hpp"
#include "cli/options.hpp"
#include "cli/program_name.hpp"
#include "lock/format.hpp"

namespace bundle {
namespace {

Holdings holdings_in(const Path& path, const Args& args) {
    if (!is_bundle(path)) {
        if (const auto text = decode_text(read_file(path, limits::lock_file)); is_receipt(text))
            return read_receipt(text, path);
    }
    return lock_in(path, args).holdings();
}

Path output_of(const Args& args, const Summary& summary) {
    const auto name = default_name(summary, args) + (args.since.empty() ? ".tar" : "-delta.tar");
    auto output = args.output.empty() || is_folder(args.output) || !args.output.has_filename() ? args.output / name
                                                                                               : args.output;
    if (set_name(output) != output || output.extension() == ".partial") {
        throw Error(
            Kind::input,
            cat("a name that ends in ", output.extension(), " would be taken for a volume or an unfinished file"),
            "end it in .tar");
    }
    if (has(Strings{".gz", ".tgz", ".zst"}, output.extension().string()))
        warn(cat(
            output,
            " will be a plain tar whatever its name; `bundle export` writes KubeKey's artifact and the zstd form"));
    spare_input(output, args.since);
    for (const auto& input : args.inputs) spare_input(output, input);
    if (args.volume_size == 0 && is_file(output)) {
        if (!is_bundle(output)) spare_unless(output, "oci-layout", "a bundle");
        note(cat("the earlier ", output, " is replaced once the new one is complete"));
    }
    make_folders(folder_of(output));
    return output;
}

Path self_beside(const Path& output) {
    return folder_of(output) / "bundle";
}

void copy_self(const Path& to) {
    AtomicFile copy(to);
    drain(File::open("/proc/self/exe").reader(), [&](std::string_view bytes) { copy.write(bytes); });
    copy.commit(0755);
}

void report_on(const BuildReport& report, const Path& output, const Job& job, Console& console) {
    const auto& lock = report.lock;
    const bool split = job.args.volume_size != 0;
    console.set("output", output.string());
    console.set("volumes", Json::array(report.files, [](const Path& path) { return path.string(); }));
    console.set("size", report.size);
    console.set("reused", report.reused);
    console.set("lockDigest", Digest::of(report.lock_text).str());
    console.set("selection", to_json(lock.plan.summary));
    console.summary(cat("Built ", output, split ? cat(" in ", count_of(report.files.size(), "volume")) : "", ": ",
                        human_size(report.size)));
    console.summary(cat("  ", contents_of(lock.plan), " for ", join(lock.plan.summary.arches),
                        report.reused > 0 ? cat("; ", human_size(report.reused), " reused") : ""));
    if (!job.args.since.empty())
        console.summary(cat("  A delta: it leaves out ", count_of(lock.omitted.size(), "blob"), " that ",
                            job.args.since, " has"));
    for (const auto& entry : lock.plan.summary.left_out) console.summary("  Left out: " + entry);
    if (is_file(split ? output : volume_path(output, 1)))
        warn(cat("an older ", split ? output : volume_path(output, 1),
                 " is still there; remove it if it is not wanted"));
    const auto file = shell_quote(report.files.front());
    const bool has_cluster =
        job.selection.clusters.size() == 1 && !job.selection.clusters.front().registry.private_registry.empty();
    const auto target = has_cluster ? "-f " + shell_quote(job.selection.clusters.front().file)
                                    : "--registry HOST [--namespace NAME]";
    console.summary("Next, at the site:");
    const auto program = job.args.copy_self ? shell_quote(self_beside(output)) : program_name();
    console.summary(cat("  ", program, " verify ", file));
    console.summary(lock.plan.images.empty() && lock.plan.charts.empty()
                        ? cat("  ", program, " export ", file, " --format files -o kubekey")
                        : cat("  ", program, " push ", file, ' ', target));
}

void run_build(const Args& args, Console& console) {
    // A program with no interpreter mapped is a static one.
    if (args.copy_self && getauxval(AT_BASE) != 0)
        throw Error(Kind::input, "--self needs the static binary; this one depends on this machine's libraries",
                    "use the released binary, which scripts/release builds");
    const auto key = args.sign_key.empty() ? std::nullopt : std::optional(SigningKey::load_private(args.sign_key));
    const Job job(args);
    Http http(args.http);
    Sources sources(http, job.mirrors(), job.source_auths());
    auto lock = job.plan();
    BuildOptions options{output_of(args, lock.plan.summary), args.volume_size, args.signatures, {}, job.sweeps};
    if (!args.since.empty()) options.since = holdings_in(args.since, args);
    const auto self = self_beside(options.output);
    if (args.copy_self) spare_input(options.output, self);

    Reuse reuse;
    for (const auto& path : job.bundles) reuse.add(path, args.volumes);
    if (!args.no_reuse) {
        for (const auto& path : args.reuse) reuse.add(path, args.volumes);
        reuse.add_found_in(folder_of(options.output));
    }
    const auto report = build_bundle(std::move(lock), sources, reuse, options);
    if (key) write_file(signature_path(options.output), key->sign(report.lock_text));
    if (args.copy_self) copy_self(self);
    report_on(report, options.output, job, console);
    if (key)
        console.summary(
            cat("Carry the signature ", signature_path(options.output), " along, and check it with --key."));
    if (args.copy_self) console.summary(cat("The program itself is in ", self, '.'));
}

void set_split(Args& args, const std::string& text) {
    args.volume_size = lower(text) == "fat32" ? 4 * gib - mib : size_from(text, 16 * kib);
    if (args.volume_size == 4 * gib)
        warn("a volume of exactly 4 GiB is one byte too large for FAT32; --split fat32 fits");
}

}  // namespace

Command build_command() {
    return {"build",
            "",
            "Download a selection into one tarball",
            {"bundle build --k8s v1.28.15 --kubesphere v4.1.2 --arch amd64,arm64",
             "bundle build -f cluster.yaml --split fat32 --sign key.pem -o /media/usb/"},
            {{"Options",
              {option("-o,--output", "PATH", "The file or folder to write to (default: named after the selection)",
                      &Args::output),
               reuse_option("Take blobs from this bundle or folder too, as from those beside the output"),
               option("--no-reuse", "", "Take nothing from earlier bundles", &Args::no_reuse),
               option("--since", "FILE", "Leave out the blobs of this bundle, lock or receipt", &Args::since),
               {"--split", "SIZE", "Write volumes of this size: 700M, 4G or fat32", set_split},
               option("--sign", "KEY", "Sign with this Ed25519 or ECDSA P-256 private key", &Args::sign_key),
               signatures_option(),
               option("--self", "", "Copy this program beside the output", &Args::copy_self),
               volumes_option()}},
             selection_options(),
             source_options(),
             network_options()},
            run_build};
}

}  // namespace bundle
