#include "tablet/data_writer.h"

#include <algorithm>

#include "base/uuid.h"
#include "lake/object_names.h"
#include "segment/segment_writer.h"
#include "tablet/history.h"

namespace lechwe {

Result<std::shared_ptr<HeldObject>> DataWriter::Create(std::string_view suffix, const Buffer& bytes,
                                                       std::span<const ObjectPart> parts) const {
  return HeldObject::Create(folder_, DataName(transaction_, NewUuid(*random_), suffix), bytes.view(), parts);
}

Result<std::shared_ptr<const SegmentFile>> DataWriter::Store(std::string_view suffix,
                                                             const EncodedSegment& segment,
                                                             Timestamp time) const {
  const std::shared_ptr<HeldObject> object = TRY(Create(suffix, segment.bytes, segment.parts));
  return std::make_shared<SegmentFile>(
      object, SegmentRef{object->name(), segment.footer, segment.rows, 0, time, segment.plain_bytes});
}

Result<NewSegment> DataWriter::WriteSegment(const Schema& schema, std::vector<RowBatch> batches,
                                            std::span<const Timestamp> births) const {
  EncodedSegment encoded = EncodeSegment(schema, std::move(batches));
  const auto [first, last] =
      births.empty() ? std::ranges::minmax_result<Timestamp>() : std::ranges::minmax(births);
  NewSegment segment{.rows = TRY(Store(kSegmentSuffix, encoded, last)), .order = std::move(encoded.order)};
  if (last <= std::max(first, horizon_)) return segment;

  std::vector<RowBatch> times;
  auto* stored = times.emplace_back(BirthsSchema().EmptyBatch()).front().Extend<Timestamp>(encoded.rows);
  // Births before the history are all alike to its readers, and store smaller as one value.
  for (const uint32_t given : segment.order) *stored++ = std::max(births[given], horizon_);
  segment.births = TRY(Store(kUndoSuffix, EncodeSegment(BirthsSchema(), std::move(times)), last));
  return segment;
}

Result<std::shared_ptr<const SegmentFile>> DataWriter::WriteUndo(const Schema& schema,
                                                                 std::vector<RowBatch> batches) const {
  Timestamp last_death = 0;
  for (const RowBatch& batch : batches) {
    last_death = std::max(last_death, std::ranges::max(batch.back().values<Timestamp>()));
  }
  return Store(kUndoSuffix, EncodeSegment(UndoSchema(schema), std::move(batches)), last_death);
}

Result<std::shared_ptr<const DeltaFile>> DataWriter::WriteDeltas(std::vector<DeletedRows> deleted) const {
  const Timestamp latest = std::ranges::max_element(deleted, {}, &DeletedRows::time)->time;
  const RedoDeltas redo{std::move(deleted)};
  const Buffer sealed = Seal(redo);
  const std::shared_ptr<HeldObject> object = TRY(Create(kRedoSuffix, sealed));
  return std::make_shared<DeltaFile>(
      DeltaFile::Of(object, {object->name(), sealed.size(), ChecksumOfSealed(sealed.view()), latest}, redo));
}

}  // namespace lechwe
