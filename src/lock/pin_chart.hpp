#pragma once

#include "lock/locker.hpp"

namespace bundle {

/// Fetches the chart and pins it. Its manifest, and the images that it brings, go into `lock`.
void pin_chart(Chart& chart, LockContext& context, Lock& lock);

}  // namespace bundle
