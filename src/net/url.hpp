#pragma once

#include <string>
#include <string_view>

namespace bundle {

/// An http or https URL. A login written into it is kept apart, and is in neither string form.
struct Url {
    static Url parse(std::string_view text);
    /// Where a Location header or a link, absolute or relative, leads from here.
    Url resolve(std::string_view reference) const;

    bool secure() const { return scheme == "https"; }
    /// The host without its port.
    std::string hostname() const;
    std::string origin() const { return scheme + "://" + host; }
    std::string str() const { return origin() + path + (query.empty() ? "" : "?" + query); }
    /// Without the query, which may be a signature.
    std::string shown() const { return origin() + path; }
    /// With only those query parameters whose names rule out a secret: the form to keep in a lock.
    std::string recorded() const;
    Url with_query(std::string_view name, std::string_view value) const;

    std::string scheme, host, path, query, user, password;
};

bool is_url(std::string_view text);

}  // namespace bundle
