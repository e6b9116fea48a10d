#pragma once

#include <memory>

#include "base/disk.h"
#include "base/environment.h"

namespace lechwe {

// The real machine: its file system, its wall clock, a thread pool and the kernel's randomness.
// Threads start on first use. Destruction waits for every submitted task.
class SystemEnvironment {
 public:
  // Zero means one thread for each core that this process may use.
  explicit SystemEnvironment(unsigned threads = 0);
  ~SystemEnvironment();

  const Environment& get();

  // The most tasks that the executor runs at once.
  unsigned threads() const;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace lechwe
