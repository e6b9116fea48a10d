#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "base/error.h"
#include "catalog/table_definition.h"

namespace lechwe {

struct PartitionSummary {
  uint64_t version = 0;                   // The highest of its tablets'.
  uint64_t rows = 0;                      // Live rows.
  uint64_t bytes = 0;                     // Of the data files of that version.
  std::vector<double> compaction_scores;  // One for each tablet.
};

// A table at one moment. Immutable and thread-safe.
class Table {
 public:
  const TableDefinition& definition() const;
  // The folder of its partitions, as users find it.
  std::string Location() const;
  Result<PartitionSummary> Summarize(const PartitionDefinition& partition) const;
};

struct DatabaseEntry {
  Id id = 0;
  std::map<std::string, std::shared_ptr<const Table>, std::less<>> tables;
};

// Every table at one moment.
struct Snapshot {
  std::map<std::string, DatabaseEntry, std::less<>> databases;

  // kNotFound: "Unknown database 'x'", "Unknown table 'x.y'".
  Result<const DatabaseEntry*> FindDatabase(std::string_view name) const;
  Result<std::shared_ptr<const Table>> FindTable(std::string_view database, std::string_view table) const;
};

}  // namespace lechwe
