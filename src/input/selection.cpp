#include "input/selection.hpp"

#include "input/image_list.hpp"

namespace bundle {
namespace {

/// By the keys that every such file has, so that a damaged one is not mistaken for a list of bad image names.
bool looks_like_yaml(const std::string& text) {
    const auto plain = cat('\n', replace_all(replace_all(lower(text), " ", ""), "\"", ""), '\n');
    const Strings signs = {"\napiversion:",    "{apiversion:",      "\nspec:\n",
                           "\nkind:cluster\n", "\nkind:manifest\n", "kubekey.kubesphere.io/v1"};
    return std::ranges::any_of(signs, [&](const std::string& sign) { return contains(plain, sign); });
}

void add_documents(Selection& selection, const std::vector<Yaml>& documents, const Fields& fields) {
    const auto clusters_before = selection.clusters.size();
    std::optional<KubesphereConfig> kubesphere;
    bool understood = false;
    for (const auto& document : documents) {
        fields.refuse_pasted(document);
        const auto typed = trim(document["kind"].text);
        const auto kind = lower(typed);
        if (kind == "cluster") {
            selection.clusters.push_back(read_cluster(document, fields));
        } else if (kind == "manifest") {
            selection.manifests.push_back(read_kubekey_manifest(document, fields));
        } else if (kind == "clusterconfiguration" ||
                   (kind == "configmap" && document.at("metadata.labels.version").present())) {
            kubesphere = read_kubesphere_config(document, fields);
        } else {
            const auto guess = nearest(typed, {"Cluster", "Manifest", "ClusterConfiguration"});
            if (guess || kind.empty())
                fields.fail(document, "this document's kind is missing or misspelt",
                            cat("write `kind: ", guess.value_or("Cluster"), "` at the left margin"));
            continue;
        }
        understood = true;
    }
    if (!understood) {
        fields.fail({}, "it holds no Cluster, Manifest or ClusterConfiguration of KubeKey v1 to v3",
                    "give one of those, an image list or a lock");
    }
    if (kubesphere)
        (selection.clusters.size() > clusters_before ? selection.clusters.back().kubesphere
                                                     : selection.kubesphere_config) = kubesphere;
}

}  // namespace

void add_input(Selection& selection, const std::string& text, const Path& file, Problems& problems) {
    problems.attempt(file, [&] {
        if (text.find('\0') != std::string::npos) {
            throw Error(Kind::input, "it is not a text file",
                        "give an image list, a KubeKey Cluster or Manifest, a lock or an archive; save a "
                        "spreadsheet as plain text");
        }
        if (looks_like_yaml(text)) {
            add_documents(selection, parse_yaml(text, file), Fields(file, problems));
        } else {
            std::ranges::move(read_image_list(text, file, problems), std::back_inserter(selection.images));
        }
    });
}

}  // namespace bundle
