#include "load/text_scan.h"

#include <algorithm>
#include <format>
#include <memory>

#include "load/byte_finder.h"
#include "load/options.h"

namespace lechwe {
namespace {

struct Chunk {
  Buffer text;
  std::unique_ptr<RecordReader> reader;
  std::vector<BadRow> bad;
  // Lines are counted as far as bad rows need, in order.
  size_t counted_bytes = 0;
  uint64_t counted_lines = 0;
};

class Scanner {
 public:
  Scanner(const TextScan& scan, const TextFormat& format)
      : scan_(scan), format_(format), line_(scan.first_line), tasks_(scan.executor, scan.threads) {}

  Status Run(ByteStream& stream) {
    Buffer text;
    size_t wanted = scan_.chunk_bytes;
    for (;;) {
      if (const Status filled = stream.Fill(text, wanted); !filled) {
        if (filled.error().kind != ErrorKind::kCancelled) TRY(tasks_.Finish());
        return filled;
      }
      if (text.size() < wanted) break;
      const size_t whole = format_.WholeRecords(text.view());
      if (whole == 0 && wanted > kMaxRecordBytes) {
        TRY(tasks_.Finish());
        return Fail(ErrorKind::kInvalid,
                    "line {}: the record is longer than the limit of {} MiB (is a quote left open?)", line_,
                    kMaxRecordBytes >> 20);
      }
      if (whole > 0) {
        Buffer rest;
        rest.Reserve(scan_.chunk_bytes);
        rest.Append(text.view().substr(whole));
        text.Resize(whole);
        TRY(Add(std::exchange(text, std::move(rest)), /*ends_file=*/false));
      }
      wanted = std::clamp(text.size() * 2, scan_.chunk_bytes, kMaxRecordBytes + 1);
    }
    TRY(Add(std::move(text), /*ends_file=*/true));
    return tasks_.Finish();
  }

 private:
  Status Add(Buffer text, bool ends_file) {
    return tasks_.Add([this, text = std::move(text), ends_file] mutable -> OrderedTasks::Delivery {
      auto chunk = std::make_unique<Chunk>(std::move(text));
      const size_t lines = CountByte(chunk->text.view(), format_.newline());
      chunk->reader = format_.NewReader(chunk->text.view(), ends_file);
      OrderedTasks::Delivery first = scan_.consume(*chunk->reader, chunk->bad);
      return [this, lines, chunk = std::move(chunk), first = std::move(first)] mutable -> Status {
        TRY(Deliver(*chunk, std::move(first)));
        line_ += lines;
        return {};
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
    const std::string_view text = chunk.text.view();
    std::ranges::stable_sort(chunk.bad, {}, [](const BadRow& row) { return row.span.begin; });
    for (const BadRow& row : chunk.bad) {
      const auto [begin, end] = row.span;
      chunk.counted_lines +=
          CountByte(text.substr(chunk.counted_bytes, begin - chunk.counted_bytes), format_.newline());
      chunk.counted_bytes = begin;
      const std::string message = std::format("line {}{}{}: {}", line_ + chunk.counted_lines,
                                              row.column.empty() ? "" : ", column ", row.column, row.reason);
      if (row.fatal || !scan_.set_aside) return Fail(ErrorKind::kInvalid, "{}", message);
      TRY(scan_.set_aside(message, text.substr(begin, end - begin)));
    }
    chunk.bad.clear();
    return {};
  }

  const TextScan& scan_;
  const TextFormat& format_;
  uint64_t line_;  // Where the first chunk that is not yet delivered begins.
  OrderedTasks tasks_;
};

}  // namespace

Status TextScan::Run(ByteStream& stream, const TextFormat& format) const {
  return Scanner(*this, format).Run(stream);
}

}  // namespace lechwe
