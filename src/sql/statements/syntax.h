#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "catalog/view_definition.h"
#include "sql/statements/syntax_alter.h"
#include "sql/statements/syntax_storage.h"
#include "sql/statements/syntax_table.h"
#include "sql/statements/token_cursor.h"

// Statements as the parser leaves them: well formed, but with no name looked up.
namespace lechwe::syntax {

// Part of the statement's text.
struct Span {
  size_t begin = 0;
  size_t end = 0;

  bool empty() const { return begin == end; }
};

struct TableName {
  std::string database;  // The session's, if the statement names none.
  std::string table;
};

struct Property {
  Located name;
  Located value;
};

struct Query {
  Span text;
};

struct Explain {
  Span query;
  bool analyze = false;
};

struct CacheSelect {
  Span select;  // From SELECT through the table's name and its partitions.
  TableName table;
  Span condition;
};

struct Use {
  std::string database;
};

// Its other variables can ask only for what is always so.
struct Set {
  std::optional<bool> waits_for_bucket;  // From `durability`.
};

struct CreateDatabase {
  std::string name;
  bool if_not_exists = false;
  std::string volume;  // Empty for the default.
};

struct DropDatabase {
  std::string name;
  bool if_exists = false;
  bool force = false;
};

struct RecoverDatabase {
  std::string name;
};

struct NewTable {
  TableName name;
  bool if_not_exists = false;
};

struct CreateTable {
  NewTable table;
  std::vector<ColumnDefinition> columns;
  TableClauses clauses;
};

struct CreateTableLike {
  NewTable table;
  TableName model;
};

struct CreateTableAs {
  NewTable table;
  std::vector<Located> column_names;  // Empty to take the query's.
  TableClauses clauses;
  Span query;
};

struct AlterTable {
  TableName name;
  std::vector<TableChange> changes;
  bool force = false;  // Of the partitions that it drops.
};

struct RenameTable {
  TableName name;
  std::string new_name;
};

struct SwapTables {
  TableName name;
  std::string other;
};

struct FlushTable {
  TableName name;
};

struct CompactTable {
  TableName name;
  std::vector<std::string> partitions;  // Empty for all.
};

struct Vacuum {};

// CREATE VIEW, CREATE OR REPLACE VIEW and ALTER VIEW.
enum class ViewMode : uint8_t { kNew, kNewOrReplace, kReplace };

struct CreateView {
  NewTable view;
  ViewMode mode = ViewMode::kNew;
  std::vector<ViewColumn> columns;  // Without their sources. Empty to take the query's.
  std::optional<std::string> comment;
  Span query;
};

struct DropView {
  TableName name;
  bool if_exists = false;
};

struct DropTable {
  TableName name;
  bool if_exists = false;
  bool force = false;
};

struct RecoverTable {
  TableName name;
};

struct RecoverPartition {
  TableName table;
  std::string partition;
};

struct TruncateTable {
  TableName name;
  std::vector<std::string> partitions;
};

enum class InsertMode : uint8_t { kUpsert, kIgnore, kOverwrite };

struct InsertTarget {
  TableName table;
  std::vector<std::string> partitions;  // Those that rows may go to. Empty for all.
  std::vector<Located> columns;         // Empty for all, in the table's order.
  InsertMode mode = InsertMode::kUpsert;
};

struct InsertQuery {
  InsertTarget target;
  bool by_name = false;
  Span query;
  bool copies_files = false;  // The query is SELECT * FROM FILES(...), and no more.
};

struct InsertValues {
  InsertTarget target;
  TokenCursor rows;  // After VALUES. Rows are parsed as they are stored.
};

// The rows that an UPDATE or DELETE changes. Clauses that it lacks are empty.
struct RowChoice {
  Span with;
  TableName table;
  std::vector<std::string> partitions;
  std::string alias;
  Span joins;         // Between the table and SET, as MySQL writes them.
  Span other_tables;  // After FROM or USING.
  Span condition;

  const std::string& name() const { return alias.empty() ? table.table : alias; }
};

struct Assignment {
  Located column;
  std::optional<Span> value;  // Nothing for DEFAULT.
};

struct Update {
  RowChoice rows;
  std::vector<Assignment> assignments;
};

struct Delete {
  RowChoice rows;
};

enum class Subject : uint8_t {
  kDatabases,
  kCreateDatabase,
  kTables,
  kDescribe,
  kColumns,
  kCreateTable,
  kCreateView,
  kColumnChanges,
  kPartitions,
  kProc,
  kVolumes,
  kVolume,
  kUsage,
  kRequests,
  kRecoverable,
};

struct Show {
  Subject subject = Subject::kDatabases;
  bool full = false;
  TableName name;  // As much of it as the subject needs.
  std::string volume;
  Located path;  // Of SHOW PROC.
  Span like;     // The pattern, with its quotes.
  Span clauses;  // WHERE, ORDER BY and LIMIT.
};

enum class Quoting : uint8_t { kWhereNeeded, kAlways, kNever };

struct CsvFormat {
  std::string separator = ",";
  std::string line_end = "\n";
  std::string null_text;
  bool header = true;
  Quoting quoting = Quoting::kWhereNeeded;
  char quote = '"';
  char escape = '"';  // Within quotes, it comes before a quote and before itself.
};

struct ParquetFormat {
  std::string compression = "snappy";
  // With one of these, the rows go to a folder of files, each named `stem`, a number and ".parquet".
  std::vector<std::string> partition_by;
  std::optional<uint64_t> file_bytes;
  std::string stem;
};

struct WholeTable {
  TableName name;
  std::vector<Located> columns;  // Empty for all.
};

struct Export {
  std::variant<Span, WholeTable> rows;
  std::string path;
  std::variant<CsvFormat, ParquetFormat> format;
  bool may_replace = false;
};

// In both, `call` is FILES(...).
struct DescribeFiles {
  Span call;
};

struct InsertIntoFiles {
  Span call;
  Span query;
};

using Statement =
    std::variant<Query, Explain, CacheSelect, Use, Set, CreateVolume, AlterVolume, DropVolume,
                 SetDefaultVolume, RecoverDatabase, RecoverTable, RecoverPartition, CreateDatabase,
                 DropDatabase, CreateTable, CreateTableLike, CreateTableAs, DropTable, TruncateTable,
                 InsertQuery, InsertValues, Update, Delete, Show, Export, DescribeFiles, InsertIntoFiles,
                 AlterTable, RenameTable, SwapTables, FlushTable, CompactTable, Vacuum, CreateView, DropView>;

}  // namespace lechwe::syntax
