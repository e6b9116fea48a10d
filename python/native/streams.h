#pragma once

#include <functional>
#include <memory>

#include "result.h"

// Arrow's streams in capsules, as its PyCapsule interface has them.
namespace lechwe::python {

Ref MakeStreamCapsule(std::shared_ptr<SharedRows> rows);

// Takes the stream out of a capsule, and calls `write` with it, without the GIL. `write` releases the stream.
// A signal handler that raises makes the stream fail. Returns its rows' count.
int64_t WriteFromCapsule(Connection& connection, PyObject* capsule,
                         const std::function<void(ArrowArrayStream*)>& write);

}  // namespace lechwe::python
