#include "cli/access.hpp"
#include "cli/job.hpp"
#include "cli/opened.hpp"
#include "cli/options.hpp"
#include "kubekey/export.hpp"
#include "serve/routes.hpp"

namespace bundle {
namespace {

void run_serve(const Args& args, Console& console) {
    const auto cluster = cluster_from(args);
    const auto target = target_from(args, cluster ? &*cluster : nullptr);
    const auto login = login_from(args);
    Opened opened(args);
    require_blobs(opened.lock(), opened.blobs, opened.lock().blobs());
    Routes routes(opened.lock(), opened.blobs, target,
                  login.empty() ? "" : basic_authorization(login.username, login.password));
    Server server({args.listen, args.tls_cert, args.tls_key});
    const auto url = cat(args.tls_cert.empty() ? "http://" : "https://", server.address());
    if (!login.empty() && args.tls_cert.empty() && !server.is_loopback())
        warn("without TLS the login crosses the network in clear text; add --tls-cert and --tls-key");
    note(cat("serving ", opened.bundle.path(), " at ", url, " (", contents_of(opened.lock().plan),
             "); Ctrl-C stops it"));
    note(cat("registry: ", url, "/v2/_catalog  binaries: ", url, "/files/SHA256SUMS  Helm repository: ", url,
             "/charts"));
    console.set("url", url);
    server.run([&](const Incoming& request) { return routes.handle(request); });
}

}  // namespace

Command serve_command() {
    return {"serve",
            "[FILE]",
            "Serve a bundle as a read-only registry and Helm repository",
            {"bundle serve site.tar --listen 0.0.0.0:5000 --namespace kubesphereio"},
            {{"Options",
              {option("--listen", "ADDRESS", "IP:PORT (default 127.0.0.1:5000)", &Args::listen),
               option("--tls-cert", "FILE", "Serve HTTPS with this certificate", &Args::tls_cert),
               option("--tls-key", "FILE", "Its key", &Args::tls_key), key_option(),
               reuse_option("The base of a delta"), volumes_option()}},
             target_options(true),
             login_options()},
            run_serve};
}

}  // namespace bundle
