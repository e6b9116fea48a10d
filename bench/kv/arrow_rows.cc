#include "arrow_rows.h"

#include <algorithm>
#include <array>
#include <string>
#include <vector>

namespace kv {
namespace {

constexpr int64_t kBatchRows = 16'384;

// What a struct's schema or array points to. Children go with their parent.
template <class Node>
struct Children {
  explicit Children(size_t count) : nodes(count) {
    for (Node& node : nodes) pointers.push_back(&node);
  }

  std::vector<Node> nodes;
  std::vector<Node*> pointers;
};

struct ColumnBuffers {
  void Add(Type type, const Cell& cell) {
    if (type == Type::kBigint) bigints.push_back(cell.number);
    if (type == Type::kInt) ints.push_back(cell.number);
    if (type == Type::kText) offsets.push_back(text.append(cell.text).size());
  }

  std::vector<int64_t> bigints;
  std::vector<int32_t> ints;
  std::vector<int32_t> offsets = {0};
  std::string text;
  std::array<const void*, 3> pointers = {};  // The first is for NULLs, of which there are none.
};

struct Batch : Children<ArrowArray> {
  explicit Batch(size_t count) : Children(count), columns(count) {}

  std::vector<ColumnBuffers> columns;
  const void* nulls = nullptr;
};

struct Source {
  const Shape& shape;
  int64_t next = 0;
};

template <class Owned, class Node>
void Release(Node* node) {
  delete static_cast<Owned*>(node->private_data);
  node->release = nullptr;
}

template <class Node>
void ReleaseChild(Node* node) {
  node->release = nullptr;
}

int GetSchema(ArrowArrayStream* stream, ArrowSchema* out) {
  const std::vector<Column>& columns = static_cast<Source*>(stream->private_data)->shape.columns;
  auto* const fields = new Children<ArrowSchema>(columns.size());
  for (size_t at = 0; const Column& column : columns) {
    const char* const format = column.type == Type::kText ? "u" : column.type == Type::kInt ? "i" : "l";
    fields->nodes[at++] = {.format = format, .name = column.name.data(), .release = ReleaseChild};
  }
  *out = {.format = "+s",
          .name = "",
          .n_children = std::ssize(columns),
          .children = fields->pointers.data(),
          .release = Release<Children<ArrowSchema>>,
          .private_data = fields};
  return 0;
}

int GetNext(ArrowArrayStream* stream, ArrowArray* out) {
  auto& [shape, next] = *static_cast<Source*>(stream->private_data);
  const int64_t rows = std::min(kBatchRows, shape.rows - next);
  *out = {};
  if (rows == 0) return 0;

  auto* const batch = new Batch(shape.columns.size());
  Row row;
  for (const int64_t end = next + rows; next < end; ++next) {
    shape.MakeRow(next, /*version=*/0, row);
    for (size_t at = 0; at < shape.columns.size(); ++at) {
      batch->columns[at].Add(shape.columns[at].type, row.cells[at]);
    }
  }
  for (size_t at = 0; at < shape.columns.size(); ++at) {
    const Type type = shape.columns[at].type;
    ColumnBuffers& buffers = batch->columns[at];
    if (type == Type::kBigint) buffers.pointers = {nullptr, buffers.bigints.data()};
    if (type == Type::kInt) buffers.pointers = {nullptr, buffers.ints.data()};
    if (type == Type::kText) buffers.pointers = {nullptr, buffers.offsets.data(), buffers.text.data()};
    batch->nodes[at] = {.length = rows,
                        .n_buffers = type == Type::kText ? 3 : 2,
                        .buffers = buffers.pointers.data(),
                        .release = ReleaseChild};
  }
  *out = {.length = rows,
          .n_buffers = 1,
          .n_children = std::ssize(shape.columns),
          .buffers = &batch->nulls,
          .children = batch->pointers.data(),
          .release = Release<Batch>,
          .private_data = batch};
  return 0;
}

}  // namespace

ArrowArrayStream StreamRows(const Shape& shape) {
  return {.get_schema = GetSchema,
          .get_next = GetNext,
          .get_last_error = [](ArrowArrayStream*) -> const char* { return nullptr; },
          .release = Release<Source>,
          .private_data = new Source{shape}};
}

}  // namespace kv
