#include "engine/row_slicer.h"

#include <algorithm>
#include <bit>
#include <ranges>

#include "store/remote_store.h"
#include "tablet/read_ahead.h"

namespace lechwe {
namespace {

constexpr uint64_t kSlicePages = 2;
constexpr uint64_t kMaxStep = kSlicePages * kMaxPageRows;

constexpr auto kFloorIsAbove = [](const auto* a, const auto* b) { return a->floor > b->floor; };

// The least bytes above every key before the bound. Nothing if it is past all keys.
std::optional<std::string> Encode(const KeyBound& bound, const KeyEncoder& encoder, size_t key_size) {
  std::string bytes;
  encoder.EncodeValues(bound.values, bytes);
  if (!bound.is_past) return bytes;
  // A key's last column has no terminator, so other keys may start with a whole key's bytes.
  if (!bound.values.empty() && bound.values.size() == key_size) return bytes + '\0';
  while (bytes.ends_with('\xff')) bytes.pop_back();
  if (bytes.empty()) return std::nullopt;
  bytes.back() = static_cast<char>(bytes.back() + 1);
  return bytes;
}

// Adds predicates that every key of the range passes, by which partitions and buckets can be ruled out.
void AddImplied(const KeyRange& range, std::span<const ColumnId> key, std::vector<Predicate>& predicates) {
  const auto& lower = range.lower.values;
  const auto& upper = range.upper.values;
  for (size_t part = 0; part < std::max(lower.size(), upper.size()); ++part) {
    const Value least = part < lower.size() ? lower[part] : Value();
    const Value greatest = part < upper.size() ? upper[part] : Value();
    predicates.push_back(Predicate::Range(key[part], {least}, {greatest}));
    predicates.back().set_matches_null(IsNull(least));
    if (IsNull(least) || least != greatest) return;
  }
}

// The first in [row, end), or `end`.
uint32_t NextLiveRow(const LiveSegment& segment, uint32_t row, uint32_t end) {
  if (!segment.live) return row;
  for (; row < end; row += 64 - (row % 64)) {
    const uint64_t bits = (*segment.live)[row / 64] >> (row % 64);
    if (bits != 0) return std::min<uint32_t>(row + std::countr_zero(bits), end);
  }
  return end;
}

std::vector<ColumnId> ColumnsToRead(const Schema& schema, const ScanSpec& spec) {
  std::vector<ColumnId> columns = spec.columns;
  if (spec.is_ordered) columns.append_range(ScanKey(schema));
  return columns;
}

}  // namespace

RowSlicer::RowSlicer(std::vector<std::shared_ptr<const Table>> tables, const ScanSpec& spec)
    : tables_(std::move(tables)),
      is_ordered_(spec.is_ordered),
      encoder_(schema(), ScanKey(schema())),
      scanner_(schema(), ColumnsToRead(schema(), spec), spec.predicates),
      step_(std::clamp<uint64_t>(spec.limit.value_or(kMaxStep), 1, kMaxStep)) {}

Result<std::unique_ptr<RowSlicer>> RowSlicer::Open(std::vector<std::shared_ptr<const Table>> tables,
                                                   const ScanSpec& spec) {
  std::unique_ptr<RowSlicer> slicer(new RowSlicer(std::move(tables), spec));
  CHECK(!spec.columns.empty() && !(spec.is_ordered && ScanKey(slicer->schema()).empty()));
  TRY(slicer->AddRuns(spec));
  slicer->ReadAheadOfRuns(spec);
  for (Run& run : std::views::reverse(slicer->runs_)) TRY(slicer->Enqueue(run));
  return slicer;
}

Status RowSlicer::AddRuns(const ScanSpec& spec) {
  const std::vector<ColumnId>& key = ScanKey(schema());
  std::vector<Predicate> pruning = spec.predicates;
  std::string lower;
  std::optional<std::string> upper;
  for (const KeyRange& range : spec.key_ranges) {
    const std::optional<std::string> from = Encode(range.lower, encoder_, key.size());
    const std::optional<std::string> to = Encode(range.upper, encoder_, key.size());
    if (!from) return {};
    lower = std::max(lower, *from);
    if (to && (!upper || *to < *upper)) upper = to;
    AddImplied(range, key, pruning);
  }
  if (upper && *upper <= lower) return {};

  for (size_t origin = 0; origin < tables_.size(); ++origin) {
    const TableScan& plan =
        plans_.emplace_back(TRY(TableScan::Plan(*tables_[origin], std::nullopt, pruning)));
    for (const Morsel& segment : plan.morsels()) {
      runs_.emplace_back(segment, static_cast<uint8_t>(origin)).end = segment.reader->footer().rows;
    }
  }
  if (!is_ordered_ && lower.empty() && !upper) return {};
  return RunOverlapped(tables_.front()->folder()->volume().store, runs_.size(), [&](size_t i) -> Status {
    Run& run = runs_[i];
    KeyOrder& order = run.order.emplace(TRY(KeyOrder::Open(*run.segment.reader, schema(), encoder_)));
    if (!lower.empty()) run.next = TRY(order.LowerBound(lower, 0, run.end));
    if (upper) run.end = TRY(order.LowerBound(*upper, run.next, run.end));
    return {};
  });
}

void RowSlicer::ReadAheadOfRuns(const ScanSpec& spec) {
  std::vector<Morsel> morsels;
  for (const Run& run : runs_) {
    if (run.next == run.end || run.segment.reader->remote() == nullptr) continue;
    Morsel& morsel = morsels.emplace_back(run.segment);
    if (run.is_permuted()) continue;
    morsel.first_page = run.next / morsel.reader->footer().page_rows;
    morsel.end_page = CeilDiv(run.end, morsel.reader->footer().page_rows);
  }
  if (morsels.empty()) return;
  scanner_.ReadThrough(ReadAhead::For(schema(), ColumnsToRead(schema(), spec), spec.predicates, morsels,
                                      ReadAhead::kScanBytes, is_ordered_ ? morsels.size() : 1));
}

Status RowSlicer::Enqueue(Run& run) {
  // A diff's segments, and old ones, may have few live rows.
  if (!run.is_permuted()) run.next = NextLiveRow(*run.segment.segment, run.next, run.end);
  if (run.next == run.end) {
    run.order.reset();  // It holds chunks.
    return {};
  }
  waiting_.push_back(&run);
  if (!is_ordered_) return {};
  run.floor = TRY(run.order->KeyAt(run.next));
  std::ranges::push_heap(waiting_, kFloorIsAbove);
  return {};
}

Result<std::optional<Slice>> RowSlicer::Next() {
  if (waiting_.empty()) return std::nullopt;
  Slice slice;
  slice.rows.reserve(scanner_.batch().columns.size());
  for (const ScanColumn& column : scanner_.batch().columns) slice.rows.emplace_back(column.values.layout());
  if (is_ordered_) {
    TRY(ReadUpToCut(slice));
    Sort(slice);
  } else {
    Run& run = *waiting_.back();
    waiting_.pop_back();
    TRY(Read(run, WindowEnd(run, 1), slice));
  }
  step_ = std::min(2 * step_, kMaxStep);
  return slice;
}

uint32_t RowSlicer::WindowEnd(const Run& run, size_t parts) const {
  // Pages of wide rows have few of them.
  const uint64_t page_rows = run.segment.reader->footer().page_rows;
  const uint64_t ranks = std::max<uint64_t>(std::min(step_, kSlicePages * page_rows) / parts, 1);
  const uint64_t end = run.next + ranks;
  // Whole pages decode fastest.
  return std::min<uint64_t>(ranks >= page_rows ? end - (end % page_rows) : end, run.end);
}

// The n-th run to join the slice gives at most step_ / n ranks. So the slice is small however many runs
// overlap, and where they are alike it has about step_ in all.
Status RowSlicer::ReadUpToCut(Slice& slice) {
  std::vector<std::pair<Run*, uint32_t>> windows;
  std::optional<std::string> cut;  // Above the keys of the slice.
  while (!waiting_.empty() && (!cut || waiting_.front()->floor < *cut)) {
    std::ranges::pop_heap(waiting_, kFloorIsAbove);
    Run& run = *waiting_.back();
    waiting_.pop_back();
    const uint32_t end = WindowEnd(run, windows.size() + 1);
    windows.emplace_back(&run, end);
    std::string past(TRY(run.order->KeyAt(end - 1)));
    past += '\0';
    if (!cut || past < *cut) cut = std::move(past);
  }
  for (const auto& [run, end] : windows) {
    // An UNDO file has a key once for each of its past rows, and the live one may lie past the window.
    const bool is_undo = schema().has_unique_key() && !run->segment.reader->footer().key_index;
    TRY(Read(*run, TRY(run->order->LowerBound(*cut, run->next, is_undo ? run->end : end)), slice));
  }
  return {};
}

Status RowSlicer::Read(Run& run, uint32_t end, Slice& slice) {
  const uint32_t page_rows = run.segment.reader->footer().page_rows;
  if (run.is_permuted()) {
    const std::vector<uint32_t> rows = TRY(run.order->RowsAt(run.next, end));
    const auto share_page = [page_rows](uint32_t a, uint32_t b) { return a / page_rows == b / page_rows; };
    for (const auto some : std::views::chunk_by(rows, share_page)) TRY(ReadPage(run, some, slice));
  } else {
    for (uint32_t row = run.next; row < end;) {
      const auto some = std::views::iota(row, row + std::min(end - row, page_rows - (row % page_rows)));
      TRY(ReadPage(run, some, slice));
      row += some.size();
    }
  }
  run.next = end;
  return Enqueue(run);
}

Status RowSlicer::ReadPage(const Run& run, const auto& rows, Slice& slice) {
  const Footer& footer = run.segment.reader->footer();
  const size_t page = rows.front() / footer.page_rows;
  Morsel morsel = run.segment;
  morsel.first_page = page;
  morsel.end_page = page + 1;
  PageBits wanted;
  if (rows.size() < footer.RowsIn(page)) {
    wanted.fill(0);
    for (const uint32_t row : rows) SetBit(wanted.data(), row - (page * footer.page_rows));
    morsel.only_rows = wanted.data();
  }
  TRY(scanner_.Start(morsel));
  while (TRY(scanner_.Next())) {
    scanner_.batch().AppendTo(slice.rows);
    slice.origins.resize(slice.size() + scanner_.batch().rows, run.origin);
  }
  return {};
}

void RowSlicer::Sort(Slice& slice) const {
  const auto key_begin = slice.rows.end() - std::ssize(ScanKey(schema()));
  const RowBatch key_columns(std::make_move_iterator(key_begin), std::make_move_iterator(slice.rows.end()));
  slice.rows.erase(key_begin, slice.rows.end());
  if (slice.size() == 0) return;
  slice.keys = encoder_.EncodeKeyColumns(key_columns);
  slice.order.assign_range(std::views::iota(uint32_t{0}, static_cast<uint32_t>(slice.size())));
  SortByKey(slice.keys, slice.order);
}

}  // namespace lechwe
