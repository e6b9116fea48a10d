#include "tablet/scan_needs.h"

#include <algorithm>

namespace lechwe {
namespace {

bool HasLiveRows(const Morsel& morsel, size_t page) {
  if (!morsel.segment->live) return true;
  const Footer& footer = morsel.reader->footer();
  const std::span words(morsel.segment->live->data() + (page * footer.page_rows / 64),
                        WordsFor(footer.RowsIn(page)));
  return std::ranges::any_of(words, [](uint64_t word) { return word != 0; });
}

void DropRepeatedLast(SegmentChunks& chunks) {
  if (chunks.size() > 1 && chunks.back().chunk == chunks[chunks.size() - 2].chunk) chunks.pop_back();
}

}  // namespace

ScanNeeds::ScanNeeds(const Schema& schema, const std::vector<ColumnId>& columns,
                     std::vector<Predicate> predicates) {
  for (const ColumnId id : columns) {
    if (id != kRowIdColumn) AddColumn(schema.column(id));
  }
  returned_ = columns_.size();
  for (Predicate& predicate : predicates) {
    const size_t position = AddColumn(schema.column(predicate.column()));
    predicates_.emplace_back(position, std::move(predicate));
  }
}

size_t ScanNeeds::AddColumn(const ColumnSchema& column) {
  const size_t position = std::ranges::find(columns_, column.id, &ColumnSchema::id) - columns_.begin();
  if (position == columns_.size()) columns_.push_back(column);
  return position;
}

bool ScanNeeds::MarkColumnsRead(const std::vector<const StoredColumn*>& stored, size_t page,
                                std::vector<bool>& is_read) const {
  is_read.assign(returned_, true);
  is_read.resize(columns_.size());
  for (const auto& [position, predicate] : predicates_) {
    const Coverage coverage = predicate.Covers(stored[position]->pages[page].zone);
    if (coverage == Coverage::kNone) return false;
    if (coverage == Coverage::kSome) is_read[position] = true;
  }
  return true;
}

Result<ScanNeeds::Lists> ScanNeeds::List(const std::vector<Morsel>& morsels) const {
  Lists lists{std::vector<SegmentChunks>(columns_.size()), std::vector<SegmentChunks>(columns_.size())};
  std::vector<const StoredColumn*> stored;
  std::vector<bool> is_read;
  for (const Morsel& morsel : morsels) {
    const SegmentReader& segment = *morsel.reader;
    if (segment.remote() == nullptr) continue;
    stored.clear();
    for (const ColumnSchema& column : columns_) stored.push_back(TRY(segment.FindColumn(column)));
    for (size_t page = morsel.first_page; page < morsel.end_page; ++page) {
      if (!HasLiveRows(morsel, page) || !MarkColumnsRead(stored, page, is_read)) continue;
      for (size_t i = 0; i < stored.size(); ++i) {
        const StoredColumn& column = *stored[i];
        if (!is_read[i]) continue;
        ListChunkOf(segment, column, page, lists.pages[i]);
        DropRepeatedLast(lists.pages[i]);
        if (!column.filters) continue;
        lists.filters[i].emplace_back(&segment, &column.filters->chunk);
        DropRepeatedLast(lists.filters[i]);
      }
    }
  }
  return lists;
}

}  // namespace lechwe
