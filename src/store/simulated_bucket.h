#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "store/bucket.h"

namespace lechwe {

// Buckets in memory, for tests. Any number of clients share its objects, each with faults of its own.
// Thread-safe.
class SimulatedCloud {
 public:
  enum class Request : uint8_t { kGet, kPut, kList, kDelete };
  enum class Fate : uint8_t {
    kServed,
    kRefused,    // It does nothing, and fails.
    kReplyLost,  // It is done, and fails.
    kStalled,    // It fails, and is done by the next DeliverStalled.
    kTruncated,  // A get fails half way. The others are refused.
  };
  // Asked before each request, with no lock held, so it may itself use the cloud. The name has its location.
  using Faults = std::function<Fate(Request, const std::string& name)>;

  // The cloud outlives what it opens.
  BucketOpener Opener(Faults faults = {});

  void DeliverStalled();

  // By location and name.
  std::map<std::string, std::string> Objects() const;
  void Put(const std::string& name, std::string bytes);

  // As some stores do.
  void IgnoreConditions() { ignores_conditions_ = true; }

 private:
  class Client;

  bool ignores_conditions_ = false;
  mutable std::mutex mutex_;  // Guards the rest.
  std::map<std::string, std::string> objects_;
  std::vector<std::function<Status()>> stalled_;
};

}  // namespace lechwe
