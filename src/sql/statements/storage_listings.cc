#include "sql/statements/storage_listings.h"

#include <array>
#include <utility>

#include "sql/statements/listing_cells.h"

namespace lechwe {
namespace {

using namespace cells;

Value NameOrNull(const std::string& name) { return name.empty() ? Value() : Value(name); }

std::string JsonString(std::string_view text) {
  std::string quoted = "\"";
  for (const char c : text) {
    if (c == '"' || c == '\\') quoted += '\\';
    quoted += static_cast<unsigned char>(c) < ' ' ? std::format("\\u{:04x}", int{c}) : std::string(1, c);
  }
  return quoted + '"';
}

// A snapshot has no secrets to hide.
std::string ParamsText(const VolumeDefinition& volume) {
  std::string members;
  for (const auto& [name, value] : volume.properties) {
    if (name == "enabled") continue;
    members += std::format("{}{}:{}", members.empty() ? "" : ",", JsonString(name), JsonString(value));
  }
  return "{" + members + "}";
}

}  // namespace

Listing ListVolumes(const Snapshot& snapshot) {
  Listing listing = WithColumns({Text("Storage Volume")});
  for (const auto& [name, volume] : snapshot.volumes) listing.rows.push_back({name});
  return listing;
}

Result<Listing> DescribeVolume(const Snapshot& snapshot, std::string_view name) {
  const VolumeDefinition& volume = *TRY(snapshot.FindVolume(name));
  Listing listing = WithColumns({Text("Name"), Text("Type"), Text("IsDefault"), Text("Location"),
                                 Text("Params"), Text("Enabled"), Text("Comment")});
  listing.rows.push_back({volume.name, volume.location.empty() ? "LOCAL" : "S3",
                          Flag(volume.name == snapshot.default_volume), volume.location, ParamsText(volume),
                          Flag(IsEnabled(volume)), volume.comment});
  return listing;
}

Result<Listing> ListUsage(Database& database, std::string_view only) {
  constexpr auto kStates = std::to_array({"LIVE", "DROPPED", "GONE"});
  if (!only.empty()) TRY(database.Pin()->FindDatabase(only));
  Listing listing =
      WithColumns({Text("Volume"), Text("DbName"), Text("TableName"), Text("PartitionName"), Text("State"),
                   Number("LiveBytes"), Number("HistoryBytes"), Number("GarbageBytes")});
  const std::vector<TableUsage> tables = TRY(database.Usage());
  for (const TableUsage& usage : tables) {
    if (!only.empty() && usage.database != only) continue;
    listing.rows.push_back({usage.volume, NameOrNull(usage.database), NameOrNull(usage.table),
                            NameOrNull(usage.partition), kStates.at(std::to_underlying(usage.state)),
                            Count(usage.live_bytes), Count(usage.history_bytes), Count(usage.garbage_bytes)});
  }
  return listing;
}

Listing ListRequests(const Database& database) {
  Listing listing =
      WithColumns({Text("Volume"), Number("Gets"), Number("Puts"), Number("Lists"), Number("Deletes"),
                   Number("Failed"), Number("BytesRead"), Number("BytesWritten")});
  for (const auto& [volume, counts] : database.Requests()) {
    listing.rows.push_back({volume, Count(counts.gets), Count(counts.puts), Count(counts.lists),
                            Count(counts.deletes), Count(counts.failed), Count(counts.bytes_read),
                            Count(counts.bytes_written)});
  }
  return listing;
}

Listing ListRecoverable(const Snapshot& snapshot) {
  constexpr auto kKinds = std::to_array({"DATABASE", "TABLE", "PARTITION"});
  Listing listing =
      WithColumns({Text("Type"), Text("DbName"), Text("TableName"), Text("PartitionName"), Text("DropTime")});
  for (const std::shared_ptr<const Dropped>& dropped : snapshot.dropped) {
    Value table_name;
    Value partition_name;
    if (dropped->kind != DroppedKind::kDatabase) {
      const TableDefinition& table = dropped->contents.tables.begin()->second->definition();
      table_name = table.name;
      if (dropped->kind == DroppedKind::kPartition) partition_name = table.partitions.front().name;
    }
    listing.rows.push_back({kKinds.at(std::to_underlying(dropped->kind)), dropped->database, table_name,
                            partition_name, TimeValue(MicrosOf(dropped->time))});
  }
  return listing;
}

}  // namespace lechwe
