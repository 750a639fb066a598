#pragma once

#include "registry/session.hpp"

namespace bundle {

/// Turns a registry's unwanted answer into its real cause and the next step. Harbor's statuses mislead: a missing
/// project is a 401, a full quota a 403.
Error refusal(Session& session, const Response& response, const Access& access);

std::string project_of(const std::string& repository);

}  // namespace bundle
