#include "cli/access.hpp"
#include "cli/job.hpp"
#include "cli/opened.hpp"
#include "cli/options.hpp"
#include "lock/format.hpp"

namespace bundle {
namespace {

void print_images(const Plan& plan, const Target& target, const Mirrors& mirrors, Console& console) {
    auto json = Json::array();
    std::vector<Strings> rows;
    std::map<std::string, Reference> claimed;
    for (const auto& image : plan.images) {
        const auto name = target.host.empty() ? "" : target.name_of(image);
        const auto reason = join(image.reasons, "; ");
        const auto from = mirrors.repository(image.source, image.consumer);
        json.push(Json::object({{"source", image.source.str()},
                                {"target", name.empty() ? Json() : name},
                                {"reason", reason},
                                {"consumer", image.consumer},
                                {"arches", Json::array(image.arches, &Platform::str)},
                                {"from", cat(from.registry.host, '/', from.name)}}));
        rows.push_back({image.source.str(),
                        image.arches == plan.arches() ? reason : cat(reason, " (", join(image.arches), " only)")});
        if (name.empty()) continue;
        rows.back().insert(rows.back().begin() + 1, "-> " + name);
        if (const auto [first, fresh] = claimed.emplace(name, image.source);
            !fresh && first->second != image.source) {
            warn(cat(first->second, " and ", image.source, " both become ", name,
                     "; the push is refused unless they are the same image"));
        }
    }
    console.set("images", std::move(json));
    if (!rows.empty()) console.line("Images");
    console.table(rows);
}

void print_files(const Plan& plan, const Mirrors& mirrors, Console& console) {
    auto json = Json::array();
    std::vector<Strings> rows;
    for (const auto& file : plan.files) {
        json.push(Json::object({{"id", file.id},
                                {"version", file.version},
                                {"arch", file.arch},
                                {"url", file.url},
                                {"sha256", file.sha256 ? file.sha256->hex() : Json()},
                                {"path", file.path},
                                {"reason", file.reason},
                                {"checksumFrom", file.checksum_from},
                                {"from", is_url(file.url) ? mirrors.file(file).url.shown() : file.url}}));
        rows.push_back({file.id, file.version, file.arch,
                        file.sha256 ? file.reason : cat(file.reason, " (checksum: ", file.checksum_from, ')')});
    }
    console.set("files", std::move(json));
    if (!rows.empty()) console.line("Files");
    console.table(rows);
}

void print_charts(const Plan& plan, const Target& target, Console& console) {
    auto json = Json::array();
    std::vector<Strings> rows;
    for (const auto& chart : plan.charts) {
        const auto& request = chart.request;
        if (chart.find_images && !chart.pin)
            note(cat("chart ", chart.label(), " adds its images when it is fetched: `bundle lock` shows them"));
        if (!chart.carried) continue;
        const bool named = !target.host.empty() && (chart.pin || !request.name.empty());
        json.push(Json::object({{"name", chart.pin ? chart.pin->name : request.name},
                                {"version", chart.pin ? chart.pin->version : request.version},
                                {"url", request.location},
                                {"target", named ? target.url_of(chart) : Json()},
                                {"reason", request.reason}}));
        rows.push_back({chart.label(), request.location == chart.label() ? "" : request.location, request.reason});
    }
    console.set("charts", std::move(json));
    if (!rows.empty()) console.line("Charts");
    console.table(rows);
}

void run_resolve(const Args& args, Console& console) {
    const Job job(args);
    const auto mirrors = job.mirrors();
    const auto target = args.space ? required_target(args, job.cluster()) : target_from(args, job.cluster());
    auto lock = job.plan();
    job.read_local_charts(lock);
    const auto& plan = lock.plan;
    check_naming(job.catalog, plan.summary, target);
    console.set("selection", to_json(plan.summary));
    print_images(plan, target, mirrors, console);
    print_files(plan, mirrors, console);
    print_charts(plan, target, console);
    for (const auto& entry : plan.summary.left_out) note("left out: " + entry);
    for (const auto& pattern : idle_exclusions(plan.summary)) warn(cat("--exclude ", pattern, " matches nothing"));
    console.summary(cat(contents_of(plan), " for ", join(plan.summary.arches)));
}

}  // namespace

Command resolve_command() {
    return {"resolve",
            "",
            "List what a selection needs, and why; uses no network",
            {"bundle resolve --k8s v1.28.15 --kubesphere v4.1.2", "bundle resolve -f cluster.yaml --json"},
            {selection_options(), source_options(), target_options(false)},
            run_resolve};
}

}  // namespace bundle
