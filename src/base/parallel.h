#pragma once

#include <cstddef>
#include <functional>

#include "base/environment.h"
#include "base/error.h"

namespace lechwe {

// Runs task(0) to task(count - 1) on the executor and waits. After a failure, tasks that have not begun are
// skipped. Must not be called from one of the executor's own tasks.
Status RunInParallel(Executor& executor, size_t count, const std::function<Status(size_t)>& task);

}  // namespace lechwe
