#include "kubekey/export.hpp"

#include "archive/seekable.hpp"
#include "archive/signature.hpp"
#include "archive/verify.hpp"
#include "base/process.hpp"
#include "base/version.hpp"
#include "catalog/versions.hpp"
#include "cli/access.hpp"
#include "cli/job.hpp"
#include "cli/opened.hpp"
#include "cli/options.hpp"
#include "cli/program_name.hpp"
#include "seed/settings.hpp"

namespace bundle {
namespace {

void export_zstd(const Args& args, Bundle& bundle, Console& console) {
    if (!args.selection.only.empty())
        throw Error(Kind::input, "the zstd form is the whole bundle, so --only does not go with it",
                    "use `bundle build -f BUNDLE --only KINDS` first");
    spare_unless(args.output, zstd_magic, "in the zstd form");
    AtomicFile out(args.output);
    {
        Progress progress("compressing", bundle.layout().size());
        write_seekable_zstd(pull_from([&](const ByteSink& sink) {
                                stream_bundle(bundle, [&](std::string_view bytes) {
                                    sink(bytes);
                                    progress.done += bytes.size();
                                });
                            }),
                            [&](std::string_view bytes) { out.write(bytes); });
    }
    out.commit();
    if (const auto signature = signature_path(bundle.path()); is_file(signature))
        write_file(signature_path(args.output), read_file(signature, mib));
    console.set("size", out.size());
    console.summary(
        cat("Wrote ", args.output, ": ", human_size(out.size()), " from ", human_size(bundle.layout().size())));
}

/// What --only and --kubekey make of the bundle's lock.
Lock part_to_export(Lock lock, const Args& args, const Catalog& catalog) {
    auto& summary = lock.plan.summary;
    auto kinds = args.selection.only.empty() ? Strings{"images", "charts", "files"} : args.selection.only;
    if (args.format == "files") std::erase(kinds, "images");
    auto lacking_kinds = kinds;
    std::erase_if(lacking_kinds, [&](const std::string& kind) { return lock.plan.wants(kind); });
    if (!lacking_kinds.empty())
        warn(cat("the bundle was built with --only ", join(summary.only, ","), ", so the export has no ",
                 join(lacking_kinds, " and no ")));
    for (const auto& entry : summary.left_out) warn("the bundle leaves out " + entry);
    if (!has(kinds, "images")) lock.plan.images.clear();
    if (!has(kinds, "charts")) lock.plan.charts.clear();
    if (!has(kinds, "files")) lock.plan.files.clear();
    if (!args.selection.kubekey.empty() || summary.kubekey.empty()) {
        const auto release = args.selection.kubekey.empty() ? catalog.release_names().back()
                                                            : kubekey_release(catalog, args.selection.kubekey);
        if (!summary.kubekey.empty() && release != summary.kubekey)
            warn(cat("the bundle holds what KubeKey ", summary.kubekey, " wants; `bundle check --kubekey ", release,
                     "` tells whether that is enough"));
        summary.kubekey = release;
        summary.artifact_names = facts_of(catalog, summary).get("artifact_names");
    }
    return lock;
}

void warn_of_mismatch(const Cluster& cluster, const Summary& summary) {
    const auto lacks = [&](const std::string& what) {
        warn(cat(cluster.file, " wants ", what,
                 ", which the bundle was not built for; `bundle check` lists the gaps"));
    };
    if (!cluster.kubernetes.empty() && !has(summary.kubernetes, cluster.kubernetes))
        lacks("Kubernetes " + cluster.kubernetes);
    for (const auto& host : cluster.hosts) {
        if (!has(summary.arches, host.arch.str()) && !has(summary.arches, "all")) lacks(host.arch.str());
    }
}

Strings next_commands(const Bundle& whole, const Lock& part, const Args& args, const Cluster* cluster,
                      const Catalog& catalog) {
    const auto& plan = whole.lock().plan;
    auto target = target_from(args, cluster);
    const auto output = shell_quote(args.output);
    const bool is_artifact = args.format == "kubekey";
    const auto config = args.inputs.empty() ? "config.yaml" : shell_quote(args.inputs.front());
    const auto given = cat(" -f ", config, is_artifact ? " -a " + output : "");
    const auto holds = [&](const char* prefix) {
        return std::ranges::any_of(part.plan.files,
                                   [&](const FileItem& file) { return file.path.starts_with(prefix); });
    };
    Strings lines;
    if (!is_artifact &&
        std::filesystem::weakly_canonical(args.output) != std::filesystem::weakly_canonical("kubekey"))
        lines.push_back(cat("mkdir -p kubekey && cp -a ", output, "/. kubekey/"));
    if (holds("kk/")) {
        const auto packed = cat("kk/", plan.summary.kubekey, '/',
                                plan.summary.arches.size() == 1 && plan.summary.arches.front() != "all"
                                    ? plan.summary.arches.front()
                                    : "ARCH",
                                "/*");
        lines.push_back(is_artifact ? cat("tar -xzOf ", output, " --wildcards '", packed, "' | tar -xz kk")
                                    : cat("tar -xzf kubekey/", packed, " kk"));
    }
    if (holds("registry/")) lines.push_back("./kk init registry" + given);
    // KubeKey's own push fails on a new Harbor, as it creates no projects.
    const bool new_harbor = holds("registry/harbor/") && !plan.images.empty();
    if (new_harbor) lines.push_back(cat(program_name(), " push ", shell_quote(whole.path()), " -f ", config));
    const bool by_flag = in_range(plan.summary.kubesphere, "3") && cluster != nullptr && !cluster->kubesphere;
    if (plan.summary.kubernetes.empty() && is_artifact) {
        lines.push_back("./kk artifact images push" + given);
    } else if (!plan.summary.kubernetes.empty()) {
        lines.push_back(cat("./kk create cluster", given,
                            is_artifact && holds("repository/") ? " --with-packages" : "",
                            by_flag ? " --with-kubesphere " + plan.summary.kubesphere : "",
                            has(plan.summary.features, "local-storage") ? " --with-local-storage" : "",
                            is_artifact && (new_harbor || part.plan.images.empty()) ? " --skip-push-images" : ""));
    }
    const bool pushed = !target.host.empty();
    if (!pushed) target.host = "REGISTRY";
    for (const auto& chart : plan.charts) {
        const auto& pin = chart.pinned();
        if (chart.request.reason.starts_with("addon ")) continue;  // kk installs it
        const auto from = part.plan.charts.empty() ? cat(target.url_of(chart), " --version ", pin.version,
                                                         target.plain_http ? " --plain-http" : "")
                                                   : "kubekey/charts/" + chart.file_name();
        const auto settings = pin.name == "ks-core" ? " -n kubesphere-system --create-namespace " +
                                                          ks_core_arguments(target, facts_of(catalog, plan.summary))
                                                    : "";
        lines.push_back(cat("helm upgrade --install ", lower(pin.name), ' ', from, settings));
    }
    return lines;
}

void run_export(const Args& args, Console& console) {
    if (!has(Strings{"kubekey", "files", "zstd"}, args.format) || args.output.empty()) {
        throw Error(Kind::input, "export needs --format kubekey, files or zstd, and -o PATH",
                    "for example `bundle export --format kubekey -o kubesphere.tar.gz`");
    }
    const auto cluster = cluster_from(args);
    const auto target = target_from(args, cluster ? &*cluster : nullptr);
    Opened opened(args);
    spare_input(args.output, opened.bundle.path());
    for (const auto& base : args.reuse) spare_input(args.output, base);
    console.set("output", args.output.string());
    if (args.format == "zstd") {
        export_zstd(args, opened.bundle, console);
        return;
    }
    spare_unless(args.output, "\x1f\x8b\x08", args.format == "files" ? "a folder" : "an artifact");
    if (cluster) warn_of_mismatch(*cluster, opened.lock().plan.summary);
    const auto catalog = Catalog::load(args.catalogs);
    const auto part = part_to_export(opened.lock(), args, catalog);
    const auto report = args.format == "files" ? export_files(part, opened.blobs, args.output)
                                               : export_artifact(part, opened.blobs, target, args.output);
    const auto next = next_commands(opened.bundle, part, args, cluster ? &*cluster : nullptr, catalog);
    console.set("size", report.size);
    console.set("kubekey", part.plan.summary.kubekey);
    console.set("next", Json::array(next));
    console.summary(cat("Wrote ", args.output, " for KubeKey ", part.plan.summary.kubekey, ": ",
                        human_size(report.size), "; ", contents_of(part.plan)));
    if (!next.empty()) console.summary("Next, in the folder that holds kk:");
    for (const auto& line : next) console.summary("  " + line);
}

}  // namespace

Command export_command() {
    return {
        "export",
        "[FILE]",
        "Write KubeKey's artifact or work folder, or the zstd form",
        {"bundle export --format kubekey -f cluster.yaml -o kubesphere.tar.gz",
         "bundle export --format files -o kubekey"},
        {{"Options",
          {option("--format", "FORMAT", "kubekey (the artifact), files (the work folder) or zstd", &Args::format),
           option("-o,--output", "PATH", "The file or folder to write", &Args::output), only_option(),
           kubekey_option(), catalog_option(), key_option(), reuse_option("The base of a delta"),
           volumes_option()}},
         target_options(true)},
        run_export};
}

}  // namespace bundle
