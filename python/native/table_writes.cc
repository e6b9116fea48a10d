#include <algorithm>
#include <cmath>
#include <format>

#include "base/text.h"
#include "streams.h"
#include "table.h"

namespace lechwe::python {
namespace {

// What one commit takes from an iterator. The bytes leave room under the library's limit for one more row.
constexpr size_t kBatchRows = 100'000;
constexpr size_t kBatchBytes = 16 << 20;

Operation OperationOf(PyObject* number) { return static_cast<Operation>(Checked(PyLong_AsLong(number))); }

// The fields of lechwe.WriteResult.
Ref MakeOutcome(const WriteResult& result) {
  const Ref errors(PyList_New(0));
  for (const RowError& error : result.errors) {
    Append(errors, MakeTuple(MakeInteger(error.row), MakeInteger(std::to_underlying(error.kind)),
                             MakeText(error.message)));
  }
  return MakeTuple(MakeTicks(result.time), MakeInteger(result.applied), MakeInteger(result.ignored),
                   MakeInteger(result.failed), errors,
                   result.first_generated ? MakeInteger(*result.first_generated) : None());
}

// Gathers Python's rows for one commit. A row that cannot even be read fails here, and stays out of the
// batch.
class RowGatherer {
 public:
  RowGatherer(const Table& table, Operation operation)
      : table_(table), operation_(operation), batch_(Blocking([&] { return table.NewBatch(); })) {}

  bool is_full() const { return count_ >= kBatchRows || batch_.bytes() >= kBatchBytes; }

  // `row` is a dict, or a tuple of every column, or for a delete a key.
  void Add(PyObject* row) {
    try {
      Read(row);
    } catch (const Error& error) {
      unread_.push_back({count_++, ErrorKind::kInvalid, error.what()});
      return;
    }
    numbers_.push_back(count_++);
    batch_.Add(operation_);
    try {
      for (size_t cell = 0; cell < positions_.size(); ++cell) {
        batch_.Set(positions_[cell], Meaning(values_.views()[cell], batch_.columns()[positions_[cell]].type));
      }
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch)
      // The batch reports the row when it is written.
    }
  }

  WriteResult Commit() {
    WriteResult result = Blocking([&] { return table_.Write(batch_); });
    for (RowError& error : result.errors) error.row = numbers_[error.row];
    result.failed += unread_.size();
    result.errors.append_range(unread_);
    std::ranges::sort(result.errors, {}, &RowError::row);
    return result;
  }

 private:
  // pandas writes NaN for whatever is missing, and only a float column can tell it from NULL.
  static ValueView Meaning(const ValueView& value, const Type& type) {
    const bool is_nan =
        !value.is_null() && value.kind() == TypeKind::kDouble && std::isnan(value.As<double>());
    return is_nan && type.kind != TypeKind::kDouble && type.kind != TypeKind::kFloat ? ValueView() : value;
  }

  void Read(PyObject* row) {
    values_.Clear();
    positions_.clear();
    if (PyDict_Check(row)) return ReadDict(row);
    const bool is_key = operation_ == Operation::kDelete || operation_ == Operation::kDeleteIgnore;
    if (is_key && key_.empty()) key_ = Blocking([&] { return table_.schema().key; });
    values_.AddKey(row);
    const size_t width = is_key ? key_.size() : batch_.columns().size();
    if (values_.views().size() != width) {
      throw Error(ErrorKind::kInvalid, std::format("The row has {} values, and the {} has {} columns",
                                                   values_.views().size(), is_key ? "key" : "table", width));
    }
    for (size_t cell = 0; cell < width; ++cell) positions_.push_back(is_key ? key_[cell] : cell);
  }

  void ReadDict(PyObject* row) {
    PyObject* name = nullptr;
    PyObject* value = nullptr;
    for (Py_ssize_t cursor = 0; PyDict_Next(row, &cursor, &name, &value) != 0;) {
      const Ref held = Ref::To(value);
      const size_t position = PositionOf(name, positions_.size());
      positions_.push_back(position);
      try {
        values_.Add(value);
      } catch (const Error& error) {
        throw Error(error.kind(),
                    std::format("Column '{}': {}", batch_.columns()[position].name, error.what()));
      }
    }
  }

  // Rows mostly have the same keys in the same order, so the last row's are tried first.
  size_t PositionOf(PyObject* name, size_t cell) {
    if (cell < names_.size() && names_[cell].first.get() == name) return names_[cell].second;
    if (!PyUnicode_Check(name)) throw Error(ErrorKind::kInvalid, "A column's name must be a str");
    const size_t position = FindColumn(batch_.columns(), TextOf(name));
    if (cell >= names_.size()) names_.resize(cell + 1);
    names_[cell] = {Ref::To(name), position};
    return position;
  }

  static size_t FindColumn(std::span<const ColumnInfo> columns, std::string_view name) {
    auto found = std::ranges::find(columns, name, &ColumnInfo::name);
    if (found == columns.end()) {
      found = std::ranges::find_if(
          columns, [&](const ColumnInfo& column) { return EqualsIgnoreCase(column.name, name); });
    }
    if (found == columns.end())
      throw Error(ErrorKind::kInvalid, std::format("There is no column '{}'", name));
    return found - columns.begin();
  }

  const Table& table_;
  const Operation operation_;
  WriteBatch batch_;
  std::vector<size_t> key_;
  std::vector<std::pair<Ref, size_t>> names_;
  size_t count_ = 0;
  std::vector<size_t> numbers_;  // Of the rows in the batch.
  std::vector<RowError> unread_;
  // Of the latest row.
  ValueList values_;
  std::vector<size_t> positions_;
};

}  // namespace

Ref WriteRows(PyObject* table, PyObject* operation, PyObject* rows) {
  RowGatherer gatherer(FromHandle<TableHandle>(table).table, OperationOf(operation));
  while (!gatherer.is_full()) {
    const Ref row = NextOf(rows);
    if (!row) break;
    gatherer.Add(row.get());
  }
  const bool is_full = gatherer.is_full();
  Checked(PyErr_CheckSignals());
  return MakeTuple(MakeOutcome(gatherer.Commit()), MakeBool(is_full));
}

Ref WriteStream(PyObject* table, PyObject* operation, PyObject* capsule) {
  const TableHandle& handle = FromHandle<TableHandle>(table);
  const Operation kind = OperationOf(operation);
  WriteResult result;
  WriteFromCapsule(*handle.connection, capsule,
                   [&](ArrowArrayStream* rows) { result = handle.table.Write(kind, rows); });
  return MakeOutcome(result);
}

}  // namespace lechwe::python
