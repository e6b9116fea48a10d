#include "segment/key_cursor.h"

#include <algorithm>
#include <ranges>

#include "segment/key_page.h"
#include "segment/merged_read.h"

namespace lechwe {

// Keys mostly ascend, so it takes the index from the present page on.
class KeyCursor::Fetcher final : public GroupFetcher {
 public:
  Fetcher(const SegmentReader& segment, std::vector<const StoredColumn*> columns)
      : segment_(segment), columns_(std::move(columns)) {}

  void MoveTo(size_t page) { page_ = page; }

 private:
  static constexpr size_t kChunksAhead = 16;

  void ListGroup(SegmentChunks& group) const override {
    for (const StoredColumn* column : columns_) {
      const auto rest = column->chunks | std::views::drop(column->pages[page_].chunk);
      for (const ChunkRef& chunk : rest | std::views::take(kChunksAhead)) {
        if (chunk.size > 0) group.emplace_back(&segment_, &chunk);
      }
    }
  }

  const SegmentReader& segment_;
  const std::vector<const StoredColumn*> columns_;
  size_t page_ = 0;
};

Result<KeyCursor> KeyCursor::Open(const SegmentReader& segment, const Schema& schema) {
  const std::optional<KeyIndex>& index = segment.footer().key_index;
  CHECK(index.has_value());
  KeyCursor cursor(segment, *index, schema);
  const KeyColumns columns = TRY(KeyColumns::Find(segment, schema));
  std::vector<const StoredColumn*> all = columns.stored;
  if (index->rows) all.push_back(&*index->rows);
  cursor.fetcher_ = std::make_shared<Fetcher>(segment, std::move(all));
  Fetcher* const fetcher = cursor.fetcher_.get();
  if (index->rows) cursor.row_column_.emplace(segment, *index->rows, fetcher);
  for (const StoredColumn* column : columns.stored) cursor.columns_.emplace_back(segment, *column, fetcher);
  return cursor;
}

Status KeyCursor::LoadPage(size_t page) {
  const Picks all = Picks::All(segment_->footer().RowsIn(page));
  fetcher_->MoveTo(page);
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
  if (!bloom_) bloom_.emplace(TRY(segment_->ReadChunk(index_->bloom, fetcher_.get())));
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
