#pragma once

#include "catalog/catalog.hpp"
#include "catalog/plan.hpp"
#include "net/url.hpp"

namespace bundle {

/// Where things are really fetched from: --mirror and --zone. Plans and locks keep canonical names only.
class Mirrors {
public:
    struct Repository {
        Url registry;
        std::string name;
    };
    struct Download {
        Url url;
        std::string member;  // of the tarball at `url`, if the file is not served as it is
    };

    /// FROM=TO
    void add(std::string_view rule);
    void use_zone(const Catalog& catalog, const std::string& zone);
    /// Keeps the login or signed query that the plan's form of this URL has lost.
    void keep_private(const std::string& url);
    /// Those URLs, with their queries.
    Strings private_urls() const;

    Repository repository(const Reference& source, const std::string& consumer) const;
    Download file(const FileItem& file) const;
    Url url(const std::string& canonical) const;
    /// The inverse of `url`, for links that a mirror writes with its own address.
    std::string canonical(const Url& url) const;

private:
    using Table = std::vector<std::pair<std::string, std::string>>;
    static std::optional<std::string> rewrite(const Table& table, const std::string& name);
    std::optional<std::string> mirrored_url(const std::string& url) const;
    const Rule* zone_rule(const std::string& field, const std::string& value) const;

    Table mirrors_, zone_urls_, private_urls_;
    std::vector<Rule> zone_;
};

}  // namespace bundle
