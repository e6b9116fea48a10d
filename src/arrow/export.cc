#include "arrow/export.h"

#include <array>
#include <cerrno>
#include <memory>

#include "arrow/format.h"
#include "arrow/owned.h"
#include "schema/parse_value.h"

// A consumer may move a child away and release its parent, so each child owns what it points to.
namespace lechwe {
namespace {

template <class Private, class T>
void Release(T* exported) {
  delete static_cast<Private*>(exported->private_data);
  exported->release = nullptr;
}

template <class T>
struct Children {
  explicit Children(size_t count = 0) : owned(count) {
    for (ArrowOwned<T>& child : owned) pointers.push_back(child.get());
  }

  std::vector<ArrowOwned<T>> owned;
  std::vector<T*> pointers;
};

struct SchemaData {
  std::string format;
  std::string name;
  Children<ArrowSchema> children;
};

ArrowSchema MakeSchema(SchemaData data, int64_t flags) {
  auto* held = new SchemaData(std::move(data));
  return {.format = held->format.c_str(),
          .name = held->name.c_str(),
          .flags = flags,
          .n_children = std::ssize(held->children.pointers),
          .children = held->children.pointers.data(),
          .release = Release<SchemaData>,
          .private_data = held};
}

struct ColumnData {
  Column column;
  Buffer validity;
  Buffer recoded;  // The values, where Arrow lays them out otherwise.
  std::array<const void*, 3> buffers{};
};

// Sets the bit of each flag that equals `wanted`, and returns how many.
int64_t PackBits(std::string_view flags, char wanted, Buffer& bits) {
  bits.AppendZeros((flags.size() + 7) / 8);
  auto* bytes = bits.As<uint8_t>();
  int64_t count = 0;
  for (size_t row = 0; row < flags.size(); ++row) {
    const int bit = flags[row] == wanted ? 1 : 0;
    bytes[row / 8] |= bit << (row % 8);
    count += bit;
  }
  return count;
}

void WidenDecimals(const Column& column, Buffer& out) {
  auto* wide = reinterpret_cast<Int128*>(out.Extend(column.size() * sizeof(Int128)));
  VisitLayout(column.layout(), [&]<class T>() {
    if constexpr (std::is_integral_v<T>) std::ranges::copy(column.values<T>(), wide);
  });
}

ArrowArray MakeColumn(const Type& type, Column values) {
  auto* data = new ColumnData{std::move(values)};
  Column& column = data->column;
  column.Reserve(0, 0);  // Some consumers refuse a null buffer, even an empty one.
  const auto rows = static_cast<int64_t>(column.size());
  int64_t nulls = 0;
  if (!column.nulls().empty()) {
    nulls = rows - PackBits({reinterpret_cast<const char*>(column.nulls().data()), column.size()}, 0,
                            data->validity);
  }
  if (type.kind == TypeKind::kBoolean) PackBits(column.bytes(), 1, data->recoded);
  if (type.kind == TypeKind::kDecimal && column.layout() != Layout::kInt128)
    WidenDecimals(column, data->recoded);

  const bool is_bytes = column.layout() == Layout::kBytes;
  const void* contents = data->recoded.empty() ? column.bytes().data() : data->recoded.data();
  data->buffers = {nulls > 0 ? data->validity.data() : nullptr, is_bytes ? column.offsets() : contents,
                   contents};
  return {.length = rows,
          .null_count = nulls,
          .n_buffers = is_bytes ? 3 : 2,
          .buffers = data->buffers.data(),
          .release = Release<ColumnData>,
          .private_data = data};
}

// A LARGEINT leaves as a decimal, which has fewer digits. Consumers would not notice the overflow.
Status CheckDigits(const ArrowField& field, const Column& values) {
  const auto [least, greatest] = Type{TypeKind::kDecimal, kMaxDecimalPrecision}.Limits();
  for (size_t row = 0; row < values.size(); ++row) {
    const auto value = values.At<Int128>(row);
    if ((value >= least && value <= greatest) || values.IsNull(row)) continue;
    return Fail(ErrorKind::kUnsupported,
                "column {} holds {}, and Arrow's numbers have at most {} digits: cast it to text",
                QuoteForMessage(field.name), FormatValue(field.type, value), kMaxDecimalPrecision);
  }
  return {};
}

struct BatchData {
  Children<ArrowArray> children;
  const void* validity = nullptr;
};

struct StreamData {
  std::vector<ArrowField> fields;
  BatchSource next;
  Status status;  // The first failure, which every later call repeats.

  static StreamData& Of(ArrowArrayStream* stream) { return *static_cast<StreamData*>(stream->private_data); }

  Status ExportNext(ArrowArray* out) {
    *out = {};
    RowBatch rows;
    if (next && TRY(next(rows))) return ExportBatch(fields, std::move(rows), out);
    next = nullptr;  // Lets go of the snapshot, however long the consumer keeps the stream.
    return {};
  }
};

int ErrorNumber(ErrorKind kind) {
  if (kind == ErrorKind::kCancelled) return ECANCELED;
  return kind == ErrorKind::kIo || kind == ErrorKind::kCorrupt ? EIO : EINVAL;
}

}  // namespace

void ExportSchema(std::span<const ArrowField> fields, ArrowSchema* out) {
  Children<ArrowSchema> children(fields.size());
  for (size_t index = 0; const ArrowField& field : fields) {
    *children.pointers[index++] = MakeSchema({ArrowFormatOf(field.type), field.name, Children<ArrowSchema>()},
                                             field.nullable ? ARROW_FLAG_NULLABLE : 0);
  }
  *out = MakeSchema({"+s", "", std::move(children)}, 0);
}

Status ExportBatch(std::span<const ArrowField> fields, RowBatch rows, ArrowArray* out) {
  CHECK(rows.size() == fields.size());
  const auto count = static_cast<int64_t>(rows.empty() ? 0 : rows.front().size());
  auto data = std::make_unique<BatchData>(Children<ArrowArray>(rows.size()));
  for (size_t index = 0; index < rows.size(); ++index) {
    CHECK(rows[index].layout() == fields[index].type.layout());
    if (rows[index].layout() == Layout::kBytes && rows[index].bytes().size() > INT32_MAX) {
      return Fail(ErrorKind::kUnsupported, "column {} has over 2 GiB in {} rows, too much for an Arrow batch",
                  QuoteForMessage(fields[index].name), count);
    }
    if (fields[index].type.kind == TypeKind::kLargeInt) TRY(CheckDigits(fields[index], rows[index]));
    *data->children.pointers[index] = MakeColumn(fields[index].type, std::move(rows[index]));
  }
  BatchData* held = data.release();
  *out = {.length = count,
          .n_buffers = 1,
          .n_children = std::ssize(fields),
          .buffers = &held->validity,
          .children = held->children.pointers.data(),
          .release = Release<BatchData>,
          .private_data = held};
  return {};
}

void ExportStream(std::vector<ArrowField> fields, BatchSource next, ArrowArrayStream* out) {
  out->get_schema = [](ArrowArrayStream* stream, ArrowSchema* schema) {
    ExportSchema(StreamData::Of(stream).fields, schema);
    return 0;
  };
  out->get_next = [](ArrowArrayStream* stream, ArrowArray* batch) {
    StreamData& data = StreamData::Of(stream);
    if (data.status) data.status = data.ExportNext(batch);
    return data.status ? 0 : ErrorNumber(data.status.error().kind);
  };
  out->get_last_error = [](ArrowArrayStream* stream) {
    const Status& status = StreamData::Of(stream).status;
    return status ? nullptr : status.error().message.c_str();
  };
  out->release = Release<StreamData>;
  out->private_data = new StreamData{std::move(fields), std::move(next)};
}

}  // namespace lechwe
