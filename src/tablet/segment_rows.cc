#include "tablet/segment_rows.h"

#include <ranges>

#include "tablet/scanner.h"

namespace lechwe {

RowSource StreamRows(const Schema& schema, LiveSegment segment, std::vector<Predicate> predicates) {
  struct Stream {
    LiveSegment segment;
    Scanner scanner;
    bool has_begun = false;
  };
  auto columns = schema.columns | std::views::transform(&ColumnSchema::id) | std::ranges::to<std::vector>();
  const std::shared_ptr<Stream> stream(
      new Stream{std::move(segment), Scanner(schema, columns, std::move(predicates))});
  return [stream]() -> Result<std::optional<RowBatch>> {
    if (stream->segment.live_rows == 0) return std::nullopt;
    if (!std::exchange(stream->has_begun, true)) {
      const SegmentReader* reader = TRY(stream->segment.file->Open());
      TRY(stream->scanner.Start({&stream->segment, reader, 0, reader->footer().page_count()}));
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
