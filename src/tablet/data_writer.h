#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "base/environment.h"
#include "tablet/tablet_version.h"

namespace lechwe {

// Their ids come when they join a version.
struct NewSegment {
  std::shared_ptr<const SegmentFile> rows;
  std::shared_ptr<const SegmentFile> births;  // Null if the history needs none.
  std::vector<uint32_t> order;                // For each stored row, its index among those given.
};

// Writes the data files of one transaction on one tablet. They are deleted unless a published version has
// them.
class DataWriter {
 public:
  // What happened up to `horizon` need not be remembered.
  DataWriter(std::shared_ptr<Folder> folder, Id transaction, Timestamp horizon, Random& random)
      : folder_(std::move(folder)), transaction_(transaction), horizon_(horizon), random_(&random) {}

  Timestamp horizon() const { return horizon_; }

  // `births` has a time for each row, or is empty if the commit is to give them one.
  Result<NewSegment> WriteSegment(const Schema& schema, std::vector<RowBatch> batches,
                                  std::span<const Timestamp> births) const;
  // Takes rows of UndoSchema(schema).
  Result<std::shared_ptr<const SegmentFile>> WriteUndo(const Schema& schema,
                                                       std::vector<RowBatch> batches) const;
  Result<std::shared_ptr<const DeltaFile>> WriteDeltas(std::vector<DeletedRows> deleted) const;

 private:
  Result<std::shared_ptr<HeldObject>> Create(std::string_view suffix, const Buffer& bytes,
                                             std::span<const ObjectPart> parts = {}) const;
  Result<std::shared_ptr<const SegmentFile>> Store(std::string_view suffix, const EncodedSegment& segment,
                                                   Timestamp time) const;

  std::shared_ptr<Folder> folder_;
  Id transaction_;
  Timestamp horizon_;
  Random* random_;
};

}  // namespace lechwe
