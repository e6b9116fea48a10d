#include "store/remote_store.h"

#include "base/parallel.h"

namespace lechwe {

Status RunOverlapped(ObjectStore& store, size_t count, const std::function<Status(size_t)>& task) {
  if (RemoteStore* remote = store.remote()) return RunInParallel(remote->waiters(), count, task);
  for (size_t i = 0; i < count; ++i) TRY(task(i));
  return {};
}

}  // namespace lechwe
