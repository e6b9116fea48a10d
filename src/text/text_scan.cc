#include "text/text_scan.h"

#include <algorithm>
#include <memory>

#include "text/byte_finder.h"
#include "text/text_cutter.h"

namespace lechwe {
namespace {

struct Chunk {
  TextChunk cut;
  std::unique_ptr<RecordReader> reader;
  std::vector<BadRow> bad;
  // Lines are counted as far as bad rows need, in order.
  size_t counted_bytes = 0;
  uint64_t counted_lines = 0;
};

class Scanner {
 public:
  Scanner(const TextScan& scan, const TextFormat& format)
      : scan_(scan), format_(format), tasks_(scan.executor, scan.threads) {}

  Status Run(ByteStream& stream) {
    for (TextCutter cutter(stream, format_, scan_.first_line); !cutter.done();) {
      Result<TextChunk> chunk = cutter.Next(scan_.chunk_bytes);
      if (!chunk) {
        // An earlier bad row may be the cause.
        if (chunk.error().kind != ErrorKind::kCancelled) TRY(tasks_.Finish());
        return std::unexpected(std::move(chunk).error());
      }
      TRY(Add(*std::move(chunk)));
    }
    return tasks_.Finish();
  }

 private:
  Status Add(TextChunk cut) {
    return tasks_.Add([this, cut = std::move(cut)] mutable -> OrderedTasks::Delivery {
      auto chunk = std::make_unique<Chunk>(std::move(cut));
      chunk->reader = format_.NewReader(chunk->cut.text.view(), chunk->cut.ends_file);
      OrderedTasks::Delivery first = scan_.consume(*chunk->reader, chunk->bad);
      return [this, chunk = std::move(chunk), first = std::move(first)] mutable -> Status {
        return Deliver(*chunk, std::move(first));
      };
    });
  }

  Status Deliver(Chunk& chunk, OrderedTasks::Delivery delivery) {
    for (;;) {
      TRY(ReportBadRows(chunk));
      TRY(delivery());
      if (chunk.reader->done()) break;
      // Rare: the rows take far more memory than their text.
      delivery = scan_.consume(*chunk.reader, chunk.bad);
    }
    scan_.omissions.Add(chunk.reader->omissions());
    return {};
  }

  Status ReportBadRows(Chunk& chunk) {
    const std::string_view text = chunk.cut.text.view();
    std::ranges::stable_sort(chunk.bad, {}, [](const BadRow& row) { return row.span.begin; });
    for (const BadRow& row : chunk.bad) {
      const auto [begin, end] = row.span;
      chunk.counted_lines +=
          CountByte(text.substr(chunk.counted_bytes, begin - chunk.counted_bytes), format_.newline());
      chunk.counted_bytes = begin;
      const std::string message = DescribeBadRow(row, chunk.cut.first_line + chunk.counted_lines);
      if (row.fatal || !scan_.set_aside) return Fail(ErrorKind::kInvalid, "{}", message);
      TRY(scan_.set_aside(message, text.substr(begin, end - begin)));
    }
    chunk.bad.clear();
    return {};
  }

  const TextScan& scan_;
  const TextFormat& format_;
  OrderedTasks tasks_;
};

}  // namespace

Status TextScan::Run(ByteStream& stream, const TextFormat& format) const {
  return Scanner(*this, format).Run(stream);
}

}  // namespace lechwe
