#include "archive/verify.hpp"
#include "base/process.hpp"
#include "cli/access.hpp"
#include "cli/job.hpp"
#include "cli/opened.hpp"
#include "cli/options.hpp"
#include "cli/program_name.hpp"
#include "cli/push_report.hpp"
#include "lock/format.hpp"

namespace bundle {
namespace {

void print_next(const Bundle& bundle, const Args& args, const Target& target, Console& console) {
    const auto each = [](const char* flag, const std::vector<Path>& paths) {
        std::string words;
        for (const auto& path : paths) words += cat(' ', flag, ' ', shell_quote(path));
        return words;
    };
    const auto file = shell_quote(bundle.path()) + each("--volumes", args.volumes);
    const auto config = each("-f", args.inputs), trust = each("--ca-file", args.http.tls.ca_files);
    console.summary("Next:");
    const auto program = "  " + program_name();
    console.summary(config.empty() ? cat(program, " config kubekey ", target.flags(), trust)
                                   : cat(program, " check ", file, config, ' ', target.flags(), trust));
    const auto& lock = bundle.lock();
    if (lock.plan.files.empty()) return;
    const bool takes_artifact = lock.plan.summary.has_artifact_format();
    console.summary(
        cat(program, " export ", file,
            !lock.omitted.empty() && args.reuse.empty() ? " --reuse EARLIER_BUNDLE" : each("--reuse", args.reuse),
            config.empty() ? ' ' + target.flags() : config,
            takes_artifact ? " --format kubekey --only files,charts -o kubesphere.tar.gz"
                           : " --format files -o kubekey"));
}

void run_push(const Args& args, Console& console) {
    const auto file = cluster_from(args);
    const auto* cluster = file ? &*file : nullptr;
    const auto target = required_target(args, cluster);
    Opened opened(args);
    const auto& lock = opened.lock();
    if (!lock.plan.summary.kubernetes.empty()) check_naming(Catalog::load({}), lock.plan.summary, target);
    // A signature vouches for every byte only once every byte has been read.
    if (!args.public_key.empty()) {
        if (auto verdict = verify_bundle(opened.bundle); !verdict.faults.empty())
            throw ErrorList(std::move(verdict.faults));
    }
    std::optional<AtomicFile> receipt;
    if (!args.receipt.empty() && !args.dry_run) {
        spare_unless(args.receipt, receipt_kind, "a receipt");
        receipt.emplace(args.receipt);
    }

    Http http(args.http);
    const auto registry = open_target(http, target, args, cluster);
    Problems problems;
    const auto report = push(lock, opened.blobs, *registry, target, push_options_from(args), problems);
    print_report(report, target, args, console);
    problems.raise();
    if (receipt) {
        receipt->write(write_receipt(lock.holdings(), join_path({target.prefix(), target.space})));
        receipt->commit();
        console.summary(cat("Wrote ", args.receipt, ": carry it out, and build the next bundle with --since it"));
    }

    console.set("filesNotPushed", lock.plan.files.size());
    if (!lock.plan.files.empty())
        console.summary(cat("Binaries do not go into a registry: ", count_of(lock.plan.files.size(), "file"),
                            " stay in the bundle"));
    if (args.dry_run) return;
    print_next(opened.bundle, args, target, console);
}

}  // namespace

Command push_command() {
    return {"push",
            "[FILE]",
            "Push a bundle's images and charts to Harbor or any registry",
            {"bundle push --registry harbor.local --namespace kubesphereio",
             "bundle push /media/usb/site.tar -f cluster.yaml --dry-run"},
            {{"Options",
              {key_option(),
               option("--receipt", "FILE", "Write what the site now has, for build --since", &Args::receipt),
               reuse_option("The base of a delta, where the registry lacks it"), volumes_option()}},
             target_options(true),
             push_options(),
             login_options(),
             network_options()},
            run_push};
}

}  // namespace bundle
