#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <variant>
#include <vector>

#include "base/bits.h"
#include "base/bloom_filter.h"
#include "schema/column.h"
#include "schema/schema.h"
#include "schema/zone.h"

namespace lechwe {

struct RangeEnd {
  Value value;  // NULL where the range is open.
  bool inclusive = true;
};

// Integers in [lower, upper] that, if there is a bitmap, have bit (value - bitmap_base) set in it.
// The form in which a predicate is applied to values that are still encoded.
struct IntegerTest {
  Int128 lower;
  Int128 upper;
  const uint64_t* bitmap = nullptr;
  Int128 bitmap_base = 0;

  // Sets bit i of `verdicts` to whether row i passes. Ignores NULL marks.
  void Test(const Column& values, uint64_t* verdicts) const;
};

// Sets bit i of `verdicts` to whether row i passes; no row is NULL. It may see the values of live rows that
// other predicates reject. It need not be thread-safe.
using ValueCallback = std::function<void(const Column& values, uint64_t* verdicts)>;

enum class Coverage : uint8_t { kNone, kSome, kAll };

// A condition on one column. A value passes if it lies within the bounds and is a member.
// Cheap to copy.
class Predicate {
 public:
  static Predicate Range(ColumnId column, RangeEnd lower, RangeEnd upper);
  static Predicate IsNull(ColumnId column);
  static Predicate IsNotNull(ColumnId column) { return Range(column, {}, {}); }
  // `values` holds no NULL.
  static Predicate In(ColumnId column, std::vector<Value> values);
  static Predicate Callback(ColumnId column, ValueCallback callback, bool matches_null);

  // The keys of a join's other side, in any order and with repeats. Exact if they are dense or few; else
  // a Bloom filter, which some other values pass too.
  static Predicate AmongKeys(ColumnId column, std::span<const std::vector<int64_t>> keys);
  // The same for strings, given their hashes.
  static Predicate AmongHashes(ColumnId column, std::span<const std::vector<int64_t>> hashes);

  // Makes this the conjunction of both. Returns false, and changes nothing, if one predicate cannot say it.
  bool Absorb(const Predicate& other);

  ColumnId column() const { return column_; }
  bool matches_null() const { return matches_null_; }
  void set_matches_null(bool matches) { matches_null_ = matches; }
  // A hint may be skipped: the scan's reader tests the rows again.
  bool is_hint() const { return is_hint_; }
  void set_hint(bool is_hint) { is_hint_ = is_hint; }

  bool is_callback() const { return members<ValueCallback>() != nullptr; }

  // Null unless every row that passes holds this one value.
  const Value* OnlyValue() const;

  // A list that has every value that passes, NULL aside. Nothing if it would be longer than `most`.
  std::optional<std::vector<Value>> ListValues(size_t most) const;

  // How many of the rows with this zone pass.
  Coverage Covers(const Zone& zone) const;
  // The same for their values that are not NULL.
  Coverage CoversValues(const Zone& zone) const;

  // Nothing if it has no such form. Requires an integer column. Valid while this predicate lives.
  std::optional<IntegerTest> AsIntegerTest() const;

  // Sets bit i of `verdicts` to whether row i passes. Ignores NULL marks.
  void Test(const Column& values, uint64_t* verdicts) const;

 private:
  struct Bitmap {
    Int128 base;
    std::vector<uint64_t> words;
  };
  using SortedValues = std::vector<Value>;
  using Members = std::variant<SortedValues, Bitmap, BloomFilter, ValueCallback>;

  explicit Predicate(ColumnId column) : column_(column) {}

  template <class M>
  const M* members() const {
    return std::get_if<M>(members_.get());
  }
  bool HasMemberIn(const Value& min, const Value& max) const;
  template <class T>
  void TestBounds(const Column& values, uint64_t* verdicts) const;

  ColumnId column_;
  RangeEnd lower_;
  RangeEnd upper_;
  std::shared_ptr<const Members> members_;  // Null if every value is one.
  bool matches_null_ = false;
  bool is_hint_ = false;
};

}  // namespace lechwe
