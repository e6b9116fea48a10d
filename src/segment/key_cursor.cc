#include "segment/key_cursor.h"

#include <algorithm>
#include <ranges>

#include "segment/key_page.h"

namespace lechwe {

Result<KeyCursor> KeyCursor::Open(const SegmentReader& segment, const Schema& schema) {
  const std::optional<KeyIndex>& index = segment.footer().key_index;
  CHECK(index.has_value());
  KeyCursor cursor(segment, *index, schema);
  if (index->rows) cursor.row_column_.emplace(segment, *index->rows);
  const KeyColumns columns = TRY(KeyColumns::Find(segment, schema));
  for (const StoredColumn* column : columns.stored) cursor.columns_.emplace_back(segment, *column);
  return cursor;
}

Status KeyCursor::LoadPage(size_t page) {
  const Picks all = Picks::All(segment_->footer().RowsIn(page));
  RowBatch values;
  for (ColumnCursor& cursor : columns_) {
    TRY(cursor.Seek(page)).Read(all, values.emplace_back(cursor.column().type.layout()));
  }
  if (row_column_) {
    const Page rows = TRY(row_column_->Seek(page));
    rows_.Truncate(0);
    rows.Read(all, rows_);
  }
  keys_ = encoder_.EncodeKeyColumns(values);
  page_ = page;
  slot_ = 0;
  return {};
}

uint32_t KeyCursor::row() const {
  return row_column_ ? rows_.At<int32_t>(slot_) : (page_ * segment_->footer().page_rows) + slot_;
}

Result<std::optional<uint32_t>> KeyCursor::Find(std::string_view key, uint64_t hash) {
  if (key < first_key() || key > last_key()) return std::nullopt;
  if (!bloom_) bloom_.emplace(TRY(segment_->ReadChunk(index_->bloom)));
  if (!bloom_->MayContain(hash)) return std::nullopt;

  const auto key_at = [this](size_t slot) { return keys_.At<std::string_view>(slot); };
  if (keys_.size() == 0 || key < key_at(0) || key > key_at(keys_.size() - 1)) {
    const auto after = std::ranges::upper_bound(index_->first_keys, key);
    const size_t page = after - index_->first_keys.begin() - 1;
    if (keys_.size() == 0 || page != page_) TRY(LoadPage(page));
  }
  // A load that replaces a stretch of rows asks for each next key.
  if (slot_ + 1 < keys_.size() && key_at(slot_ + 1) == key) {
    ++slot_;
    return row();
  }
  slot_ = *std::ranges::lower_bound(std::views::iota(size_t{0}, keys_.size() - 1), key, {}, key_at);
  return key_at(slot_) == key ? std::optional(row()) : std::nullopt;
}

Result<bool> KeyCursor::Next() {
  if (++slot_ < keys_.size()) return true;
  const size_t page = keys_.size() == 0 ? 0 : page_ + 1;
  if (page == index_->first_keys.size()) return false;
  TRY(LoadPage(page));
  return true;
}

}  // namespace lechwe
