#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <mutex>
#include <string>
#include <vector>

#include "store/object_store.h"

namespace lechwe {

// Objects and folders that this process no longer needs. They wait here so that no query pays for deleting
// them, and so that readers in other processes can finish. Thread-safe.
class Garbage {
 public:
  // A full name. A folder's ends in '/'.
  void Add(std::string name);

  // Deletes what has waited for `grace()` microseconds, counted from the first call that saw it. `grace` is
  // asked after the garbage is gathered, so a reader that comes later cannot need any of it.
  //
  // A name that fails is not tried again, since by then it might name something new.
  Status Collect(ObjectStore& store, int64_t now_micros, const std::function<int64_t()>& grace);

  // Instead of Collect, for a caller that deletes them itself.
  std::vector<std::string> TakeAll();

  bool empty() const;

 private:
  struct Waiting {
    std::string name;
    int64_t since_micros;
  };

  mutable std::mutex collecting_mutex_;  // Guards the next one. Taken first.
  std::deque<Waiting> waiting_;
  mutable std::mutex adding_mutex_;  // Guards the next one.
  std::vector<std::string> added_;
};

}  // namespace lechwe
