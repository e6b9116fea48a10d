// Random writes, with flushes, compactions and restarts between them. Every kind of read must agree with a
// map, at the present and in the past.

#include <algorithm>
#include <map>
#include <random>
#include <ranges>

#include "api/testing.h"

namespace lechwe::v1 {
namespace {

// All of a row's cells are numbers here. In the table, `name` and `note` are their text.
using Cells = std::array<std::optional<int>, 4>;
using Key = std::vector<int>;
using Model = std::map<Key, Cells>;

constexpr std::array<const char*, 4> kNames = {"name", "number", "amount", "note"};
constexpr std::array<int, 4> kDomains = {8, 60, 20, 5};
constexpr int kDefaultAmount = 7;

Value ValueOf(size_t column, std::optional<int> cell) {
  // Some texts start with others, one is empty, and they sort as their numbers do.
  static const Lines kTexts = {"", "a", std::string("a\0", 2), "aa", "ab", "b", "ba", "ž"};
  return cell && (column == 0 || column == 3) ? Value(kTexts[*cell]) : Value(cell);
}

std::vector<Value> ValuesOf(const Key& key) {
  std::vector<Value> values;
  values.reserve(key.size());
  for (size_t part = 0; part < key.size(); ++part) values.push_back(ValueOf(part, key[part]));
  return values;
}

std::string TextOf(const Cells& cells, const std::vector<size_t>& columns = {0, 1, 2, 3}) {
  std::string text;
  for (const size_t column : columns) text += "," + ValueOf(column, cells[column]).ToString();
  return text.substr(1);
}

struct Filter {
  bool Passes(const Cells& cells) const {
    const std::optional<int> cell = cells[column];
    if (!cell) return comparison == Comparison::kIsNull;
    switch (comparison) {
      case Comparison::kEqual:
      case Comparison::kIn: return std::ranges::contains(operands, *cell);
      case Comparison::kNotEqual: return *cell != operands[0];
      case Comparison::kLess: return *cell < operands[0];
      case Comparison::kLessOrEqual: return *cell <= operands[0];
      case Comparison::kGreater: return *cell > operands[0];
      case Comparison::kGreaterOrEqual: return *cell >= operands[0];
      default: return comparison == Comparison::kIsNotNull;
    }
  }

  size_t column;
  Comparison comparison;
  std::vector<int> operands;
};

struct Request {
  bool Passes(const Key& key, const Cells& cells) const {
    return std::equal(prefix.begin(), prefix.end(), key.begin()) && key >= lower &&
           (upper.empty() || key < upper) &&
           std::ranges::all_of(filters, [&](const Filter& filter) { return filter.Passes(cells); });
  }

  ScanOptions Options() const {
    ScanOptions options{.prefix = ValuesOf(prefix),
                        .lower = ValuesOf(lower),
                        .upper = ValuesOf(upper),
                        .ordered = is_ordered,
                        .limit = limit};
    for (const size_t column : columns) options.columns.emplace_back(kNames[column]);
    for (const auto& [column, comparison, operands] : filters) {
      Condition& condition = options.where.emplace_back(kNames[column], comparison);
      for (const int operand : operands) condition.values.push_back(ValueOf(column, operand));
    }
    return options;
  }

  // `all` is in key order, and not yet limited.
  void ExpectAnswer(Lines found, Lines all) const {
    ASSERT_EQ(found.size(), std::min<size_t>(all.size(), limit.value_or(SIZE_MAX)));
    if (is_ordered) {
      all.resize(found.size());
      ASSERT_EQ(found, all);
    }
    std::ranges::sort(found);
    std::ranges::sort(all);
    ASSERT_TRUE(std::ranges::includes(all, found));
  }

  std::vector<size_t> columns;
  std::vector<Filter> filters;
  Key prefix, lower, upper;
  bool is_ordered = false;
  std::optional<uint64_t> limit;
};

class ModelTest : public LibraryTest, public testing::WithParamInterface<std::tuple<const char*, int>> {
 protected:
  struct Moment {
    Timestamp time;
    Model rows;
    std::map<Key, size_t> last_writes;  // The moment at which each key was last written.
  };

  int Below(size_t bound) { return static_cast<int>(random_() % bound); }
  Key RandomKey(size_t size = 2) {
    Key key = {Below(kDomains[0]), Below(kDomains[1])};
    key.resize(size);
    return key;
  }
  Table table() const { return db_.OpenTable("t"); }

  void Write() {
    Moment next = moments_.back();
    WriteBatch batch = table().NewBatch();
    std::vector<std::pair<uint64_t, ErrorKind>> errors;
    uint64_t ignored = 0;
    const uint64_t rows = 1 + Below(Below(4) == 0 ? 300 : 10);
    for (uint64_t row = 0; row < rows; ++row) {
      using enum Operation;
      const auto operation = static_cast<Operation>(Below(7));
      const Key key = RandomKey();
      const bool is_there = next.rows.contains(key);
      Cells cells = is_there ? next.rows[key] : Cells{key[0], key[1], kDefaultAmount};
      batch.Add(operation).SetKey(ValuesOf(key));
      for (const size_t column : {2, 3}) {
        if (Below(3) == 0) continue;
        cells[column] = Below(5) == 0 ? std::nullopt : std::optional(Below(kDomains[column]));
        batch.Set(column, ValueOf(column, cells[column]));
      }
      if (operation == kUpsert || is_there == (operation > kUpsert)) {
        next.rows[key] = cells;
        if (operation >= kDelete) next.rows.erase(key);
        next.last_writes[key] = moments_.size();
      } else if (operation == kInsert || operation == kUpdate || operation == kDelete) {
        errors.emplace_back(row, is_there ? ErrorKind::kAlreadyExists : ErrorKind::kNotFound);
      } else {
        ++ignored;
      }
    }
    const WriteResult result = table().Write(batch);
    decltype(errors) reported;
    for (const RowError& error : result.errors) reported.emplace_back(error.row, error.kind);
    ASSERT_EQ(reported, errors);
    ASSERT_EQ(result.ignored, ignored);
    ASSERT_EQ(result.applied, rows - ignored - errors.size());
    next.time = result.time;
    moments_.push_back(std::move(next));
  }

  Request RandomRequest() {
    Request request{.is_ordered = Below(2) == 0};
    for (int count = 1 + Below(4); count > 0; --count) request.columns.push_back(Below(4));
    for (int count = Below(3); count > 0; --count) {
      Filter& filter = request.filters.emplace_back(Below(4), static_cast<Comparison>(Below(9)));
      const int operands = filter.comparison == Comparison::kIn ? Below(4) : 1;
      if (filter.comparison > Comparison::kIn) continue;
      for (int at = 0; at < operands; ++at) filter.operands.push_back(Below(kDomains[filter.column]));
    }
    for (Key* bound : {&request.prefix, &request.lower, &request.upper}) {
      if (Below(3) == 0) *bound = RandomKey(1 + Below(2));
    }
    if (Below(3) == 0) request.limit = Below(40);
    return request;
  }

  void CheckGets(const Model& model, std::optional<Timestamp> as_of) {
    std::vector<Value> keys;
    std::vector<bool> found;
    Lines rows;
    for (int count = 0; count < 20; ++count) {
      const Key key = RandomKey();
      keys.append_range(ValuesOf(key));
      found.push_back(model.contains(key));
      if (found.back()) rows.push_back(TextOf(model.at(key)));
      ASSERT_EQ(Text(table().Get(ValuesOf(key), as_of)), found.back() ? rows.back() : "none");
    }
    MultiGetResult result = table().MultiGet(keys, as_of);
    ASSERT_EQ(result.found, found);
    ASSERT_EQ(Read(std::move(result.rows)), rows);
  }

  void CheckScan(const Model& model, std::optional<Timestamp> as_of) {
    const Request request = RandomRequest();
    Lines expected;
    for (const auto& [key, cells] : model) {
      if (request.Passes(key, cells)) expected.push_back(TextOf(cells, request.columns));
    }
    ScanOptions options = request.Options();
    options.as_of = as_of;
    request.ExpectAnswer(Read(table().Scan(options)), expected);
  }

  void CheckDiff(size_t first) {
    const Moment& from = moments_[first];
    const Moment& to = moments_[first + Below(moments_.size() - first)];
    const Request request = RandomRequest();
    Lines expected;
    for (const auto& [key, moment] : to.last_writes) {
      const bool was = from.rows.contains(key);
      const bool is = to.rows.contains(key);
      if (moment <= first || (!was && !is)) continue;
      const Cells& cells = (is ? to : from).rows.at(key);
      const char* const kind = was ? ",updated" : ",inserted";
      if (request.Passes(key, cells)) {
        expected.push_back(TextOf(cells, request.columns) + (is ? kind : ",deleted"));
      }
    }
    request.ExpectAnswer(Read(table().Diff(from.time, to.time, request.Options())), expected);
  }

  std::mt19937_64 random_ = std::mt19937_64(std::get<1>(GetParam()));
  std::vector<Moment> moments_;
};

TEST_P(ModelTest, ReadsAgree) {
  Create(std::string("(name VARCHAR(9), number INT, amount INT DEFAULT '7', note STRING) "
                     "PRIMARY KEY (name, number) ") +
         std::get<0>(GetParam()));
  moments_.push_back({db_.Now()});
  for (int step = 0; step < 60; ++step) {
    SCOPED_TRACE(step);
    ASSERT_NO_FATAL_FAILURE(Write());
    if (Below(5) == 0) table().Flush();
    if (Below(15) == 0) table().Compact();
    if (Below(20) == 0) Reopen();
    for (int read = 0; read < 6; ++read) {
      const size_t moment = read < 3 ? moments_.size() - 1 : Below(moments_.size());
      const std::optional<Timestamp> as_of = read < 3 ? std::nullopt : std::optional(moments_[moment].time);
      ASSERT_NO_FATAL_FAILURE(CheckGets(moments_[moment].rows, as_of));
      ASSERT_NO_FATAL_FAILURE(CheckScan(moments_[moment].rows, as_of));
      ASSERT_NO_FATAL_FAILURE(CheckDiff(Below(moments_.size())));
    }
  }
}

INSTANTIATE_TEST_SUITE_P(
    Layouts, ModelTest,
    testing::Combine(testing::Values("", "ORDER BY (amount)",
                                     "PARTITION BY RANGE (number) (START ('0') END ('60') EVERY (20)) "
                                     "DISTRIBUTED BY HASH(name) BUCKETS 2"),
                     testing::Range(0, 2)));

}  // namespace
}  // namespace lechwe::v1
