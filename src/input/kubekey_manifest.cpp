#include "input/kubekey_manifest.hpp"

#include "base/version.hpp"
#include "input/cluster.hpp"

namespace bundle {
namespace {

void read_components(const Yaml& node, const Fields& fields, std::vector<KubekeyManifest::Component>& components) {
    fields.section(node, "helm cni etcd containerRuntimes crictl docker-registry harbor docker-compose calicoctl");
    const auto version_of = [&](const char* key) {
        return fields.word(fields.section(node[key], "version")["version"]);
    };
    for (const auto& [key, id] : {std::pair{"helm", "helm"},
                                  {"cni", "kubecni"},
                                  {"etcd", "etcd"},
                                  {"crictl", "crictl"},
                                  {"calicoctl", "calicoctl"}}) {
        if (const auto version = version_of(key); !version.empty()) components.push_back({id, version});
    }
    for (const auto& runtime : fields.list(node["containerRuntimes"])) {
        const auto type = fields.choice(fields.section(runtime, "type version")["type"],
                                        {"docker", "containerd", "crio", "isula"}, "");
        if (type != "docker" && type != "containerd") continue;
        components.push_back({type, fields.word(runtime["version"])});
        components.push_back({type == "docker" ? "cri-dockerd" : "runc", ""});
    }
    // For these three a version is only a switch: KubeKey fetches its own.
    if (!version_of("docker-registry").empty()) components.push_back({"registry", ""});
    if (!version_of("harbor").empty()) components.push_back({"harbor", ""});
    if (!version_of("docker-compose").empty()) {
        components.push_back({"compose", ""});
        components.push_back({"docker", ""});
    }
}

void read_system(const Yaml& node, const Fields& fields, KubekeyManifest& manifest) {
    fields.section(node, "arch type id version osImage repository");
    const auto id = fields.word(node["id"]), version = fields.word(node["version"]);
    const auto arch = read_arch(node["arch"], fields).arch;
    const auto& iso = fields.section(node.at("repository.iso"), "localPath url checksum");
    const auto local = trim(fields.text(iso["localPath"])), url = fields.word(iso["url"]),
               checksum = fields.word(iso["checksum"]);
    if (local.empty() && url.empty()) {
        fields.warn(node, cat(id, ' ', version, ' ', arch, " has no ISO, so its OS packages are not included"));
        return;
    }
    fields.attempt(iso, [&] {
        const bool use_local = !local.empty() && (url.empty() || is_file(fields.locate(local)));
        auto request = FileRequest::parse(use_local ? fields.locate(local).string() : url);
        if (!checksum.empty()) request.sha256 = Digest::from_hex(after_last(checksum, ':'));
        request.id = "iso";
        request.version = cat(id, '-', version);
        request.arch = arch;
        request.path = cat("repository/", arch, '/', id, '/', version, '/', request.version, '-', arch, ".iso");
        request.reason = cat("OS packages listed in ", manifest.file);
        if (!is_safe_relative(request.path))
            throw Error(Kind::input, "this system's id or version is missing or odd",
                        "give ID and VERSION_ID as in its /etc/os-release");
        manifest.isos.push_back(std::move(request));
    });
}

}  // namespace

KubekeyManifest read_kubekey_manifest(const Yaml& document, const Fields& fields) {
    KubekeyManifest manifest{.file = fields.file_name()};
    fields.section(document, "apiVersion kind metadata spec status");
    const auto& spec = fields.section(document["spec"],
                                      "arches operatingSystems kubernetesDistributions components images registry");
    if (spec.is_null()) fields.fail(document, "the Manifest has no spec", "check its indentation");
    for (const auto& arch : fields.list(spec["arches"])) {
        fields.attempt(arch, [&] { add_once(manifest.arches, Platform::parse(fields.word(arch))); });
    }
    for (const auto& distribution : fields.list(spec["kubernetesDistributions"])) {
        fields.choice(fields.section(distribution, "type version")["type"], {"kubernetes", "k3s", "k8e"}, "");
        if (const auto version = with_v(fields.word(distribution["version"])); !version.empty())
            add_once(manifest.kubernetes, version);
    }
    read_components(spec["components"], fields, manifest.components);
    for (const auto& system : fields.list(spec["operatingSystems"])) read_system(system, fields, manifest);
    for (const auto& image : fields.list(spec["images"])) {
        const auto text = trim(fields.text(image));
        if (text.empty()) continue;
        fields.attempt(image, [&] {
            manifest.images.push_back(ImageRequest::parse(text, fields.where(image), "listed in " + manifest.file));
        });
    }
    manifest.auths = read_auths(fields.section(spec["registry"], "auths")["auths"], fields);
    return manifest;
}

}  // namespace bundle
