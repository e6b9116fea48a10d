#include "arrow/import.h"

#include <algorithm>
#include <system_error>

#include "arrow/convert.h"
#include "arrow/decode.h"
#include "arrow/format.h"
#include "arrow/owned.h"
#include "schema/parse_value.h"

namespace lechwe {
namespace {

// What a cell counts for in a batch's size, besides the bytes of text.
constexpr size_t kCellBytes = 16;

std::string PlaceOf(std::string_view column) { return "column " + QuoteForMessage(column); }

Status ParseColumns(const ArrowSchema& schema, std::vector<ArrowField>& fields,
                    std::vector<ArrowFormat>& formats) {
  if (schema.release == nullptr) return Fail(ErrorKind::kInvalid, "the Arrow schema was already released");
  if (std::string_view(schema.format) != "+s" || schema.n_children == 0) {
    return Fail(ErrorKind::kInvalid, "the Arrow data is not a table: it has no named columns");
  }
  for (const ArrowSchema* child : std::span(schema.children, schema.n_children)) {
    const char* name = child->name != nullptr ? child->name : "";
    const Result<ArrowFormat> format = ParseArrowFormat(*child);
    if (!format) return FailAt(PlaceOf(name), format.error());
    fields.push_back({name, format->type, (child->flags & ARROW_FLAG_NULLABLE) != 0});
    formats.push_back(*format);
  }
  return {};
}

Status CheckCall(ArrowArrayStream* stream, int code) {
  if (code == 0) return {};
  const char* message = stream->get_last_error(stream);
  return Fail(ErrorKind::kInvalid, "the Arrow stream failed: {}",
              message != nullptr ? message : std::generic_category().message(code));
}

}  // namespace

struct ArrowReader::State {
  struct Slices {
    std::vector<ArrowSlice> columns;
    size_t rows = 0;
    size_t bytes = 0;
  };

  // Moves on to a batch that has unread rows, if there is one.
  Result<bool> HasRows() {
    while (!batch || next_row >= batch->length) {
      batch = {};
      next_row = 0;
      if (!stream) return false;
      TRY(CheckCall(stream.get(), stream->get_next(stream.get(), batch.get())));
      if (!batch) stream = {};
    }
    if (batch->n_children == std::ssize(fields)) return true;
    return Fail(ErrorKind::kInvalid, "an Arrow batch has {} columns, and its schema {}", batch->n_children,
                fields.size());
  }

  // The next rows of the batch: as many as fit the limits, and at least one.
  Result<Slices> Slice(size_t most_rows, size_t most_bytes) {
    most_rows = std::clamp<size_t>(most_bytes / (fields.size() * kCellBytes), 1, most_rows);
    for (size_t count = std::min<size_t>(most_rows, batch->length - next_row);; count /= 2) {
      Slices slices{.rows = count, .bytes = count * fields.size() * kCellBytes};
      for (size_t column = 0; column < fields.size(); ++column) {
        Result<ArrowSlice> slice = ArrowSlice::Of(*batch.get(), column, formats[column], next_row, count);
        if (!slice) return FailAt(PlaceOf(fields[column].name), slice.error());
        slices.bytes += slices.columns.emplace_back(*std::move(slice)).ValueBytes();
      }
      if (slices.bytes <= most_bytes || count == 1) return slices;
    }
  }

  std::vector<ArrowField> fields;
  std::vector<ArrowFormat> formats;
  ArrowOwned<ArrowArrayStream> stream;
  ArrowOwned<ArrowArray> batch;
  int64_t next_row = 0;
};

Result<std::vector<ArrowField>> ImportSchema(const ArrowSchema& schema) {
  if (schema.release == nullptr) return Fail(ErrorKind::kInvalid, "the Arrow schema was already released");
  std::vector<ArrowField> fields;
  std::vector<ArrowFormat> formats;
  TRY(ParseColumns(schema, fields, formats));
  return fields;
}

ArrowReader::ArrowReader(std::unique_ptr<State> state) : state_(std::move(state)) {}
ArrowReader::ArrowReader(ArrowReader&&) noexcept = default;
ArrowReader& ArrowReader::operator=(ArrowReader&&) noexcept = default;
ArrowReader::~ArrowReader() = default;

Result<ArrowReader> ArrowReader::Open(ArrowArrayStream* stream) {
  if (stream == nullptr) return Fail(ErrorKind::kInvalid, "there is no Arrow stream");
  auto state = std::make_unique<State>();
  state->stream = ArrowOwned(stream);
  if (!state->stream) return Fail(ErrorKind::kInvalid, "the Arrow stream was already read");
  ArrowOwned<ArrowSchema> schema;
  TRY(CheckCall(state->stream.get(), state->stream->get_schema(state->stream.get(), schema.get())));
  TRY(ParseColumns(*schema.get(), state->fields, state->formats));
  return ArrowReader(std::move(state));
}

const std::vector<ArrowField>& ArrowReader::fields() const { return state_->fields; }

Result<bool> ArrowReader::Next(std::span<const Type> types, RowBatch& rows, std::vector<BadCell>& bad) {
  CHECK(types.size() == state_->fields.size());
  rows.clear();
  bad.clear();
  size_t count = 0;
  // The producer's small batches are joined, since each of ours may cost a sync.
  for (size_t bytes = 0; count < kBatchRows && bytes < kBatchBytes / 2 && TRY(state_->HasRows());) {
    const State::Slices slices = TRY(state_->Slice(kBatchRows - count, kBatchBytes - bytes));
    for (size_t column = 0; column < types.size(); ++column) {
      const RejectCell reject = [&](size_t row, std::string reason) {
        bad.push_back({count + row, column, std::move(reason)});
      };
      Column values = ConvertColumn(slices.columns[column].Decode(reject), state_->formats[column].decoded,
                                    types[column], reject);
      if (count == 0) {
        rows.push_back(std::move(values));
      } else {
        rows[column].AppendColumn(values);
      }
    }
    state_->next_row += static_cast<int64_t>(slices.rows);
    count += slices.rows;
    bytes += slices.bytes;
  }
  std::ranges::stable_sort(bad, {}, &BadCell::row);
  return count > 0;
}

}  // namespace lechwe
