#include "engine/row_checks.h"

#include <map>

#include "base/utf8.h"

namespace lechwe {
namespace {

// Each check makes one quick pass over the column, and looks at single rows only if that finds something.
class ColumnChecker {
 public:
  ColumnChecker(const ColumnSchema& schema, const Column& column, size_t position,
                std::map<size_t, RejectedRow>& rejected)
      : schema_(schema), column_(column), position_(position), rejected_(rejected) {}

  void Check() {
    if (!schema_.nullable) {
      for (size_t row = 0; row < column_.nulls().size(); ++row) {
        if (column_.IsNull(row)) Reject(row, "it is NOT NULL, and the value is NULL");
      }
    }
    VisitLayout(column_.layout(), [this]<class T>() {
      if constexpr (kIsBytes<T>) {
        CheckLengths();
        if (schema_.type.is_text()) CheckText();
      } else if constexpr (std::is_integral_v<T>) {
        if (!schema_.type.is_integer()) CheckRange<T>();
      }
    });
  }

 private:
  void Reject(size_t row, const std::string& reason) { rejected_.try_emplace(row, row, position_, reason); }

  template <class IsBad, class Describe>
  void RejectEach(IsBad is_bad, Describe describe) {
    bool any = false;
    for (size_t row = 0; row < column_.size(); ++row) any |= is_bad(row);
    for (size_t row = 0; any && row < column_.size(); ++row) {
      if (is_bad(row) && !column_.IsNull(row)) Reject(row, describe(row));
    }
  }

  template <class T>
  void CheckRange() {
    const auto least = static_cast<T>(schema_.type.Limits().first);
    const auto greatest = static_cast<T>(schema_.type.Limits().second);
    RejectEach([&](size_t row) { return column_.At<T>(row) < least || column_.At<T>(row) > greatest; },
               [&](size_t /*row*/) { return "the value is out of range for " + schema_.type.ToString(); });
  }

  void CheckLengths() {
    const auto length = [this](size_t row) { return column_.offsets()[row + 1] - column_.offsets()[row]; };
    RejectEach([&](size_t row) { return length(row) > schema_.type.length; },
               [&](size_t row) {
                 return std::format("the value has {} bytes, which is too long for {}", length(row),
                                    schema_.type.ToString());
               });
  }

  void CheckText() {
    // Where all the bytes together are valid, a value is too unless it or the next begins inside a character.
    const auto begins_inside = [this](size_t row) {
      const auto text = column_.At<std::string_view>(row);
      return !text.empty() && (text.front() & 0xc0) == 0x80;
    };
    bool is_suspect = !IsUtf8(column_.bytes());
    for (size_t row = 0; row < column_.size(); ++row) is_suspect |= begins_inside(row);
    if (!is_suspect) return;
    RejectEach([this](size_t row) { return !IsUtf8(column_.At<std::string_view>(row)); },
               [](size_t /*row*/) { return "the value is not valid UTF-8"; });
  }

  const ColumnSchema& schema_;
  const Column& column_;
  size_t position_;
  std::map<size_t, RejectedRow>& rejected_;
};

}  // namespace

std::vector<RejectedRow> FindBadRows(const Schema& schema, const RowBatch& rows) {
  CHECK(rows.size() == schema.columns.size());
  std::map<size_t, RejectedRow> by_row;
  for (size_t position = 0; position < rows.size(); ++position) {
    CHECK(rows[position].size() == rows.front().size() &&
          rows[position].layout() == schema.columns[position].type.layout());
    ColumnChecker(schema.columns[position], rows[position], position, by_row).Check();
  }
  std::vector<RejectedRow> rejected;
  for (auto& [row, fault] : by_row) rejected.push_back(std::move(fault));
  return rejected;
}

}  // namespace lechwe
