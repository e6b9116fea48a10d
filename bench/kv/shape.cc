#include "shape.h"

#include <algorithm>
#include <chrono>
#include <cstring>

#include "dice.h"

namespace kv {
namespace {

// The Star Schema Benchmark's fact table, with the value domains of scale 10, behind one BIGINT key.
class LineOrder final : public Shape {
 public:
  explicit LineOrder(int64_t rows)
      : Shape(rows, {{"lo_key", Type::kBigint},
                     {"lo_orderkey"},
                     {"lo_linenumber"},
                     {"lo_custkey"},
                     {"lo_partkey"},
                     {"lo_suppkey"},
                     {"lo_orderdate"},
                     {"lo_orderpriority", Type::kText},
                     {"lo_shippriority"},
                     {"lo_quantity"},
                     {"lo_extendedprice"},
                     {"lo_ordtotalprice"},
                     {"lo_discount"},
                     {"lo_revenue"},
                     {"lo_supplycost"},
                     {"lo_tax"},
                     {.name = "lo_commitdate", .is_patched = true},
                     {.name = "lo_shipmode", .type = Type::kText, .is_patched = true}}) {
    std::chrono::sys_days day = std::chrono::year(1992) / 1 / 1;
    for (int& key : date_keys_) {
      const std::chrono::year_month_day date = day++;
      key = int{date.year()} * 10'000 + unsigned{date.month()} * 100 + unsigned{date.day()};
    }
  }

  void MakeKey(int64_t number, Row& row) const override {
    row.cells[0].number = OrderKey(number) * 8 + LineNumber(number);
  }

  void MakeRow(int64_t number, uint16_t version, Row& row) const override {
    static constexpr std::array<std::string_view, 5> kPriorities = {"1-URGENT", "2-HIGH", "3-MEDIUM",
                                                                    "4-NOT SPECIFIED", "5-LOW"};
    static constexpr std::array<std::string_view, 7> kShipModes = {"REG AIR", "AIR",  "RAIL", "SHIP",
                                                                   "TRUCK",   "MAIL", "FOB"};
    Dice order(~OrderKey(number));
    Dice line(number << 16 | version);
    const int64_t day = order.Roll(0, kOrderDays - 1);
    const int64_t part = line.Roll(1, 800'000);
    const int64_t quantity = line.Roll(1, 50);
    const int64_t discount = line.Roll(0, 10);
    const int64_t unit_price = 90'000 + part / 10 % 20'001 + 100 * (part % 1'000);

    MakeKey(number, row);
    Cell* cell = &row.cells[1];
    cell++->number = OrderKey(number);
    cell++->number = LineNumber(number);
    cell++->number = order.Roll(1, 300'000);
    cell++->number = part;
    cell++->number = line.Roll(1, 20'000);
    cell++->number = date_keys_[day];
    cell++->text = kPriorities[order.Roll(0, kPriorities.size() - 1)];
    cell++->number = 0;
    cell++->number = quantity;
    cell++->number = quantity * unit_price;
    cell++->number = order.Roll(100'000, 40'000'000);
    cell++->number = discount;
    cell++->number = quantity * unit_price * (100 - discount) / 100;
    cell++->number = unit_price * 6 / 10;
    cell++->number = line.Roll(0, 8);
    cell++->number = date_keys_[day + line.Roll(30, 90)];
    cell->text = kShipModes[line.Roll(0, kShipModes.size() - 1)];
  }

 private:
  static constexpr int kOrderDays = 2'406;
  static constexpr int kLinesPerOrder = 4;

  // Only the first 8 of each 32 order keys are used, so no engine can find a row by subtraction.
  static int64_t OrderKey(int64_t number) {
    const int64_t order = number / kLinesPerOrder + 1;
    return order / 8 * 32 + order % 8;
  }
  static int64_t LineNumber(int64_t number) { return number % kLinesPerOrder + 1; }

  std::array<int, kOrderDays + 90> date_keys_;
};

// YCSB's table: "user" and a random number, then ten fields of 100 random letters.
class Ycsb final : public Shape {
 public:
  explicit Ycsb(int64_t rows)
      : Shape(rows, {{"ycsb_key", Type::kText},
                     {"field0", Type::kText},
                     {"field1", Type::kText},
                     {"field2", Type::kText},
                     {.name = "field3", .type = Type::kText, .is_patched = true},
                     {"field4", Type::kText},
                     {"field5", Type::kText},
                     {"field6", Type::kText},
                     {"field7", Type::kText},
                     {"field8", Type::kText},
                     {"field9", Type::kText}}),
        key_gap_(INT64_MAX / rows) {}

  void MakeKey(int64_t number, Row& row) const override {
    constexpr std::string_view kPrefix = "user";
    char* const key = row.letters.data();
    std::ranges::copy(kPrefix, key);
    uint64_t digits = number * key_gap_ + Dice(~number).Roll(0, key_gap_ - 1);
    for (size_t place = kKeyBytes; place-- > kPrefix.size(); digits /= 10) key[place] = '0' + digits % 10;
    row.cells[0].text = {key, kKeyBytes};
  }

  void MakeRow(int64_t number, uint16_t version, Row& row) const override {
    MakeKey(number, row);
    char* const fields = row.letters.data() + kKeyBytes;
    Dice dice(number << 16 | version);
    for (size_t at = 0; at < kFields * kFieldBytes; at += sizeof(uint64_t)) {
      constexpr uint64_t kEachByte = 0x0101010101010101;
      const uint64_t letters = (dice.Next() & 63 * kEachByte) + '0' * kEachByte;
      std::memcpy(fields + at, &letters, sizeof letters);
    }
    for (size_t field = 0; field < kFields; ++field) {
      row.cells[1 + field].text = {fields + field * kFieldBytes, kFieldBytes};
    }
  }

 private:
  static constexpr size_t kKeyBytes = 23;
  static constexpr size_t kFields = 10;
  static constexpr size_t kFieldBytes = 100;
  static_assert(kKeyBytes + kFields * kFieldBytes <= sizeof(Row::letters));

  int64_t key_gap_;
};

}  // namespace

std::unique_ptr<Shape> Shape::Named(std::string_view name, int64_t rows) {
  if (name == "lineorder") return std::make_unique<LineOrder>(rows);
  if (name == "ycsb") return std::make_unique<Ycsb>(rows);
  return nullptr;
}

}  // namespace kv
