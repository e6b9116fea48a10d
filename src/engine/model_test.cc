#include <map>

#include "engine/testing.h"

namespace lechwe {
namespace {

constexpr size_t kPoolRows = 12'000;

bool RowLess(const Row& a, const Row& b) {
  return std::lexicographical_compare_three_way(a.begin(), a.end(), b.begin(), b.end(), Compare) < 0;
}

// A random table, and the rows that it must hold. Column 0 is an INT to partition by, column 1 any type that
// a key may have, and the last counts rows.
class TableModel {
 public:
  explicit TableModel(Rng& rng) : rng_(rng) {
    Schema& schema = definition_.schema;
    schema.model = rng() % 3 == 0 ? KeyModel::kDuplicate : KeyModel::kPrimary;
    AddColumn({TypeKind::kInt}, true);
    AddColumn(kTypeOfEachLayout[std::array{0, 3, 4, 7, 7}[rng() % 5]], true);
    AddColumn(kTypeOfEachLayout[rng() % kTypeOfEachLayout.size()], false);
    AddColumn({TypeKind::kBigInt}, false);
    schema.key = rng() % 2 == 0 ? std::vector<ColumnId>{1, 2} : std::vector<ColumnId>{2, 1};
    if (rng() % 3 == 0) schema.order_by = {rng() % 2 == 0 ? 4U : 2U};
    if (rng() % 2 == 0) {
      definition_.hash_columns = {1 + static_cast<ColumnId>(rng() % 2)};
      definition_.buckets = 3;
    }
    if (const Value& split = pools_[0][rng() % kPoolRows]; !IsNull(split)) {
      definition_.partition_columns = {1};
      definition_.partitions = {{.name = "b", .lower = {split}}, {.name = "a", .upper = {split}}};
    }
  }

  const TableDefinition& definition() const { return definition_; }

  void LoadSome(Database& database, size_t max_batch_rows) {
    const std::unique_ptr<Load> load =
        Must(database.BeginLoad(kDefaultDatabase, "t", {.may_ride_in_log = false}));
    LoadSummary expected;
    for (size_t batches = 1 + (rng_() % 3); batches > 0; --batches) {
      std::vector<Row> rows(1 + (rng_() % (rng_() % 3 == 0 ? max_batch_rows : 100)));
      size_t source = rng_() % (rng_() % 2 == 0 ? 100 : kPoolRows);
      for (Row& row : rows) {
        source = (source + 1) % kPoolRows;
        row = {pools_[0][source], pools_[1][source], pools_[2][rng_() % kPoolRows], Int128{++serial_}};
        const bool is_primary = definition_.schema.model == KeyModel::kPrimary;
        expected.replaced +=
            rows_.insert_or_assign(is_primary ? Row{row[0], row[1]} : Row{row[3]}, row).second ? 0 : 1;
      }
      expected.loaded += rows.size();
      Must(AppendRows(*load, rows));
    }
    const LoadSummary summary = Must(load->Commit());
    EXPECT_EQ(summary.loaded, expected.loaded);
    EXPECT_EQ(summary.replaced, expected.replaced);
  }

  void ExpectScan(const Table& table, size_t predicate_count) {
    std::vector<Predicate> predicates;
    std::vector<const Row*> expected;
    for (const auto& [key, row] : rows_) expected.push_back(&row);
    for (size_t i = 0; i < predicate_count; ++i) {
      const size_t position = rng_() % 3;
      const ColumnSchema& column = definition_.schema.columns[position];
      const ModelPredicate model = RandomPredicate(rng_, column.id, column.type.layout(), pools_[position]);
      predicates.push_back(model.predicate);
      std::erase_if(expected, [&](const Row* row) { return !model.passes((*row)[position]); });
    }
    std::vector<Row> scanned = Must(ScanRows(table, predicates));
    ASSERT_EQ(scanned.size(), expected.size());
    std::ranges::sort(scanned, {}, [](const Row& row) { return std::get<Int128>(row[3]); });
    std::ranges::sort(expected, {}, [](const Row* row) { return std::get<Int128>((*row)[3]); });
    for (size_t i = 0; i < scanned.size(); ++i) {
      ASSERT_TRUE(std::ranges::equal(scanned[i], *expected[i], IsIdentical));
    }
    EXPECT_EQ(Must(table.Summarize())->rows, rows_.size());
  }

 private:
  void AddColumn(const Type& type, bool is_key) {
    const bool nullable = !is_key || definition_.schema.model == KeyModel::kDuplicate;
    definition_.schema.AddColumn(
        {.name = std::format("c{}", pools_.size()), .type = type, .nullable = nullable});
    pools_.push_back(RandomValues(rng_, type.layout(), kPoolRows, nullable));
  }

  Rng& rng_;
  TableDefinition definition_{.name = "t"};
  std::vector<std::vector<Value>> pools_;
  std::map<Row, Row, decltype(&RowLess)> rows_{RowLess};
  int64_t serial_ = 0;
};

// Every type, over many pages. The sizes of buffers and caches, and when the database is opened again, must
// never change an answer.
TEST(ModelTest, LoadsAndScansAgreeWithAMap) {
  for (uint64_t seed = 0; seed < 10 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Rng rng(seed);
    SimulatedEnvironment machine(seed);
    const DatabaseOptions options{.cache_bytes = seed % 2 == 0 ? 0U : 1U << 26,
                                  .load_buffer_bytes = seed % 3 == 0 ? 1U : 1U << 26};
    std::unique_ptr<Database> database = Must(Database::Open(machine.get(), "db", options));
    TableModel model(rng);
    Must(database->CreateTable(kDefaultDatabase, model.definition()));
    for (uint64_t loads = seed % 10; loads > 0; --loads) model.LoadSome(*database, 100);
    for (int step = 0; step < 3; ++step) {
      const std::shared_ptr<const Table> before = Must(database->Pin()->FindTable(kDefaultDatabase, "t"));
      TableModel model_before = model;
      model.LoadSome(*database, 10'000);
      for (const size_t predicates : {0, 1, 1, 2}) {
        model.ExpectScan(*Must(database->Pin()->FindTable(kDefaultDatabase, "t")), predicates);
      }
      if (step == 1) Must(database->Compact(kDefaultDatabase, "t"));
      model_before.ExpectScan(*before, 0);
    }
    if (rng() % 2 == 0) Must(database->Close());
    database.reset();
    machine.disk().Crash();
    database = Must(Database::Open(machine.get(), "db", options));
    model.ExpectScan(*Must(database->Pin()->FindTable(kDefaultDatabase, "t")), 0);
  }
}

}  // namespace
}  // namespace lechwe
