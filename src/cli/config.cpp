#include "base/process.hpp"
#include "cli/access.hpp"
#include "cli/job.hpp"
#include "cli/opened.hpp"
#include "cli/options.hpp"
#include "seed/settings.hpp"

namespace bundle {
namespace {

void run_config(const Args& args, Console& console) {
    Job job(args);
    job.selection.names_features_left_out = false;
    const auto* cluster = job.cluster();
    const auto target = required_target(args, cluster);
    Lock lock;
    if (args.operands.size() > 1) {
        lock = lock_in(args.operands[1], args);
    } else if (job.selects_something()) {
        lock = job.plan();
        job.read_local_charts(lock);
    }
    check_naming(job.catalog, lock.plan.summary, target);
    SettingsInput input{target, lock.plan, facts_of(job.catalog, lock.plan.summary),
                        args.username.empty() ? environment("BUNDLE_USERNAME") : args.username,
                        !args.http.tls.ca_files.empty()};
    if (cluster != nullptr && cluster->registry.auths.contains(target.host)) {
        const auto& auth = cluster->registry.auths.at(target.host);
        if (input.username.empty()) input.username = auth.login.username;
        input.private_ca = input.private_ca || !auth.certs_path.empty() || !auth.ca_file.empty();
    }
    const auto files = make_settings(args.operands.front(), input);
    console.set("files", Json::array(files, [](const SettingsFile& file) {
                    return Json::object({{"path", file.path}, {"text", file.text}});
                }));
    for (const auto& file : files) {
        if (args.output.empty()) {
            console.text(files.size() == 1 ? file.text : cat("# ---- /etc/", file.path, '\n', file.text, '\n'));
        } else {
            make_folders(folder_of(args.output / file.path));
            write_file(args.output / file.path, file.text);
            console.summary(cat("Wrote ", args.output / file.path));
        }
    }
}

}  // namespace

Command config_command() {
    return {"config",
            "KIND [FILE]",
            cat("Print the settings that match a push, for one of ", join(settings_kinds())),
            {"bundle config kubekey --registry harbor.local --namespace kubesphereio",
             "bundle config containerd site.tar --registry harbor.local -o etc"},
            {{"Options",
              {option("-o,--output", "DIR", "Write the files into this folder", &Args::output),
               option("--username", "NAME", "The nodes' login; no password is ever printed", &Args::username),
               {"--ca-file", "FILE", "The registry has a private CA: add the settings for it",
                [](Args& args, const std::string& path) { args.http.tls.ca_files.emplace_back(path); }},
               volumes_option()}},
             target_options(false),
             selection_options()},
            run_config};
}

}  // namespace bundle
