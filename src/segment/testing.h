#pragma once

#include <map>
#include <numeric>
#include <optional>

#include "base/hash.h"
#include "base/simulated_disk.h"
#include "schema/key_encoding.h"
#include "schema/testing.h"
#include "segment/point_reader.h"
#include "segment/segment_writer.h"
#include "store/directory_store.h"

namespace lechwe {

// A segment of a random table with a unique key, on a simulated disk, beside its rows.
class ModelSegment {
 public:
  static constexpr const char* kName = "a.dat";

  ModelSegment(Rng& rng, size_t rows, size_t value_columns) {
    schema_.model = KeyModel::kUnique;
    const size_t key_columns = 1 + (rng() % 3);
    RowBatch batch;
    for (size_t position = 0; position < key_columns + value_columns; ++position) {
      const bool is_key = position < key_columns;
      Type type = kTypeOfEachLayout[rng() % kTypeOfEachLayout.size()];
      if (is_key && IsFloatLayout(type.layout())) type = {TypeKind::kBigInt};
      const bool nullable = rng() % (is_key ? 5 : 2) == 0;
      const ColumnId id = schema_.AddColumn({.type = type, .nullable = nullable});
      if (is_key) schema_.key.push_back(id);
      if (!IsFloatLayout(type.layout()) && rng() % 10 == 0) schema_.order_by = {id};
      if (rng() % 3 == 0) schema_.bloom_columns.push_back(id);
      batch.push_back(ToColumn(type.layout(), RandomValues(rng, type.layout(), rows, nullable)));
    }
    // Some of the rows are left out, for the sake of their keys.
    const Column keys = KeyEncoder(schema_, schema_.key).EncodeRows(batch);
    std::vector<uint32_t> kept;
    for (uint32_t row = 0; row < rows; ++row) {
      rows_by_key_[std::string(keys.At<std::string_view>(row))];
      if (row == 0 || rng() % 8 != 0) kept.push_back(row);
    }
    std::vector<RowBatch> batches;
    batches.push_back(TakeRows(batch, kept));
    const EncodedSegment encoded = EncodeSegment(schema_, std::move(batches));
    std::vector<uint32_t> stored;
    for (const uint32_t given : encoded.order) {
      rows_by_key_[std::string(keys.At<std::string_view>(kept[given]))] = stored.size();
      stored.push_back(kept[given]);
    }
    rows_ = TakeRows(batch, stored);
    footer_ = encoded.footer;
    CHECK(store_.Create(kName, encoded.bytes.view()).has_value());
  }

  const Schema& schema() const { return schema_; }
  // In stored order.
  const RowBatch& rows() const { return rows_; }
  // With some keys that no row has.
  const std::map<std::string, std::optional<uint32_t>>& rows_by_key() const { return rows_by_key_; }
  const FooterRef& footer() const { return footer_; }

  Result<SegmentReader> Open(MemoryCache& cache) {
    return SegmentReader::Open(store_, cache, kName, footer_);
  }
  void FlipByte(uint64_t offset) { disk_.FlipByte(Path("store") / kName, offset); }

  // Whether the reader gives the right answer for one of those keys.
  Result<bool> GetsRightly(const SegmentReader& segment, const PointReader& reader,
                           const std::string& key) const {
    const KeyIndex& index = segment.footer().key_index.value();
    const bool is_in_range = index.first_keys.front() <= key && key <= index.last_key;
    // With another's hash, an absent key passes the Bloom filter.
    const std::string& passing = rows_by_key_.at(key) ? key : index.last_key;
    const std::optional<uint32_t> row = is_in_range ? TRY(reader.Find(key, Hash(passing))) : std::nullopt;
    if (row != rows_by_key_.at(key)) return false;
    if (!row) return true;
    constexpr std::string_view kEarlier = "odd";
    Buffer packed(kEarlier);
    TRY(reader.ReadRow(*row, packed));
    const RowLayout layout(schema_);
    for (size_t position = 0; position < rows_.size(); ++position) {
      const Value value = layout.ValueAt(packed.data() + kEarlier.size(), position);
      if (!IsIdentical(value, rows_[position].ValueAt(*row))) return false;
    }
    return packed.view().starts_with(kEarlier);
  }

 private:
  Schema schema_;
  RowBatch rows_;
  std::map<std::string, std::optional<uint32_t>> rows_by_key_;
  FooterRef footer_;
  SimulatedDisk disk_{1};
  DirectoryStore store_{disk_, "store"};
};

}  // namespace lechwe
