#include "cli/options.hpp"

namespace bundle {
namespace {

using Text = const std::string&;

std::uint64_t number_from(Text text, std::uint64_t least, std::uint64_t most) {
    const auto number = parse_number(text);
    if (!number || *number < least || *number > most)
        throw Error(Kind::input, cat(quote(text), " is not a whole number from ", least, " to ", most),
                    "correct the value");
    return *number;
}

Option selected(std::string names, std::string value, std::string help, std::string Selection::* member) {
    return {std::move(names), std::move(value), std::move(help),
            [member](Args& args, Text text) { args.selection.*member = text; }};
}

/// Repeatable, and also takes a list with commas.
Option listed(std::string names, std::string value, std::string help, void (*add)(Selection&, Text)) {
    const auto apply = [add](Args& args, Text text) {
        for (const auto& item : words(text, ",")) add(args.selection, item);
    };
    return {std::move(names), std::move(value), std::move(help), apply, true};
}

void add_arch(Selection& selection, Text arch) {
    if (arch == "all") {
        selection.all_arches = true;
    } else {
        add_once(selection.arches, Platform::parse(arch));
    }
}

void add_values(Args& args, Text path) {
    if (args.selection.charts.empty())
        throw Error(Kind::input, "no --chart comes before it", "put --values after the --chart that it belongs to");
    if (!is_file(path)) throw Error(Kind::input, cat(path, " is not a file"), "check the path");
    args.selection.charts.back().values_files.push_back(path);
}

void ignore(Args& /*args*/, Text /*text*/) {}

}  // namespace

std::uint64_t size_from(Text text, std::uint64_t least) {
    const auto size = parse_size(text);
    if (!size || *size < least)
        throw Error(Kind::input, cat(quote(text), " is not a size of at least ", least, " bytes"),
                    "write it as 700M or 4G (in 1024s), or 700MB (in 1000s)");
    return *size;
}

Option only_option() {
    return listed("--only", "KINDS", "Only these of images, charts, files", [](Selection& selection, Text kind) {
        if (!has(Strings{"images", "charts", "files"}, kind))
            throw Error(Kind::input, cat("unknown kind ", quote(kind)), "use images, charts or files");
        add_once(selection.only, kind);
    });
}

Option kubekey_option() {
    return selected("--kubekey", "VERSION", "KubeKey release (default: the newest that supports the version)",
                    &Selection::kubekey);
}
Option catalog_option() {
    return option("--catalog", "DIR", "Catalog files to lay over the built-in ones", &Args::catalogs);
}
Option volumes_option() {
    return option("--volumes", "DIR", "Another folder with volumes of the set", &Args::volumes);
}
Option reuse_option(Text help) {
    return option("--reuse", "PATH", help, &Args::reuse);
}
Option signatures_option() {
    return option("--signatures", "", "Carry cosign signatures, attestations and referrers", &Args::signatures);
}
Option key_option() {
    return option("--key", "FILE", "Require a signature by this public key", &Args::public_key);
}

OptionGroup selection_options() {
    return {"Selection",
            {listed("--k8s", "VERSION", "Kubernetes version; v1.28 means the newest known patch",
                    [](Selection& selection, Text version) { add_once(selection.kubernetes, version); }),
             selected("--kubesphere", "VERSION", "KubeSphere version", &Selection::kubesphere),
             kubekey_option(),
             listed("--arch", "ARCHES", "amd64 (default), arm64, both with a comma, or all", add_arch),
             selected("--cni", "NAME", "calico (default), flannel, cilium, kubeovn, hybridnet or none",
                      &Selection::cni),
             selected("--runtime", "NAME", "containerd (default from Kubernetes 1.24), docker, crio or isula",
                      &Selection::runtime),
             listed("--with", "FEATURES", "Optional features and components; resolve names those left out",
                    [](Selection& selection, Text feature) {
                        selection.features.insert(replace_all(lower(feature), "_", "-"));
                    }),
             option("-f,--from", "FILE",
                    "Image list, KubeKey Cluster or Manifest, lock, bundle, KubeKey artifact or OCI archive",
                    &Args::inputs),
             {"--image", "REF", "An image",
              [](Args& args, Text text) {
                  args.selection.images.push_back(ImageRequest::parse(trim(text), "--image", "named with --image"));
              },
              true},
             {"--chart", "REF",
              "A chart with its images: a .tgz by URL or path, a folder, oci://HOST/NAME:VERSION, or "
              "REPOSITORY_URL#NAME@VERSION",
              [](Args& args, Text text) { args.selection.charts.push_back(ChartRequest::parse(text)); }, true},
             {"--values", "FILE", "Values for the --chart before it", add_values, true},
             {"--file", "URL", "A file, by URL or path, with an optional #sha256=HEX",
              [](Args& args, Text text) { args.selection.files.push_back(FileRequest::parse(text)); }, true},
             only_option(),
             {"--exclude", "PATTERN", "Leave out what matches; PATTERN@ARCH for one architecture",
              [](Args& args, Text text) { args.selection.exclude.push_back(text); }, true},
             catalog_option()}};
}

OptionGroup source_options() {
    return {"Sources",
            {option("--mirror", "FROM=TO", "Fetch a registry, repository prefix or URL prefix from elsewhere",
                    &Args::mirrors),
             option("--zone", "NAME", "cn: fetch from KubeKey's mirrors in China", &Args::zone)}};
}

OptionGroup target_options(bool cluster_file) {
    OptionGroup group{
        "Target",
        {option("--registry", "ADDRESS", "[http://]HOST[:PORT][/PATH]", &Args::registry),
         option("--namespace", "NAME", "Put every image into this namespace, as KubeKey's namespaceOverride",
                &Args::space)}};
    if (cluster_file)
        group.options.push_back(option("-f,--from", "FILE",
                                       "Take registry, namespace and login from a KubeKey Cluster", &Args::inputs));
    return group;
}

OptionGroup login_options() {
    return {
        "Login",
        {option("--username", "NAME", "Or BUNDLE_USERNAME; else the Cluster's or Docker's login", &Args::username),
         option("--password-stdin", "", "Read the password from standard input; or BUNDLE_PASSWORD",
                &Args::password_stdin)}};
}

OptionGroup network_options() {
    return {
        "Network",
        {{"--ca-file", "FILE", "Trust this CA too",
          [](Args& args, Text text) { args.http.tls.ca_files.emplace_back(text); }, true},
         {"--cert-file", "FILE", "Client certificate",
          [](Args& args, Text text) { args.http.tls.cert_file = text; }},
         {"--key-file", "FILE", "Its key", [](Args& args, Text text) { args.http.tls.key_file = text; }},
         {"--insecure-skip-tls-verify", "", "Do not check servers' certificates",
          [](Args& args, Text) { args.http.tls.insecure = true; }},
         {"--limit-rate", "SIZE", "Bytes a second in each direction, as 10M",
          [](Args& args, Text text) { args.http.rate_limit = size_from(text, kib); }},
         {"--max-wait", "SECONDS", "Longest wait that a rate limit may ask for (default 120)",
          [](Args& args, Text text) { args.http.max_wait = std::chrono::seconds(number_from(text, 0, 86'400)); }},
         {"--stall-timeout", "SECONDS", "Give up a connection that is silent this long (default 30)",
          [](Args& args, Text text) {
              args.http.stall_timeout = std::chrono::seconds(number_from(text, 1, 86'400));
          }}}};
}

OptionGroup push_options() {
    return {"Writing",
            {option("--dry-run", "", "Check everything and print the plan; write nothing", &Args::dry_run),
             option("--force", "", "Let a tag lose an architecture; do not check the quota first", &Args::force),
             option("--no-clobber", "", "Refuse to move any tag", &Args::no_clobber),
             option("--public", "", "Make new Harbor projects public", &Args::make_public)}};
}

OptionGroup common_options() {
    return {"Everywhere",
            {{"--json", "", "Print one JSON object, on failure too", ignore},
             {"-q,--quiet", "", "Print nothing unless something fails or is left out", ignore},
             {"-v,--verbose", "", "Print each request", ignore},
             {"--jobs", "N", "Requests at once (default: by the link's latency)",
              [](Args& args, Text text) { args.http.jobs = number_from(text, 1, 256); }},
             {"--retries", "N", "Retries in a row without progress (default 6)", [](Args& args, Text text) {
                  args.http.retries = static_cast<unsigned>(number_from(text, 0, 1000));
              }}}};
}

const std::vector<Command>& commands() {
    static const auto all = [] {
        std::vector<Command> list = {resolve_command(),  lock_command(),   build_command(),  inspect_command(),
                                     verify_command(),   diff_command(),   push_command(),   sync_command(),
                                     check_command(),    config_command(), export_command(), serve_command(),
                                     versions_command(), manual_command()};
        for (auto& command : list) command.groups.push_back(common_options());
        return list;
    }();
    return all;
}

}  // namespace bundle
