#include "archive/verify.hpp"
#include "base/process.hpp"
#include "cli/access.hpp"
#include "cli/job.hpp"
#include "cli/opened.hpp"
#include "cli/options.hpp"
#include "cli/push_report.hpp"
#include "lock/format.hpp"

namespace bundle {
namespace {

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
        spare_bundle(args.receipt);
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

    const auto path = shell_quote(opened.bundle.path());
    console.set("filesNotPushed", lock.plan.files.size());
    if (!lock.plan.files.empty())
        console.summary(cat("Binaries do not go into a registry: ", count_of(lock.plan.files.size(), "file"),
                            " stay in the bundle"));
    if (args.dry_run) return;
    console.summary("Next:");
    console.summary(cluster != nullptr ? cat("  bundle check -f ", shell_quote(args.inputs.front()))
                                       : cat("  bundle config kubekey ", target.flags()));
    if (!lock.plan.files.empty()) console.summary(cat("  bundle export ", path, " --format files -o kubekey"));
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
