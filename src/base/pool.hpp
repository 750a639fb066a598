#pragma once

#include <cstddef>
#include <functional>

namespace bundle {

/// How many workers may run. It is asked again as work goes on, so the answer may grow.
using Width = std::function<std::size_t()>;

/// Runs `work(0)` to `work(count - 1)`, started in that order. After an exception no further work starts, and
/// the first exception is thrown once the running work has ended.
void parallel_for(std::size_t count, const Width& width, const std::function<void(std::size_t)>& work);

std::size_t core_count();

}  // namespace bundle
