#include "segment/point_reader.h"

#include "segment/key_cursor.h"

namespace lechwe {

struct PointReader::State {
  const SegmentReader& segment;
  std::shared_ptr<const RowLayout> layout;
  std::vector<const StoredColumn*> columns;
};

PointReader::PointReader(std::unique_ptr<const State> state) : state_(std::move(state)) {}
PointReader::PointReader(PointReader&&) noexcept = default;
PointReader& PointReader::operator=(PointReader&&) noexcept = default;
PointReader::~PointReader() = default;

Result<PointReader> PointReader::Open(const SegmentReader& segment, std::shared_ptr<const RowLayout> layout) {
  std::vector<const StoredColumn*> columns;
  for (const ColumnSchema& column : layout->schema().columns) {
    columns.push_back(TRY(segment.FindColumn(column)));
  }
  return PointReader(std::make_unique<State>(segment, std::move(layout), std::move(columns)));
}

void PointReader::Prefetch(uint64_t /*hash*/) const {}

Result<std::optional<uint32_t>> PointReader::Find(std::string_view key, uint64_t hash) const {
  return TRY(KeyCursor::Open(state_->segment, state_->layout->schema())).Find(key, hash);
}

Status PointReader::ReadRow(uint32_t row, Buffer& out) const {
  const uint32_t page_rows = state_->segment.footer().page_rows;
  const uint32_t slot = row % page_rows;
  RowBatch values = state_->layout->schema().EmptyBatch();
  for (size_t i = 0; i < values.size(); ++i) {
    ColumnCursor cursor(state_->segment, *state_->columns[i]);
    TRY(cursor.Seek(row / page_rows)).Read(Picks({&slot, 1}), values[i]);
  }
  out.Append(state_->layout->Pack(values).bytes());
  return {};
}

}  // namespace lechwe
