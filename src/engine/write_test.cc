#include <numeric>

#include "base/time_units.h"
#include "engine/testing.h"

namespace lechwe {
namespace {

using testing::ElementsAre;

class WriteTest : public testing::Test {
 protected:
  // The first column is the key.
  void Create(std::string name, const std::vector<ColumnSchema>& columns) {
    TableDefinition table{.name = std::move(name)};
    table.schema.model = KeyModel::kPrimary;
    for (const ColumnSchema& column : columns) table.schema.AddColumn(column);
    table.schema.columns.front().nullable = false;
    table.schema.key = {table.schema.columns.front().id};
    Must(database_->CreateTable(kDefaultDatabase, std::move(table)));
  }

  std::shared_ptr<const Table> table() { return Must(database_->PinTable(kDefaultDatabase, "t")); }

  Result<WriteOutcome> Write(Operation operation, const std::vector<Row>& rows) {
    return database_->Write(kDefaultDatabase, "t",
                            {table()->shared_definition(), std::vector(rows.size(), operation),
                             BatchOf(table()->definition().schema, rows)});
  }

  const ColumnSchema id_{.name = "id", .type = {TypeKind::kInt}};
  const ColumnSchema text_{.name = "text", .type = {TypeKind::kVarchar, 0, 0, 1 << 20}};
  SimulatedEnvironment machine_{1};
  std::unique_ptr<Database> database_ =
      Must(Database::Open(machine_.get(), "db", {.load_buffer_bytes = 64 << 20}));
};

TEST_F(WriteTest, TheEmptyStringIsAKeyLikeAnyOther) {
  Create("t", {text_, id_});
  for (const bool flushes : {false, true}) {
    Must(Write(Operation::kUpsert, {{"", Int128{1}}}));
    if (flushes) Must(database_->Flush(kDefaultDatabase, "t"));
    EXPECT_EQ(Must(Write(Operation::kInsert, {{"", Int128{2}}})).errors.size(), 1);
    EXPECT_EQ(Must(Write(Operation::kInsertIgnore, {{"", Int128{3}}})).ignored, 1);
    EXPECT_TRUE(Must(SortedRows(*database_, "t")) == std::vector<Row>({{"", Int128{1}}}));
  }
  EXPECT_EQ(Must(Write(Operation::kDelete, {{""}})).applied, 1);
  EXPECT_THAT(Must(SortedRows(*database_, "t")), ElementsAre());
}

TEST_F(WriteTest, AWriteWhoseDefaultsWouldFillMemoryIsRefused) {
  ColumnSchema wide = text_;
  wide.default_kind = DefaultKind::kValue;
  wide.default_value = std::string(60'000, 'x');
  Create("t", {id_, wide});
  EXPECT_THAT(Write(Operation::kUpsert, std::vector(100'000, Row{Int128{1}})),
              FailsWith(ErrorKind::kInvalid, "512 MiB"));
}

TEST_F(WriteTest, ASmallLoadThatChangesWideRowsGoesThroughFiles) {
  Create("t", {id_, {.name = "n", .type = {TypeKind::kInt}}, text_});
  std::vector<Row> rows;
  for (int id = 0; id < 70; ++id) rows.push_back({Int128{id}, Int128{0}, std::string(1 << 20, 'x')});
  Must(LoadRows(*database_, "t", rows));
  const std::vector changed = {table()->definition().schema.columns[1].id};
  const auto load = Must(database_->BeginLoad(kDefaultDatabase, "t", {.changed_columns = changed}));
  for (Row& row : rows) {
    row[1] = Int128{1};
    Must(AppendRows(*load, std::vector<Row>{{row[0], row[1], ""}}));
  }
  EXPECT_EQ(Must(load->Commit()).replaced, rows.size());
  EXPECT_EQ(table()->UnflushedBytes(), 0);
  EXPECT_TRUE(Must(SortedRows(*database_, "t")) == rows);
}

TEST_F(WriteTest, ARewriteStartsAgainIfItsNameWasAnotherTablesMeanwhile) {
  Create("t", {id_});
  Create("u", {id_});
  int attempts = 0;
  Must(database_->Rewrite(kDefaultDatabase, "t", {}, [&](Load& load) {
    if (++attempts == 1) {
      Must(database_->SwapTables(kDefaultDatabase, "t", "u"));
      Must(database_->SwapTables(kDefaultDatabase, "t", "u"));
    }
    return AppendRows(load, std::vector<Row>{{Int128{attempts}}});
  }));
  EXPECT_TRUE(Must(SortedRows(*database_, "t")) == std::vector<Row>{{Int128{2}}});
}

TEST_F(WriteTest, ThePresentCanBeReadWhenTheClockIsBehindIt) {
  Create("t", {id_});
  Must(Write(Operation::kInsert, {{Int128{1}}}));
  machine_.clock().Advance(-kMicrosPerMinute);
  const Timestamp now = TimestampAt(MicrosOf(Must(database_->Now())));
  EXPECT_EQ(Must(ScanRows(*Must(database_->TableAsOf(kDefaultDatabase, "t", now)))).size(), 1);
}

TEST_F(WriteTest, MergingNarrowRowsComesToAnEnd) {
  Create("t", {id_});
  constexpr int kRows = 1'200'000;
  for (const int first : {0, kRows}) {
    const auto load = Must(database_->BeginLoad(kDefaultDatabase, "t"));
    RowBatch batch = table()->definition().schema.EmptyBatch();
    std::ranges::iota(std::span(batch.front().Extend<int32_t>(kRows), kRows), first);
    Must(load->Append(load->Route(std::move(batch))));
    Must(load->Commit());
  }
  machine_.clock().Advance(kMicrosPerDay);
  Must(database_->Maintain());
  EXPECT_LE(database_->Compactions().size(), 1);
}

}  // namespace
}  // namespace lechwe
