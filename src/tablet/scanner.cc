#include "tablet/scanner.h"

#include <algorithm>
#include <numeric>

#include "tablet/read_ahead.h"

namespace lechwe {
namespace {

constexpr size_t kBatchRows = 1800;  // So that a batch of sparse rows seldom overflows 2,048 by a little.
constexpr size_t kBatchBytes = 8 << 20;

constexpr double kMemory = 0.75;  // How much of a filter's record outlasts each page.
// What a row that a hint fails to reject costs its reader, and the most that a hint is charged, in the unit
// of Page::FilterCost.
constexpr double kCostOfPassing = 30;
constexpr double kMaxHintCost = 15;
constexpr double kRowsToJudge = 256;
constexpr size_t kRestPages = 31;

uint32_t* ExtendCodes(Buffer& codes, size_t count) {
  return reinterpret_cast<uint32_t*>(codes.Extend(count * sizeof(uint32_t)));
}

// A page's Bloom filter passes 1% of absent values, so with more than these it would seldom rule a page out.
constexpr size_t kMaxBloomValues = 64;

std::optional<std::vector<uint64_t>> BloomHashes(const Predicate& predicate, Layout layout) {
  // Equal floats can differ in their bits.
  if (IsFloatLayout(layout)) return std::nullopt;
  const std::optional<std::vector<Value>> values = predicate.ListValues(kMaxBloomValues);
  if (!values) return std::nullopt;
  std::vector<uint64_t> hashes;
  for (const Value& value : *values) {
    hashes.push_back(layout == Layout::kBytes ? HashOf(ValueAs<std::string_view>(value))
                                              : HashOf(ValueAs<Int128>(value)));
  }
  return hashes;
}

}  // namespace

RowBatch ScanBatch::ToRows() const {
  RowBatch plain;
  for (const ScanColumn& column : columns) plain.emplace_back(column.values.layout());
  AppendTo(plain);
  return plain;
}

void ScanBatch::AppendTo(RowBatch& plain) const {
  for (size_t i = 0; const auto& [values, codes] : columns) {
    Column& column = plain[i++];
    if (codes.empty()) {
      column.AppendColumn(values);
    } else {
      column.AppendRows(values, {codes.As<uint32_t>(), rows});
    }
  }
}

Scanner::Scanner(const Schema& schema, const std::vector<ColumnId>& columns,
                 std::vector<Predicate> predicates) {
  for (const ColumnId id : columns) {
    columns_.push_back(id == kRowIdColumn ? ColumnSchema{.id = id, .type = {TypeKind::kLargeInt}}
                                          : schema.column(id));
    batch_.columns.emplace_back(Column(columns_.back().type.layout()));
  }
  for (Predicate& predicate : predicates) {
    const ColumnSchema& column = schema.column(predicate.column());
    Filter& filter = filters_.emplace_back(std::move(predicate), column);
    if (std::ranges::contains(schema.bloom_columns, column.id)) {
      filter.hashes = BloomHashes(filter.predicate, column.type.layout());
    }
  }
  for (Filter& filter : filters_) order_.push_back(&filter);
}

void Scanner::ReplaceLastPredicate(Predicate predicate) {
  filters_.back().predicate = std::move(predicate);
  filters_.back().hashes.reset();
}

Status Scanner::Start(const Morsel& morsel) {
  const SegmentReader& reader = *morsel.reader;
  if (morsel.reader != morsel_.reader) {
    morsel_ = {};
    cursors_.clear();
    ChunkFetcher* const fetcher = read_ahead_ ? this : nullptr;
    for (const ColumnSchema& column : columns_) {
      std::optional<ColumnCursor>& cursor = cursors_.emplace_back();
      if (column.id != kRowIdColumn) cursor.emplace(reader, *TRY(reader.FindColumn(column)), fetcher);
    }
    for (Filter& filter : filters_) {
      filter.cursor.emplace(reader, *TRY(reader.FindColumn(filter.column)), fetcher);
    }
  }
  morsel_ = morsel;
  return {};
}

Result<bool> Scanner::Next() {
  batch_.rows = 0;
  for (ScanColumn& column : batch_.columns) {
    column.values.Truncate(0);
    column.codes.Clear();
  }
  while (morsel_.first_page < morsel_.end_page && !IsBatchFull()) {
    const size_t page = morsel_.first_page++;
    if (TRY(IsPruned(page))) {
      ++counts_.pages_pruned;
      continue;
    }
    const Footer& footer = morsel_.reader->footer();
    selection_.SelectAll(footer.RowsIn(page));
    if (const auto& live = morsel_.segment->live) {
      selection_.Intersect(live->data() + (page * footer.page_rows / 64));
    }
    if (morsel_.only_rows != nullptr) selection_.Intersect(morsel_.only_rows);
    ++counts_.pages_read;
    counts_.rows_tested += selection_.count();
    TRY(ApplyFilters(page));
    if (selection_.count() > 0) TRY(ReadColumns(page));
  }
  counts_.rows_returned += batch_.rows;
  return batch_.rows > 0;
}

Result<ChunkBytes> Scanner::Fetch(const SegmentReader& segment, const ChunkRef& chunk) {
  return read_ahead_->Read(segment, chunk, morsel_.first_page - 1);
}

bool Scanner::IsBatchFull() const {
  return batch_.rows >= kBatchRows || std::ranges::any_of(batch_.columns, [](const ScanColumn& column) {
           return column.values.bytes().size() >= kBatchBytes;
         });
}

Result<bool> Scanner::IsPruned(size_t page) {
  for (Filter* filter : order_) {
    filter->coverage = filter->predicate.Covers(filter->cursor->column().pages[page].zone);
    if (filter->coverage == Coverage::kNone) return true;
  }
  for (Filter* filter : order_) {
    if (!filter->hashes || filter->coverage == Coverage::kAll) continue;
    const StoredColumn& column = filter->cursor->column();
    if (!column.filters || (filter->predicate.matches_null() && column.pages[page].zone.nulls > 0)) continue;
    if (!TRY(filter->cursor->MayHoldAny(page, *filter->hashes))) return true;
  }
  return false;
}

Status Scanner::ApplyFilters(size_t page) {
  const bool has_dead_rows = selection_.count() < selection_.size();
  for (Filter* filter : order_) {
    if (selection_.count() == 0) break;
    if (filter->coverage == Coverage::kAll) continue;
    if (filter->pages_to_rest > 0) {
      --filter->pages_to_rest;
      continue;
    }
    const Page values = TRY(filter->cursor->Seek(page));
    filter->rows_in = (kMemory * filter->rows_in) + static_cast<double>(selection_.count());
    values.Filter(filter->predicate, selection_, has_dead_rows);
    filter->rows_out = (kMemory * filter->rows_out) + static_cast<double>(selection_.count());
    filter->cost = values.FilterCost(filter->predicate);
    if (filter->predicate.is_hint() && filter->rows_in >= kRowsToJudge &&
        filter->RejectedShare() * kCostOfPassing < std::min(filter->cost, kMaxHintCost)) {
      filter->pages_to_rest = kRestPages;
    }
  }
  // Least cost for each row rejected comes first; a filter that has not run yet has none, and so gets its
  // turn.
  std::ranges::sort(order_, {},
                    [](const Filter* filter) { return filter->cost / (filter->RejectedShare() + 1e-6); });
  return {};
}

void Scanner::ReadRowIds(size_t page, Column& out) const {
  const Int128 first = morsel_.first_row.value() + (Int128{morsel_.reader->footer().page_rows} * page);
  auto* ids = out.Extend<Int128>(selection_.count());
  for (const uint32_t row : selection_.rows()) *ids++ = first + row;
}

Status Scanner::ReadColumns(size_t page) {
  const size_t count = selection_.count();
  for (size_t i = 0; i < cursors_.size(); ++i) {
    auto& [values, codes] = batch_.columns[i];
    std::optional<ColumnCursor>& cursor = cursors_[i];
    if (!cursor) {
      ReadRowIds(page, values);
      continue;
    }
    const Page source = TRY(cursor->Seek(page));
    const bool is_coded = !codes.empty();
    if ((is_coded || batch_.rows == 0) && source.IsWorthCoding(selection_)) {
      source.ReadCoded(selection_, values, ExtendCodes(codes, count));
      continue;
    }
    if (is_coded) {
      std::ranges::iota(std::span(ExtendCodes(codes, count), count), static_cast<uint32_t>(values.size()));
    }
    source.Read(selection_, values);
  }
  batch_.rows += count;
  return {};
}

}  // namespace lechwe
