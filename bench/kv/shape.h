#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

namespace kv {

enum class Type : uint8_t { kBigint, kInt, kText };

struct Column {
  std::string_view name;
  Type type = Type::kInt;
  bool is_patched = false;  // Partial writes give these columns and the key.
};

// The column's type says which member counts.
struct Cell {
  int64_t number = 0;
  std::string_view text;
};

// Its text points into itself, or at constants.
struct Row {
  Row() = default;
  Row(const Row&) = delete;
  Row& operator=(const Row&) = delete;

  const Cell& key() const { return cells[0]; }

  std::array<Cell, 18> cells;
  std::array<char, 1'024> letters;
};

// A table whose rows are a function of their number and version. Keys ascend with the number.
class Shape {
 public:
  // Null if there is no such shape.
  static std::unique_ptr<Shape> Named(std::string_view name, int64_t rows);
  virtual ~Shape() = default;

  virtual void MakeKey(int64_t number, Row& row) const = 0;
  virtual void MakeRow(int64_t number, uint16_t version, Row& row) const = 0;

  // As they are loaded, in key order.
  void ForEachRow(const auto& take) const {
    Row row;
    for (int64_t number = 0; number < rows; ++number) {
      MakeRow(number, /*version=*/0, row);
      take(row);
    }
  }

  bool has_text_key() const { return columns[0].type == Type::kText; }

  const int64_t rows;
  const std::vector<Column> columns;  // The first is the key.

 protected:
  Shape(int64_t rows, std::vector<Column> columns) : rows(rows), columns(std::move(columns)) {}
};

}  // namespace kv
