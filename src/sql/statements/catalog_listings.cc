#include "sql/statements/catalog_listings.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>
#include <utility>

#include "catalog/table_properties.h"
#include "engine/views.h"
#include "schema/parse_value.h"
#include "sql/statements/define_table.h"
#include "sql/statements/listing_cells.h"
#include "sql/statements/quote.h"
#include "sql/statements/storage_listings.h"
#include "sql/statements/table_text.h"

namespace lechwe {
namespace {

using namespace cells;
using syntax::Subject;

ResultColumn Score(std::string name) { return {std::move(name), {TypeKind::kDecimal, 18, 2}}; }
Value ScoreValue(double score) { return Int128{std::llround(score * 100)}; }

Listing SortedById(Listing listing) {
  std::ranges::sort(listing.rows, {},
                    [](const std::vector<Value>& row) { return std::get<Int128>(row.front()); });
  return listing;
}

Listing Definition(const std::string& kind, std::string name, std::string statement) {
  Listing listing = WithColumns({Text(kind), Text("Create " + kind)});
  listing.rows = {{std::move(name), std::move(statement)}};
  return listing;
}

Listing ViewText(const ViewDefinition& view) {
  Listing listing = Definition("View", view.name, CreateViewText(view));
  listing.columns.insert(listing.columns.end(), {Text("character_set_client"), Text("collation_connection")});
  listing.rows.front().insert(listing.rows.front().end(), {"utf8", "utf8_general_ci"});
  return listing;
}

Listing DatabaseText(const std::string& name, const DatabaseEntry& database) {
  std::string text = "CREATE DATABASE " + QuoteName(name);
  if (!database.volume.empty())
    text += std::format("\nPROPERTIES (\"storage_volume\" = {})", QuoteString(database.volume));
  return Definition("Database", name, std::move(text));
}

Listing Databases(const Snapshot& snapshot) {
  Listing listing = WithColumns({Text("Database")});
  for (const auto& [name, database] : snapshot.databases) listing.rows.push_back({name});
  return listing;
}

Listing Tables(const std::string& database_name, const DatabaseEntry& database, bool full) {
  Listing listing = WithColumns({Text("Tables_in_" + database_name)});
  if (full) listing.columns.push_back(Text("Table_type"));
  std::map<std::string, std::string> kinds;
  for (const auto& [name, table] : database.tables) kinds[name] = "BASE TABLE";
  for (const auto& [name, view] : database.views) kinds[name] = "VIEW";
  for (const auto& [name, kind] : kinds) {
    listing.rows.push_back({name});
    if (full) listing.rows.back().emplace_back(kind);
  }
  return listing;
}

// DESC and SHOW COLUMNS spell Key differently.
Listing Columns(const Schema& schema, const char* in_key, const char* not_in_key) {
  Listing listing =
      WithColumns({Text("Field"), Text("Type"), Text("Null"), Text("Key"), Text("Default"), Text("Extra")});
  for (const ColumnSchema& column : schema.columns) {
    listing.rows.push_back({column.name, column.type.ToString(), column.nullable ? "YES" : "NO",
                            std::ranges::contains(schema.key, column.id) ? in_key : not_in_key,
                            DefaultText(column), ExtraText(schema, column)});
  }
  return listing;
}

Listing FullColumns(const Schema& schema) {
  constexpr ptrdiff_t kAfterType = 2;
  Listing listing = Columns(schema, "YES", "NO");
  listing.columns.insert(listing.columns.begin() + kAfterType, Text("Collation"));
  listing.columns.insert(listing.columns.end(), {Text("Privileges"), Text("Comment")});
  for (size_t position = 0; position < schema.columns.size(); ++position) {
    std::vector<Value>& row = listing.rows[position];
    row.insert(row.begin() + kAfterType, "");
    row.insert(row.end(), {"", schema.columns[position].comment});
  }
  return listing;
}

Listing ColumnsFor(const syntax::Show& show, const Schema& schema) {
  if (show.subject == Subject::kDescribe) return Columns(schema, "true", "false");
  return show.full ? FullColumns(schema) : Columns(schema, "YES", "NO");
}

// With the types that its query gives today.
Result<Schema> SchemaOf(QueryRunner& queries, const std::string& database, const ViewDefinition& view) {
  Result<QueryShape> shape =
      queries.Describe(std::format("SELECT * FROM {}.{}", QuoteName(database), QuoteName(view.name)));
  if (!shape) {
    // The place would be in a query that the user did not write.
    std::string& message = shape.error().message;
    message.resize(std::min(message.size(), message.rfind(" (line ")));
    return std::unexpected(std::move(shape).error());
  }
  Schema schema;
  for (const auto& [column, result] : std::views::zip(view.columns, shape->columns)) {
    schema.AddColumn({.name = column.name, .type = result.type, .comment = column.comment});
  }
  return schema;
}

// A change of columns is done when its statement returns. Scripts poll for that, so each table's latest is
// listed.
Listing ColumnChanges(const DatabaseEntry& database) {
  Listing listing =
      WithColumns({Number("JobId"), Text("TableName"), Text("CreateTime"), Text("FinishTime"),
                   Text("IndexName"), Number("IndexId"), Number("OriginIndexId"), Text("SchemaVersion"),
                   Number("TransactionId"), Text("State"), Text("Msg"), Text("Progress"), Number("Timeout")});
  for (const auto& [name, table] : database.tables) {
    const int64_t micros = table->definition().columns_altered_micros;
    if (micros == 0) continue;
    const Value id = Count(table->definition().id);
    listing.rows.push_back({Int128{micros}, name, TimeValue(micros), TimeValue(micros), name, id, id, Value(),
                            Value(), "FINISHED", "", Value(), Value()});
  }
  return SortedById(std::move(listing));
}

// The mean, the median and the highest.
std::vector<Value> ScoreSummary(std::vector<double> scores) {
  if (scores.empty()) scores = {0};
  std::ranges::sort(scores);
  const double sum = std::ranges::fold_left(scores, 0.0, std::plus());
  return {ScoreValue(sum / static_cast<double>(scores.size())), ScoreValue(scores[(scores.size() - 1) / 2]),
          ScoreValue(scores.back())};
}

Result<Listing> Partitions(const Table& table) {
  const TableDefinition& definition = table.definition();
  Listing listing = WithColumns({Number("PartitionId"), Text("PartitionName"), Number("CompactVersion"),
                                 Number("VisibleVersion"), Number("NextVersion"), Text("State"),
                                 Text("PartitionKey"), Text(definition.has_lists() ? "List" : "Range"),
                                 Text("DistributionKey"), Number("Buckets"), Number(std::string(kSizeColumn)),
                                 Number("RowCount"), Text("EnableDataCache"), Text("AsyncWrite"),
                                 Score("AvgCS"), Score("P50CS"), Score("MaxCS")});
  const std::string partition_key = ColumnNames(definition.schema, definition.partition_columns);
  const std::string distribution_key =
      definition.hash_columns.empty() ? "ALL KEY" : ColumnNames(definition.schema, definition.hash_columns);
  for (const PartitionDefinition& partition : definition.partitions) {
    PartitionSummary summary = TRY(table.Summarize(partition));
    listing.rows.push_back({Count(partition.id), partition.name, Count(summary.compact_version),
                            Count(summary.version), Count(summary.version + 1), "NORMAL", partition_key,
                            RangeText(definition, partition), distribution_key,
                            Count(partition.tablets.size()), Count(summary.bytes), Count(summary.rows),
                            Flag(UsesDiskCache(definition)), "false"});
    listing.rows.back().append_range(ScoreSummary(std::move(summary.compaction_scores)));
  }
  return listing;
}

// There are no quotas and no consistency checks: those columns are NULL.
Listing ProcDatabases(const Snapshot& snapshot) {
  Listing listing = WithColumns({Number("DbId"), Text("DbName"), Number("TableNum"), Text("Quota"),
                                 Text("LastConsistencyCheckTime"), Number("ReplicaQuota")});
  for (const auto& [name, database] : snapshot.databases) {
    listing.rows.push_back(
        {Count(database.id), name, Count(database.tables.size()), Value(), Value(), Value()});
  }
  return SortedById(std::move(listing));
}

std::string PartitionType(const TableDefinition& table) {
  if (table.partition_columns.empty()) return "UNPARTITIONED";
  if (table.partitioning == Partitioning::kByPeriod) return "EXPR_RANGE";
  return table.has_lists() ? "LIST" : "RANGE";
}

Listing ProcTables(const DatabaseEntry& database) {
  Listing listing =
      WithColumns({Number("TableId"), Text("TableName"), Number("IndexNum"), Text("PartitionColumnName"),
                   Number("PartitionNum"), Text("State"), Text("Type"), Text("LastConsistencyCheckTime"),
                   Number("ReplicaCount"), Text("PartitionType"), Text("StoragePath")});
  for (const auto& [name, table] : database.tables) {
    const TableDefinition& definition = table->definition();
    listing.rows.push_back({Count(definition.id), name, Count(1),
                            ColumnNames(definition.schema, definition.partition_columns),
                            Count(definition.partitions.size()), "NORMAL", "CLOUD_NATIVE", Value(),
                            Count(definition.partitions.size() * definition.buckets),
                            PartitionType(definition), table->Location()});
  }
  return SortedById(std::move(listing));
}

// A compaction commits and finishes in one step.
Listing ProcCompactions(const Database& database) {
  Listing listing = WithColumns({Text("Partition"), Number("TxnID"), Text("StartTime"), Text("CommitTime"),
                                 Text("FinishTime"), Text("Error"), Text("Profile")});
  for (const CompactionStatus& compaction : database.Compactions()) {
    const Value finish = compaction.finish_micros.transform(TimeValue).value_or(Value());
    const bool failed = !compaction.error.empty();
    listing.rows.push_back(
        {std::format("{}.{}.{}", compaction.database, compaction.table, compaction.partition),
         Count(compaction.transaction), TimeValue(compaction.start_micros), failed ? Value() : finish, finish,
         failed ? compaction.error : Value(),
         std::format(R"({{"tablet_id":{},"score":{:.2f},"input_segments":{},"input_bytes":{}}})",
                     compaction.tablet, compaction.score, compaction.input_segments,
                     compaction.input_bytes)});
  }
  return listing;
}

// A step of a SHOW PROC path is a name, or else an id.
template <class Entries, class IdOf>
std::string NameInPath(const std::string& step, const Entries& entries, IdOf id_of) {
  if (entries.contains(step)) return step;
  for (const auto& [name, entry] : entries) {
    if (std::to_string(id_of(entry)) == step) return name;
  }
  return step;
}

Result<Listing> Proc(const StatementContext& context, const Snapshot& snapshot, const Located& path) {
  std::vector<std::string> steps;
  for (const auto step : std::views::split(path.text, '/')) {
    if (!step.empty()) steps.emplace_back(step.begin(), step.end());
  }
  if (steps.size() == 1 && steps.front() == "compactions") return ProcCompactions(context.database);
  const bool lists_partitions = steps.size() == 4 && steps.back() == "partitions";
  if (steps.empty() || steps.front() != "dbs" || (steps.size() > 2 && !lists_partitions)) {
    return FailAtOffset(ErrorKind::kUnsupported, context.source, path.offset,
                        std::format("SHOW PROC {} is not supported: use /compactions, /dbs, /dbs/<db> or "
                                    "/dbs/<db>/<table>/partitions",
                                    QuoteForMessage(path.text)));
  }
  if (steps.size() == 1) return ProcDatabases(snapshot);
  const std::string database_name =
      NameInPath(steps[1], snapshot.databases, [](const auto& entry) { return entry.id; });
  const DatabaseEntry& database = *TRY(snapshot.FindDatabase(database_name));
  if (!lists_partitions) return ProcTables(database);
  const std::string table_name =
      NameInPath(steps[2], database.tables, [](const auto& table) { return table->definition().id; });
  return Partitions(*TRY(snapshot.FindTable(database_name, table_name)));
}

}  // namespace

Result<Listing> ListCatalog(const StatementContext& context, const syntax::Show& show) {
  const std::shared_ptr<const Snapshot> snapshot = context.database.Pin();
  if (show.subject == Subject::kDatabases) return Databases(*snapshot);
  if (show.subject == Subject::kProc) return Proc(context, *snapshot, show.path);
  if (show.subject == Subject::kVolumes) return ListVolumes(*snapshot);
  if (show.subject == Subject::kVolume) return DescribeVolume(*snapshot, show.volume);
  if (show.subject == Subject::kUsage) return ListUsage(context.database, show.name.database);
  if (show.subject == Subject::kRequests) return ListRequests(context.database);
  if (show.subject == Subject::kRecoverable) return ListRecoverable(*snapshot);

  const auto& [database_name, table_name] = show.name;
  const DatabaseEntry& database = *TRY(snapshot->FindDatabase(database_name));
  if (show.subject == Subject::kTables) return Tables(database_name, database, show.full);
  if (show.subject == Subject::kColumnChanges) return ColumnChanges(database);
  if (show.subject == Subject::kCreateDatabase) return DatabaseText(database_name, database);
  if (show.subject == Subject::kPartitions)
    return Partitions(*TRY(snapshot->FindTable(database_name, table_name)));

  if (show.subject == Subject::kCreateView || database.views.contains(table_name)) {
    const ViewDefinition& view = *TRY(FindView(*snapshot, {database_name, table_name}));
    if (show.subject == Subject::kCreateView || show.subject == Subject::kCreateTable) return ViewText(view);
    return ColumnsFor(show, TRY(SchemaOf(context.queries, database_name, view)));
  }
  const TableDefinition& table = TRY(snapshot->FindTable(database_name, table_name))->definition();
  if (show.subject == Subject::kCreateTable)
    return Definition("Table", table_name, CreateTableText(WithVolumeNamed(*snapshot, table)));
  return ColumnsFor(show, table.schema);
}

}  // namespace lechwe
