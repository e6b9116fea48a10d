#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "engine/records.h"
#include "store/bucket.h"

namespace lechwe {

// The one object of a bucket that changes, and only by compare-and-swap. It is a checkpoint of the bucket's
// tables and the writer's claim in one, so a writer that has been deposed can commit nothing there.
struct Head {
  static constexpr std::string_view kMagic = "LHED";

  // Stored: append only.
  enum class Stage : uint8_t {
    kOpen,      // Its writer's directory may have later changes.
    kClosed,    // It has none.
    kTidy,      // Nor does the bucket hold objects that this does not account for.
    kReleased,  // The volume was dropped. Any database may have the location.
  };

  std::string cluster;
  uint64_t epoch = 0;     // Counts the writers.
  uint64_t writer = 0;    // See KnownWriter.
  uint64_t sequence = 0;  // Counts this writer's attempts, so that no two heads are alike.
  Stage stage = Stage::kOpen;
  VolumeDefinition volume;  // Without the bucket's settings.
  Checkpoint tables;
  std::vector<record::CarriedWrites> carried;
  // Objects and folders that no later head will name, each with the time of the first head that did not.
  std::map<std::string, int64_t> doomed;

  auto Fields(this auto& self) {
    return std::tie(self.cluster, self.epoch, self.writer, self.sequence, self.stage, self.volume,
                    self.tables, self.carried, self.doomed);
  }
};

// What a bucket had when it was asked.
struct FoundHead {
  std::optional<Head> head;
  std::string tag;  // Empty without one.
  Buffer bytes;     // The head refers to them.

  static Result<FoundHead> Read(Bucket& bucket);

  // As a member of a lineage.
  KnownWriter writer() const { return head ? KnownWriter{head->writer, head->tables.time} : KnownWriter{}; }
  bool IsIn(const Lineage& lineage) const;
  bool has_database() const { return head && head->stage != Head::Stage::kReleased; }
};

// Without a slash at its end.
std::string NormalLocation(std::string location);

// The record that brings a bucket into a database as `volume`, with what it holds. If it holds a database,
// the volume gets the id that it had there. Refuses one that was not closed, unless it is forced.
Result<record::AddVolume> PlanTakeover(const FoundHead& found, VolumeDefinition volume, bool is_forced);

// The first record of a new database whose default volume is that bucket.
Result<record::Start> PlanStart(const FoundHead& found, std::string location, bool is_forced, Random& random);

// Writes, reads, lists and deletes an object, and fails unless the store enforces both kinds of conditional
// write.
Status ProveBucket(Bucket& bucket, Random& random);

}  // namespace lechwe
