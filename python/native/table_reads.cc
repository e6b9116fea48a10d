#include <algorithm>
#include <format>

#include "result.h"
#include "table.h"

namespace lechwe::python {
namespace {

std::vector<Value> KeyOf(PyObject* key) {
  ValueList values;
  values.AddKey(key);
  return values.Copy();
}

// From (column, comparison, values).
Condition ConditionOf(PyObject* parts) {
  const auto part = [&](int index) { return Ref::To(PyTuple_GetItem(parts, index)); };
  return {std::string(TextOf(part(0).get())), static_cast<Comparison>(Checked(PyLong_AsLong(part(1).get()))),
          KeyOf(part(2).get())};
}

}  // namespace

std::shared_ptr<const DictMaker::Shape> DictMaker::ShapeOf(std::span<const ColumnInfo> columns) {
  if (!shape_ || !std::ranges::equal(shape_->names, columns, {}, {}, &ColumnInfo::name)) {
    Shape fresh{.blank = Ref(PyDict_New())};
    for (const ColumnInfo& column : columns) {
      fresh.names.push_back(column.name);
      PyObject* key = MakeText(column.name).release();
      PyUnicode_InternInPlace(&key);
      Checked(PyDict_SetItem(fresh.blank.get(), fresh.keys.emplace_back(key).get(), Py_None));
    }
    shape_ = std::make_shared<const Shape>(std::move(fresh));
  }
  return shape_;
}

Ref DescribeTable(PyObject* table) {
  const TableHandle& handle = FromHandle<TableHandle>(table);
  const TableSchema schema = Blocking([&] { return handle.table.schema(); });
  const Ref key(PyList_New(0));
  for (const size_t position : schema.key) Append(key, MakeText(schema.columns[position].name));
  return MakeTuple(MakeColumnList(schema.columns), key, MakeInteger(std::to_underlying(schema.model)));
}

Ref Get(PyObject* table, PyObject* key, PyObject* as_of) {
  auto& handle = FromHandle<TableHandle>(table);
  auto scratch = handle.scratch ? std::move(handle.scratch) : std::make_unique<TableHandle::Scratch>();
  scratch->key.Clear();
  scratch->key.AddKey(key);
  const std::optional<Timestamp> time = TimeOf(as_of);
  const bool is_found = Blocking([&] { return handle.table.Get(scratch->key.views(), scratch->row, time); });
  const Row& row = scratch->row;
  Ref dict = is_found ? handle.dicts.Make(row.columns(), [&](size_t column) { return row[column]; }) : None();
  handle.scratch = std::move(scratch);
  return dict;
}

Ref GetMany(PyObject* table, PyObject* keys, PyObject* as_of) {
  auto& handle = FromHandle<TableHandle>(table);
  const size_t width = Blocking([&] { return handle.table.schema().key.size(); });
  ValueList values;
  size_t count = 0;
  ForEach(keys, [&](PyObject* key) {
    values.AddKey(key);
    if (const size_t given = values.views().size() - count * width; given != width) {
      throw Error(ErrorKind::kInvalid, std::format("key {} has {} values, and the table's key has {} columns",
                                                   count, given, width));
    }
    ++count;
  });
  const std::optional<Timestamp> time = TimeOf(as_of);
  std::vector<bool> found;
  std::vector<Batch> batches;
  Blocking([&] {
    MultiGetResult result = handle.table.MultiGet(values.views(), time);
    found = std::move(result.found);
    while (std::optional<Batch> batch = result.rows.NextBatch()) batches.push_back(*std::move(batch));
  });
  Ref list(PyList_New(0));
  auto batch = batches.begin();
  size_t row = 0;
  for (const bool is_found : found) {
    if (!is_found) {
      Append(list, None());
      continue;
    }
    Append(list, handle.dicts.Make(batch->columns(), [&](size_t column) { return batch->At(row, column); }));
    if (++row < batch->size()) continue;
    ++batch;
    row = 0;
    Checked(PyErr_CheckSignals());
  }
  return list;
}

Ref Scan(PyObject* table, PyObject* columns, PyObject* where, PyObject* prefix, PyObject* lower,
         PyObject* upper, PyObject* ordered, PyObject* limit, PyObject* since, PyObject* as_of) {
  const TableHandle& handle = FromHandle<TableHandle>(table);
  ScanOptions options{
      .prefix = KeyOf(prefix), .lower = KeyOf(lower), .upper = KeyOf(upper), .ordered = IsTrue(ordered)};
  ForEach(columns, [&](PyObject* name) { options.columns.emplace_back(TextOf(name)); });
  ForEach(where, [&](PyObject* parts) { options.where.push_back(ConditionOf(parts)); });
  options.limit = CountOf(limit);
  const std::optional<Timestamp> from = TimeOf(since);
  const std::optional<Timestamp> time = TimeOf(as_of);
  if (!from) options.as_of = time;
  return MakeResult(handle.connection, Blocking([&] {
                      if (!from) return handle.table.Scan(options);
                      return handle.table.Diff(*from, time ? *time : handle.connection->database().Now(),
                                               options);
                    }));
}

Ref Flush(PyObject* table) {
  const TableHandle& handle = FromHandle<TableHandle>(table);
  Blocking([&] { handle.table.Flush(); });
  return None();
}

Ref Compact(PyObject* table) {
  const TableHandle& handle = FromHandle<TableHandle>(table);
  Blocking([&] { handle.table.Compact(); });
  return None();
}

}  // namespace lechwe::python
