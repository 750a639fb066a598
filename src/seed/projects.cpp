#include "seed/projects.hpp"

#include "base/log.hpp"
#include "registry/refusal.hpp"

namespace bundle {

Projects::Projects(Session& session, std::vector<Destination>& destinations, Problems& problems)
    : session_(session), harbor_(session), problems_(problems) {
    if (!session.is_harbor()) return;
    if (session.credentials().empty()) {
        throw Error(
            Kind::auth, cat(session.base().host, " is a Harbor, which takes no push without a login"),
            "give --username with --password-stdin, set BUNDLE_USERNAME and BUNDLE_PASSWORD, or `docker login`");
    }
    for (auto& destination : destinations) {
        const auto project = project_of(destination.repository);
        if (contains(destination.repository, "/") && Harbor::is_project_name(project)) {
            exists_.try_emplace(project);
            continue;
        }
        const auto why = contains(destination.repository, "/")
                             ? cat(quote(project), " is not a name that Harbor allows a project")
                             : cat(destination.name(), " has no project in it, which Harbor needs");
        problems.add(
            Error(Kind::refused, why, "add --namespace PROJECT, or put a project in --registry HOST/PROJECT")
                .about(destination.label));
        destination.state = Destination::State::failed;
    }
    std::vector<decltype(exists_)::value_type*> entries;
    entries.reserve(exists_.size());
    for (auto& entry : exists_) entries.push_back(&entry);
    parallel_for(entries.size(), session.http().width(),
                 [&](std::size_t index) { entries[index]->second = harbor_.has_project(entries[index]->first); });
    // Without even the right to pull, every tag would be refused one by one.
    for_each_written(destinations, [&](const std::string& project, const std::string& repository) {
        if (exists_.at(project) == true && session_.grants({repository}) == false)
            require_push(project, repository, false);
        if (!exists_.at(project) && session_.grants({repository}) == false) exists_.at(project) = false;
    });
}

bool Projects::is_missing(const std::string& repository) const {
    const auto found = exists_.find(project_of(repository));
    return found != exists_.end() && found->second == false;
}

void Projects::for_each_written(std::vector<Destination>& destinations,
                                const std::function<void(const std::string&, const std::string&)>& check) const {
    std::map<std::string, bool> passed;
    for (auto& destination : destinations) {
        const auto project = project_of(destination.repository);
        if (!destination.pending() || !exists_.contains(project)) continue;
        if (!passed.contains(project))
            passed[project] =
                problems_.attempt("project " + project, [&] { check(project, destination.repository); });
        if (!passed[project]) destination.state = Destination::State::failed;
    }
}

void Projects::require_push(const std::string& project, const std::string& repository, bool created) const {
    if (session_.grants({repository, true}) != false) return;
    throw Error(Kind::auth,
                cat(session_.base().host, created ? " has the project now, but" : "", " denies push access to ",
                    quote(project), ' ', session_.identity()),
                "give that account the Developer role in the project, or a robot the permission repository:push");
}

void Projects::check_writable(std::vector<Destination>& destinations, bool has_signatures) {
    if (exists_.empty() || std::ranges::none_of(destinations, &Destination::pending)) return;
    if (harbor_.read_only()) {
        throw Error(Kind::refused, cat(session_.base().host, " is in read-only mode"),
                    "wait for its garbage collection or maintenance to end, then run the same command again");
    }
    for_each_written(destinations, [&](const std::string& project, const std::string& repository) {
        if (is_missing(repository)) return;
        require_push(project, repository, false);
        const auto about = harbor_.project(project);
        if (about && about->proxy_cache)
            throw Error(Kind::refused, "it is a proxy-cache project, which takes no pushes",
                        "choose another project with --namespace");
        if (about && about->demands_signatures && !has_signatures)
            warn(cat("project ", project,
                     " lets only signed images be pulled, and these carry no signatures; build with --signatures"));
        if (const auto quota = harbor_.quota(project)) quotas_[project] = *quota;
        if (!about)
            note(cat("this account cannot read the settings of project ", project,
                     ", so its quota is not checked beforehand"));
    });
}

void Projects::check_quota(std::vector<Destination>& destinations,
                           const std::map<std::string, std::uint64_t>& bytes) const {
    for_each_written(destinations, [&](const std::string& project, const std::string&) {
        const auto quota = quotas_.find(project);
        if (quota == quotas_.end() || !bytes.contains(project)) return;
        const auto left = quota->second.limit - std::min(quota->second.limit, quota->second.used);
        if (bytes.at(project) <= left) return;
        throw Error(Kind::refused,
                    cat("its quota has ", human_size(left), " left of ", human_size(quota->second.limit), ", and ",
                        human_size(bytes.at(project)), " are to be added"),
                    "raise the quota or delete old images; if the project holds these layers under other names, "
                    "--force tries all the same");
    });
}

Strings Projects::create(std::vector<Destination>& destinations, bool is_public, bool dry_run) {
    Strings created;
    for_each_written(destinations, [&](const std::string& project, const std::string& repository) {
        if (!is_missing(repository)) return;
        if (dry_run || harbor_.create_project(project, is_public)) created.push_back(project);
        if (dry_run) return;
        session_.forget_tokens();
        require_push(project, repository, true);
    });
    return created;
}

}  // namespace bundle
