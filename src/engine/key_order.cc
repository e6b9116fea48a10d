#include "engine/key_order.h"

#include <algorithm>
#include <ranges>

namespace lechwe {

Result<KeyOrder> KeyOrder::Open(const SegmentReader& segment, const Schema& schema,
                                const KeyEncoder& encoder) {
  KeyOrder order(segment.footer(), encoder);
  if (const std::optional<KeyIndex>& index = segment.footer().key_index; index && index->rows) {
    order.row_column_.emplace(segment, *index->rows);
    for (const StoredColumn& column : index->sorted_columns) order.columns_.emplace_back(segment, column);
  } else {
    for (const ColumnId id : ScanKey(schema)) {
      order.columns_.emplace_back(segment, *TRY(segment.FindColumn(schema.column(id))));
    }
  }
  for (const ColumnCursor& cursor : order.columns_) order.cells_.emplace_back(cursor.column().type.layout());
  order.values_.resize(order.columns_.size());
  return order;
}

Result<std::string_view> KeyOrder::KeyAt(uint32_t rank) {
  const uint32_t page = rank / footer_->page_rows;
  const uint32_t slot = rank % footer_->page_rows;
  if (slot == 0 && footer_->key_index) return footer_->key_index->first_keys[page];
  for (size_t part = 0; part < columns_.size(); ++part) {
    cells_[part].Truncate(0);
    TRY(columns_[part].Seek(page)).Read(Picks(std::span(&slot, 1)), cells_[part]);
    values_[part] = cells_[part].ValueAt(0);
  }
  key_.clear();
  encoder_->EncodeValues(values_, key_);
  return key_;
}

Result<uint32_t> KeyOrder::LowerBound(std::string_view key, uint32_t begin, uint32_t end) {
  if (const std::optional<KeyIndex>& index = footer_->key_index) {
    if (key > index->last_key) return end;
    const size_t pages_below = std::ranges::lower_bound(index->first_keys, key) - index->first_keys.begin();
    if (pages_below == 0) return begin;
    end = std::clamp<size_t>(pages_below * footer_->page_rows, begin, end);
    begin = std::clamp<size_t>((pages_below - 1) * footer_->page_rows, begin, end);
  }
  while (begin < end) {
    const uint32_t middle = begin + ((end - begin) / 2);
    if (TRY(KeyAt(middle)) < key) {
      begin = middle + 1;
    } else {
      end = middle;
    }
  }
  return begin;
}

Result<std::vector<uint32_t>> KeyOrder::RowsAt(uint32_t begin, uint32_t end) {
  Column stored(Layout::kInt32);
  std::vector<uint32_t> slots;
  while (begin < end) {
    const uint32_t first = begin % footer_->page_rows;
    slots.assign_range(std::views::iota(first, std::min(footer_->page_rows, first + (end - begin))));
    TRY(row_column_->Seek(begin / footer_->page_rows)).Read(Picks(slots), stored);
    begin += slots.size();
  }
  std::vector<uint32_t> rows(std::from_range, stored.values<uint32_t>());
  std::ranges::sort(rows);
  return rows;
}

}  // namespace lechwe
