#include "tablet/segment_rows.h"

#include <ranges>

#include "tablet/read_ahead.h"

namespace lechwe {
namespace {

// Less than a scan's, since a merge reads many segments at once.
constexpr uint64_t kReadAheadBytes = 16 << 20;

}  // namespace

RowSource StreamRows(const Schema& schema, LiveSegment segment, std::vector<Predicate> predicates) {
  struct Stream {
    LiveSegment segment;
    Schema schema;
    std::vector<ColumnId> columns;
    std::vector<Predicate> predicates;
    Scanner scanner{schema, columns, predicates};
    bool has_begun = false;
  };
  auto columns = schema.columns | std::views::transform(&ColumnSchema::id) | std::ranges::to<std::vector>();
  const std::shared_ptr<Stream> stream(
      new Stream{std::move(segment), schema, std::move(columns), std::move(predicates)});
  return [stream]() -> Result<std::optional<RowBatch>> {
    if (stream->segment.live_rows == 0) return std::nullopt;
    if (!std::exchange(stream->has_begun, true)) {
      const SegmentReader* reader = TRY(stream->segment.file->Open());
      const Morsel whole{&stream->segment, reader, 0, reader->footer().page_count()};
      stream->scanner.ReadThrough(
          ReadAhead::For(stream->schema, stream->columns, stream->predicates, {whole}, kReadAheadBytes));
      TRY(stream->scanner.Start(whole));
    }
    if (!TRY(stream->scanner.Next())) return std::nullopt;
    return stream->scanner.batch().ToRows();
  };
}

Result<RowBatch> ReadRows(const Schema& schema, LiveSegment segment, std::vector<Predicate> predicates) {
  RowBatch rows = schema.EmptyBatch();
  const RowSource next = StreamRows(schema, std::move(segment), std::move(predicates));
  while (const std::optional<RowBatch> batch = TRY(next())) {
    for (auto [all, some] : std::views::zip(rows, *batch)) all.AppendColumn(some);
  }
  return rows;
}

}  // namespace lechwe
