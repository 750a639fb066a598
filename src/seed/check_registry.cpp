#include "seed/check_registry.hpp"

#include "base/log.hpp"
#include "registry/refusal.hpp"

namespace bundle {
namespace {

bool exists(Registry& registry, const std::string& repository, const std::string& tag) {
    try {
        return registry.head_manifest(repository, tag).exists;
    } catch (const Error& error) {
        if (error.kind == Kind::interrupted || error.kind == Kind::network) throw;
        return false;  // in a project that does not exist, or that we may not read
    }
}

/// Where a push with other settings, or KubeKey's own, would have put the image.
std::string found_elsewhere(const Site& site, Registry& registry, const Image& image, const std::string& expected) {
    Strings names;
    for (const auto& path : {site.nodes.path, site.pushed.path, std::string(), std::string("ks")}) {
        for (const auto& space : {site.nodes.space, site.pushed.space, std::string(), std::string("kubesphereio"),
                                  std::string("library")}) {
            for (const auto naming : {Naming::replace, Naming::prefix}) {
                add_once(names, cat(Target{.path = path, .space = space}.repository_of(
                                        {.pulled_as = image.pulled_as, .naming = naming}),
                                    ':', tag_of(image.source)));
            }
        }
    }
    std::erase(names, expected);
    for (const auto& arch : image.arches) names.push_back(cat(expected, '-', arch.arch));
    const auto found = std::ranges::find_if(names, [&](const std::string& name) {
        return exists(registry, cut(name, ":").first, cut(name, ":").second);
    });
    return found == names.end() ? "" : *found;
}

class RegistryCheck {
public:
    RegistryCheck(Site& site, Registry& registry, const Lock* lock)
        : site_(site),
          registry_(registry),
          lock_(lock),
          names_(site.nodes.host.empty() ? site.pushed : site.nodes) {}

    void run() {
        registry_.session().check_login();
        const auto& images = site_.needed.images;
        Progress progress("checking", images.size(), Progress::Unit::items);
        parallel_for(images.size(), registry_.session().http().width(), [&](std::size_t index) {
            check(images[index]);
            ++progress.done;
        });
        if (!unreadable_.empty())
            site_.not_checked.push_back(cat("the images in ", join(unreadable_), ", which cannot be read ",
                                            registry_.session().identity()));
        check_node_login();
    }

private:
    void check(const Image& image) {
        const auto repository = names_.repository_of(Holder::of(image));
        const auto item = cat(registry_.host(), '/', repository, ':', tag_of(image.source));
        std::optional<Manifest> manifest;
        try {
            manifest = registry_.get_manifest(repository, image.source.version());
        } catch (const Error& error) {
            if (error.kind == Kind::interrupted || error.kind == Kind::network) throw;
            if (error.kind == Kind::auth) {
                const std::lock_guard guard(mutex_);
                if (unreadable_.insert(project_of(repository)).second)
                    site_.gap("project " + project_of(repository), cat("it is private or missing: ", error.what()),
                              "add its login under spec.registry.auths, or make the project public");
                return;
            }
            if (error.kind != Kind::not_found) {
                site_.gap(item, cat("the nodes could not pull it: ", error.what()), error.hint);
                return;
            }
        }
        if (manifest) {
            check_found(image, repository, item, *manifest);
            return;
        }
        const auto other = found_elsewhere(site_, registry_, image, cat(repository, ':', tag_of(image.source)));
        const auto message = cat("not in the registry", other.empty() ? "" : "; the registry has it as " + other);
        if (image.optional) {
            warn(cat(item, ": ", message, "; the install only warns without it"));
        } else {
            site_.gap(
                item, message,
                other.empty()
                    ? cat("push a bundle that has it: `bundle push ",
                          Target{site_.pushed.host, names_.path, names_.space, site_.pushed.plain_http}.flags(),
                          '`')
                    : "push again with -f " + site_.cluster.file + ", or make the config match the push");
        }
    }

    void check_found(const Image& image, const std::string& repository, const std::string& item,
                     const Manifest& manifest) {
        if (const auto missing = lacking(image.arches, platforms_of(registry_, repository, manifest));
            !missing.empty()) {
            site_.gap(item,
                      cat("the registry lacks it for ", join(missing), ", needed by ", site_.hosts_with(missing)),
                      cat("build with -f ", site_.cluster.file, ", and push again"));
        }
        if (lock_ != nullptr) {
            const auto carried = std::ranges::find(lock_->plan.images, image.source, &Image::source);
            if (carried != lock_->plan.images.end() && carried->pinned().root.digest != manifest.self.digest) {
                warn(cat(item, " holds ", manifest.self.digest.brief(), ", not the bundle's ",
                         carried->pinned().root.digest.brief()));
            }
        }
        const std::lock_guard guard(mutex_);
        samples_.try_emplace(project_of(repository), repository, image.source.version());
    }

    /// Last, because a wrong password makes Harbor lock that user out for a moment.
    void check_node_login() {
        const auto& auths = site_.cluster.registry.auths;
        const auto auth = auths.find(site_.nodes.host.empty() ? site_.pushed.host : site_.nodes.host);
        auto login = auth == auths.end() ? Credentials{} : auth->second.login;
        if (login.found_in.empty()) login.found_in = site_.cluster.file;
        Registry as_nodes(registry_.session().http(), registry_.session().base(), login);
        for (const auto& [project, sample] : samples_) {
            if (exists(as_nodes, sample.first, sample.second)) continue;
            site_.gap("project " + project,
                      login.empty() ? cat("it is private, and spec.registry.auths has no login for ", names_.host,
                                          ", so the nodes could not pull")
                                    : cat("the nodes' login ", quote(login.username), " cannot pull from it"),
                      cat("put a login that may pull under spec.registry.auths.\"", names_.host,
                          "\", or make the project public"));
        }
    }

    Site& site_;
    Registry& registry_;
    const Lock* lock_;
    const Target& names_;
    std::mutex mutex_;
    std::set<std::string> unreadable_;
    std::map<std::string, std::pair<std::string, std::string>> samples_;  // by project: a repository and tag in it
};

}  // namespace

void check_registry(Site& site, Registry& registry, const Lock* lock) {
    RegistryCheck(site, registry, lock).run();
}

}  // namespace bundle
