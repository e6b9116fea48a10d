#pragma once

#include <cstddef>
#include <functional>

#include "base/environment.h"
#include "base/error.h"

namespace lechwe {

// Runs task(0) to task(count - 1), on this thread and on the executor's, and waits. So a busy executor only
// slows it down. After a failure, tasks that have not begun are skipped.
Status RunInParallel(Executor& executor, size_t count, const std::function<Status(size_t)>& task);

}  // namespace lechwe
