#include "schema/predicate.h"

#include <algorithm>
#include <limits>
#include <ranges>

#include "base/hash.h"

namespace lechwe {
namespace {

// A bitmap is worth its memory while it is small, or no sparser than this many bits a key.
constexpr UInt128 kSmallBitmapBits = 1 << 22;
constexpr UInt128 kBitmapBitsPerKey = 512;
constexpr UInt128 kMaxBitmapBits = 1 << 30;
constexpr size_t kMaxListedKeys = 16;
constexpr size_t kBloomBitsPerKey = 16;

constexpr Int128 kLeast = std::numeric_limits<Int128>::min();
constexpr Int128 kGreatest = std::numeric_limits<Int128>::max();

bool SuitsBitmap(Int128 min, Int128 max, size_t keys) {
  const UInt128 span = static_cast<UInt128>(max) - static_cast<UInt128>(min);
  return span < std::clamp(keys * kBitmapBitsPerKey, kSmallBitmapBits, kMaxBitmapBits);
}

bool ValueLess(const Value& a, const Value& b) { return Compare(a, b) < 0; }

bool IsAbove(const Value& value, const RangeEnd& lower) {
  return IsNull(lower.value) ||
         (lower.inclusive ? !ValueLess(value, lower.value) : ValueLess(lower.value, value));
}

bool IsBelow(const Value& value, const RangeEnd& upper) {
  return IsNull(upper.value) ||
         (upper.inclusive ? !ValueLess(upper.value, value) : ValueLess(value, upper.value));
}

bool AnyBitIn(const std::vector<uint64_t>& words, size_t first, size_t last) {
  for (size_t word = first / 64; word <= last / 64; ++word) {
    uint64_t bits = words[word];
    if (word == first / 64) bits &= ~LowBits(first % 64);
    if (word == last / 64) bits &= LowBits((last % 64) + 1);
    if (bits != 0) return true;
  }
  return false;
}

size_t CountOf(std::span<const std::vector<int64_t>> lists) {
  size_t count = 0;
  for (const std::vector<int64_t>& list : lists) count += list.size();
  return count;
}

template <class ToHash>
BloomFilter BloomOf(std::span<const std::vector<int64_t>> lists, ToHash to_hash) {
  BloomFilter::Builder builder(CountOf(lists), kBloomBitsPerKey);
  for (const int64_t item : std::views::join(lists)) builder.Add(to_hash(item));
  return BloomFilter(std::make_shared<Buffer>(std::move(builder).Finish()));
}

// Clears the verdicts of rows that fail `test`. Words that are already clear are skipped.
template <class Test>
void AndBits(size_t count, uint64_t* verdicts, Test test) {
  for (size_t first = 0; first < count; first += 64) {
    if (verdicts[first / 64] == 0) continue;
    uint64_t word = 0;
    FillBits(std::min<size_t>(64, count - first), &word, [&](size_t bit) { return test(first + bit); });
    verdicts[first / 64] &= word;
  }
}

}  // namespace

void IntegerTest::Test(const Column& values, uint64_t* verdicts) const {
  VisitLayout(values.layout(), [&]<class T>() {
    if constexpr (std::is_integral_v<T>) {
      using Unsigned = std::make_unsigned_t<T>;
      const Int128 least = std::max<Int128>(lower, std::numeric_limits<T>::min());
      const Int128 greatest = std::min<Int128>(upper, std::numeric_limits<T>::max());
      const auto distance = [least](Int128 value) {
        return static_cast<Unsigned>(static_cast<Unsigned>(value) - static_cast<Unsigned>(least));
      };
      const Unsigned span = distance(greatest);
      const T* in = values.values<T>().data();
      if (least > greatest) {
        std::fill_n(verdicts, WordsFor(values.size()), 0);
      } else if (bitmap == nullptr) {
        FillBits(values.size(), verdicts, [&](size_t row) { return distance(in[row]) <= span; });
      } else {
        const auto first_bit = static_cast<size_t>(least - bitmap_base);
        FillBits(values.size(), verdicts, [&](size_t row) {
          const Unsigned offset = distance(in[row]);
          const bool is_member = TestBit(bitmap, first_bit + static_cast<size_t>(std::min(offset, span)));
          return static_cast<int>(offset <= span) & static_cast<int>(is_member);
        });
      }
    }
  });
}

Predicate Predicate::Range(ColumnId column, RangeEnd lower, RangeEnd upper) {
  Predicate predicate(column);
  predicate.lower_ = std::move(lower);
  predicate.upper_ = std::move(upper);
  return predicate;
}

Predicate Predicate::IsNull(ColumnId column) {
  Predicate predicate = In(column, {});
  predicate.matches_null_ = true;
  return predicate;
}

Predicate Predicate::In(ColumnId column, std::vector<Value> values) {
  std::ranges::sort(values, ValueLess);
  Predicate predicate = values.empty() ? Predicate(column) : Range(column, {values.front()}, {values.back()});
  if (values.size() == 1) return predicate;
  const Int128* min = std::get_if<Int128>(&predicate.lower_.value);
  if (min != nullptr && SuitsBitmap(*min, std::get<Int128>(values.back()), values.size())) {
    const auto bit_of = [min](const Value& value) {
      return static_cast<size_t>(std::get<Int128>(value) - *min);
    };
    Bitmap bitmap{*min, std::vector<uint64_t>(WordsFor(bit_of(values.back()) + 1))};
    for (const Value& value : values) SetBit(bitmap.words.data(), bit_of(value));
    predicate.members_ = std::make_shared<Members>(std::move(bitmap));
  } else {
    predicate.members_ = std::make_shared<Members>(std::move(values));
  }
  return predicate;
}

Predicate Predicate::Callback(ColumnId column, ValueCallback callback, bool matches_null) {
  Predicate predicate(column);
  predicate.members_ = std::make_shared<Members>(std::move(callback));
  predicate.matches_null_ = matches_null;
  return predicate;
}

Predicate Predicate::AmongKeys(ColumnId column, std::span<const std::vector<int64_t>> keys) {
  const size_t count = CountOf(keys);
  if (count <= kMaxListedKeys) {
    std::vector<Value> values;
    for (const int64_t key : std::views::join(keys)) values.emplace_back(Int128{key});
    return In(column, std::move(values));
  }
  int64_t min = std::numeric_limits<int64_t>::max();
  int64_t max = std::numeric_limits<int64_t>::min();
  for (const std::vector<int64_t>& list : keys) {
    for (const int64_t key : list) {
      min = std::min(min, key);
      max = std::max(max, key);
    }
  }
  Predicate predicate = Range(column, {Int128{min}}, {Int128{max}});
  if (SuitsBitmap(min, max, count)) {
    Bitmap bitmap{min, std::vector<uint64_t>(WordsFor(max - min + 1))};
    for (const int64_t key : std::views::join(keys)) SetBit(bitmap.words.data(), key - min);
    predicate.members_ = std::make_shared<Members>(std::move(bitmap));
  } else {
    predicate.members_ = std::make_shared<Members>(BloomOf(keys, [](int64_t key) { return Hash(key); }));
  }
  return predicate;
}

Predicate Predicate::AmongHashes(ColumnId column, std::span<const std::vector<int64_t>> hashes) {
  Predicate predicate(column);
  predicate.members_ = std::make_shared<Members>(BloomOf(hashes, [](int64_t hash) { return hash; }));
  return predicate;
}

bool Predicate::Absorb(const Predicate& other) {
  if (column_ != other.column_ || is_hint_ != other.is_hint_ || (members_ && other.members_)) return false;
  if (!lechwe::IsNull(other.lower_.value) && IsAbove(other.lower_.value, lower_)) lower_ = other.lower_;
  if (!lechwe::IsNull(other.upper_.value) && IsBelow(other.upper_.value, upper_)) upper_ = other.upper_;
  if (other.members_) members_ = other.members_;
  matches_null_ = matches_null_ && other.matches_null_;
  return true;
}

const Value* Predicate::OnlyValue() const {
  const bool is_point = !lechwe::IsNull(lower_.value) && Compare(lower_.value, upper_.value) == 0;
  return is_point && !matches_null_ ? &lower_.value : nullptr;
}

std::optional<std::vector<Value>> Predicate::ListValues(size_t most) const {
  if (!lechwe::IsNull(lower_.value) && Compare(lower_.value, upper_.value) == 0) return {{lower_.value}};
  if (const auto* values = members<SortedValues>(); values != nullptr && values->size() <= most)
    return *values;
  const auto* bitmap = members<Bitmap>();
  if (bitmap == nullptr) return std::nullopt;
  std::vector<Value> values;
  for (size_t word = 0; word < bitmap->words.size(); ++word) {
    for (uint64_t bits = bitmap->words[word]; bits != 0; bits &= bits - 1) {
      if (values.size() == most) return std::nullopt;
      values.emplace_back(bitmap->base + static_cast<Int128>((64 * word) + std::countr_zero(bits)));
    }
  }
  return values;
}

Coverage Predicate::Covers(const Zone& zone) const {
  const Coverage of_nulls = matches_null_ ? Coverage::kAll : Coverage::kNone;
  if (!zone.has_values()) return of_nulls;
  const Coverage of_values = CoversValues(zone);
  return zone.nulls == 0 || of_values == of_nulls ? of_values : Coverage::kSome;
}

Coverage Predicate::CoversValues(const Zone& zone) const {
  if (!zone.has_values() || !IsAbove(zone.max, lower_) || !IsBelow(zone.min, upper_)) return Coverage::kNone;
  if (members_) return HasMemberIn(zone.min, zone.max) ? Coverage::kSome : Coverage::kNone;
  return IsAbove(zone.min, lower_) && IsBelow(zone.max, upper_) ? Coverage::kAll : Coverage::kSome;
}

bool Predicate::HasMemberIn(const Value& min, const Value& max) const {
  if (const auto* values = members<SortedValues>()) {
    const auto next = std::ranges::lower_bound(*values, min, ValueLess);
    return next != values->end() && !ValueLess(max, *next);
  }
  if (const auto* bitmap = members<Bitmap>()) {
    const Int128 first = std::max(std::get<Int128>(min), std::get<Int128>(lower_.value));
    const Int128 last = std::min(std::get<Int128>(max), std::get<Int128>(upper_.value));
    return first <= last && AnyBitIn(bitmap->words, static_cast<size_t>(first - bitmap->base),
                                     static_cast<size_t>(last - bitmap->base));
  }
  return true;
}

std::optional<IntegerTest> Predicate::AsIntegerTest() const {
  const auto* bitmap = members<Bitmap>();
  if (members_ && bitmap == nullptr) return std::nullopt;
  IntegerTest test{kLeast, kGreatest};
  if (!lechwe::IsNull(lower_.value)) test.lower = std::get<Int128>(lower_.value);
  if (!lechwe::IsNull(upper_.value)) test.upper = std::get<Int128>(upper_.value);
  if ((!lower_.inclusive && test.lower == kGreatest) || (!upper_.inclusive && test.upper == kLeast)) {
    return IntegerTest{1, 0};
  }
  if (!lower_.inclusive) ++test.lower;
  if (!upper_.inclusive) --test.upper;
  if (bitmap != nullptr) {
    test.bitmap = bitmap->words.data();
    test.bitmap_base = bitmap->base;
  }
  return test;
}

template <class T>
void Predicate::TestBounds(const Column& values, uint64_t* verdicts) const {
  const auto apply = [&](const RangeEnd& bound, auto precedes) {
    if (lechwe::IsNull(bound.value)) return;
    const T limit = ValueAs<T>(bound.value);
    if (bound.inclusive) {
      AndBits(values.size(), verdicts, [&](size_t row) { return !precedes(values.At<T>(row), limit); });
    } else {
      AndBits(values.size(), verdicts, [&](size_t row) { return precedes(limit, values.At<T>(row)); });
    }
  };
  apply(lower_, [](T a, T b) { return SqlLess(a, b); });
  apply(upper_, [](T a, T b) { return SqlLess(b, a); });
}

void Predicate::Test(const Column& values, uint64_t* verdicts) const {
  if (const auto test = IsIntegerLayout(values.layout()) ? AsIntegerTest() : std::nullopt) {
    test->Test(values, verdicts);
    return;
  }
  if (const auto* callback = members<ValueCallback>()) {
    (*callback)(values, verdicts);
  } else {
    FillBits(values.size(), verdicts, [](size_t /*row*/) { return true; });
  }
  VisitLayout(values.layout(), [&]<class T>() {
    TestBounds<T>(values, verdicts);
    if (const auto* sorted = members<SortedValues>()) {
      AndBits(values.size(), verdicts, [&](size_t row) {
        return std::ranges::binary_search(*sorted, values.At<T>(row), SqlLess<T>, ValueAs<T>);
      });
    } else if (const auto* bloom = members<BloomFilter>()) {
      AndBits(values.size(), verdicts,
              [&](size_t row) { return bloom->MayContain(HashOf(values.At<T>(row))); });
    }
  });
}

}  // namespace lechwe
