#pragma once

#include "catalog/catalog.hpp"
#include "catalog/plan.hpp"
#include "input/selection.hpp"

namespace bundle {

/// Everything that the selection needs, with no network. It reports each default that it takes, and throws all
/// problems together. `locked` holds what came from locks and archives. Charts have not yet brought their images.
Plan make_plan(const Selection& selection, const Catalog& catalog, Plan locked = {});

}  // namespace bundle
