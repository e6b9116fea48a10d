#include "engine/inspect.h"

#include <algorithm>
#include <array>
#include <map>

#include "base/codec.h"
#include "engine/head.h"
#include "engine/records.h"
#include "lake/object_names.h"
#include "log/log_file.h"
#include "schema/parse_value.h"
#include "segment/segment_reader.h"
#include "store/directory_store.h"
#include "tablet/deletions.h"
#include "tablet/history.h"

namespace lechwe {
namespace {

std::string FormatTime(Timestamp time) {
  if (time == 0) return "none";
  return FormatValue({TypeKind::kDateTime}, Int128{MicrosOf(time)}) + " UTC";
}

std::string FormatBound(const Type& type, const Value& value) {
  const std::string text = FormatValue(type, value);
  return type.layout() == Layout::kBytes && !IsNull(value) ? QuoteForMessage(text) : text;
}

// Such as "dictionary(plain, runs(packed))".
std::string DescribeEncoding(Block block) {
  static constexpr std::array kNames = {"packed", "delta", "runs", "dictionary", "alp",
                                        "bits",   "plain", "fsst", "zstd"};
  const char* name = kNames.at(std::to_underlying(block.encoding()));
  switch (block.encoding()) {
    case Encoding::kRuns:
    case Encoding::kAlp:
    case Encoding::kFloatBits: return std::format("{}({})", name, DescribeEncoding(block.first()));
    case Encoding::kDictionary:
      return std::format("{}({}, {})", name, DescribeEncoding(block.first()),
                         DescribeEncoding(block.first().next()));
    default: return name;
  }
}

Result<std::string> DescribeColumn(const SegmentReader& segment, const StoredColumn& column) {
  std::map<std::string, size_t> pages_by_encoding;
  ColumnCursor cursor(segment, column);
  for (size_t page = 0; page < column.pages.size(); ++page) {
    const std::optional<Block> block = TRY(cursor.Seek(page)).block();
    ++pages_by_encoding[block ? DescribeEncoding(*block) : "all NULL"];
  }
  uint64_t bytes = 0;
  for (const ChunkRef& chunk : column.chunks) bytes += chunk.size;
  const Zone& zone = column.summary.zone;
  std::string text = std::format(
      "{}: {} bytes, {:.2f} bits a row; min {}, max {}, {} NULL, about {} distinct\n", column.type.ToString(),
      bytes, 8.0 * static_cast<double>(bytes) / segment.footer().rows, FormatBound(column.type, zone.min),
      FormatBound(column.type, zone.max), zone.nulls, column.summary.distinct.Estimate());
  for (const auto& [encoding, pages] : pages_by_encoding) text += std::format("  {} x {}\n", pages, encoding);
  return text;
}

Result<std::string> DescribeSegment(Disk& disk, const Path& file, uint64_t size) {
  DirectoryStore store(disk, file.has_parent_path() ? file.parent_path() : ".");
  MemoryCache cache(0);
  const std::string name = file.filename().string();
  const FooterRef ref = TRY(SegmentReader::LocateFooter(store, name, size));
  const SegmentReader segment = TRY(SegmentReader::Open(store, cache, name, ref));
  TRY(segment.VerifyChunks());
  const Footer& footer = segment.footer();
  std::string text =
      std::format("Segment: {} rows in {} pages, {} bytes\n", footer.rows, footer.page_count(), size);
  for (const StoredColumn& column : footer.columns) {
    const std::string label = column.id == kBirthColumn   ? "Births"
                              : column.id == kDeathColumn ? "Deaths"
                                                          : std::format("Column {}", column.id);
    text += std::format("{}, {}", label, TRY(DescribeColumn(segment, column)));
  }
  if (const std::optional<KeyIndex>& index = footer.key_index) {
    text += std::format("Key index: {} entries; Bloom filter of {} bytes\n", index->first_keys.size(),
                        TRY(segment.ReadChunk(index->bloom))->size());
    for (const StoredColumn& column : index->sorted_columns) {
      text += std::format("Column {} in key order, {}", column.id, TRY(DescribeColumn(segment, column)));
    }
    if (index->rows) text += "Rows in key order, " + TRY(DescribeColumn(segment, *index->rows));
  }
  return text;
}

std::string Describe(const TabletMetadata& metadata) {
  std::string text =
      std::format("Tablet metadata: tablet {}, version {}\nCommitted: {}\nHistory forgotten through: {}\n",
                  metadata.tablet, metadata.version, FormatTime(metadata.commit_time),
                  FormatTime(metadata.history_floor));
  if (metadata.compact_version > 0)
    text += std::format("Last compacted: version {}\n", metadata.compact_version);
  for (const SegmentRef& segment : metadata.segments) {
    text += std::format("Segment {}: {} rows from row id {}, {} bytes, committed {}\n", segment.name,
                        segment.rows, segment.first_row_id, segment.footer.file_size,
                        FormatTime(segment.commit_time));
  }
  for (const DeltaRef& delta : metadata.deltas) {
    text += std::format("Deltas {}: {} bytes, the latest of {}\n", delta.name, delta.size,
                        FormatTime(delta.latest_time));
  }
  for (const SegmentRef& births : metadata.births) {
    text += std::format("Births {}: of the segment at row id {}, {} bytes\n", births.name,
                        births.first_row_id, births.footer.file_size);
  }
  for (const SegmentRef& undo : metadata.undos) {
    text += std::format("Dead rows {}: {} rows, {} bytes, the latest death at {}\n", undo.name, undo.rows,
                        undo.footer.file_size, FormatTime(undo.commit_time));
  }
  return text;
}

std::string Describe(const DeletedRows& deleted) {
  return std::format("Deleted from the segment at row id {}: {} rows", deleted.segment, CountRows(deleted));
}

std::string Describe(const TransactionLog& log) {
  std::string text = std::format("Transaction log: tablet {}, transaction {}\n", log.tablet, log.transaction);
  const auto list = [&](std::string_view label, const std::vector<SegmentRef>& files) {
    for (const SegmentRef& file : files) {
      text += std::format("{} {}: {} rows, {} bytes\n", label, file.name, file.rows, file.footer.file_size);
    }
  };
  if (log.removes_all) text += "Removes every row\n";
  for (const DeletedRows& deleted : log.removed_rows) text += Describe(deleted) + "\n";
  list("Removed keys", log.removed_keys);
  list("Segment", log.segments);
  if (log.changed_columns) {
    text += "Columns that it changes in rows that are there:";
    for (const ColumnId id : *log.changed_columns) text += std::format(" {}", id);
    text += log.changed_columns->empty() ? " none\n" : "\n";
  }
  return text;
}

std::string Describe(const RedoDeltas& redo) {
  std::string text = "REDO deltas\n";
  for (const DeletedRows& deleted : redo.deleted) {
    text += std::format("{}, committed {}{}\n", Describe(deleted), FormatTime(deleted.time),
                        deleted.ages.empty() ? "" : " and earlier");
  }
  return text;
}

std::string Describe(const Checkpoint& checkpoint) {
  std::string text = std::format("Checkpoint\nTime: {}\n", FormatTime(checkpoint.time));
  for (const StoredDatabase& database : checkpoint.databases) {
    text += std::format("Database {}: {}\n", database.id, QuoteForMessage(database.name));
    for (const auto& [table, versions, last_serial] : database.tables) {
      text += std::format("  Table {}: {}\n", table.id, QuoteForMessage(table.name));
      if (last_serial > 0) text += std::format("    Last AUTO_INCREMENT value: {}\n", last_serial);
      auto version = versions.begin();
      for (const PartitionDefinition& partition : table.partitions) {
        for (const Id tablet : partition.tablets) {
          text += std::format("    Partition {}, tablet {}: version {}\n", partition.id, tablet,
                              version++->number);
        }
      }
    }
    for (const ViewDefinition& view : database.views) {
      text += std::format("  View {}\n", QuoteForMessage(view.name));
    }
  }
  return text;
}

std::string Describe(const Head& head) {
  static constexpr std::array kStages = {"open", "closed", "closed and tidy", "released"};
  return std::format("Head of cluster {}: epoch {}, {}\nUnflushed tablets: {}\nWaiting to be deleted: {}\n{}",
                     head.cluster, head.epoch, kStages.at(std::to_underlying(head.stage)),
                     head.carried.size(), head.doomed.size(), Describe(head.tables));
}

std::string Describe(const Change& change) {
  static constexpr std::array kNames = {
      "Start",     "ReserveIds",  "CreateDatabase", "DropDatabase",     "PutTable",
      "DropTable", "CommitLoad",  "PublishLoad",    "AbortLoad",        "Write",
      "Publish",   "RenameTable", "PutView",        "DropView",         "Tick",
      "AddVolume", "AlterVolume", "DropVolume",     "SetDefaultVolume", "SetLineage",
      "Recover",   "Purge"};
  static_assert(kNames.size() == std::variant_size_v<Change>);
  const auto subject = []<class T>(const T& record) -> std::string {
    if constexpr (std::is_same_v<T, record::Start>) {
      return std::format(" from checkpoint {}, with the writes of {} tablets", record.checkpoint,
                         record.carried.size());
    } else if constexpr (std::is_same_v<T, record::PutTable>) {
      return " " + QuoteForMessage(record.database + "." + record.table.definition.name);
    } else if constexpr (requires { record.database + record.table; }) {
      return " " + QuoteForMessage(record.database + "." + record.table);
    } else {
      return "";
    }
  };
  return kNames.at(change.index()) + std::visit(subject, change);
}

Result<std::string> DescribeLog(Disk& disk, const Path& file, uint64_t /*size*/) {
  std::string text = "Write-ahead log\n";
  const auto describe = [&](LogIndex index, std::string_view bytes) -> Status {
    const Result<Record> record = Decode<Record>(bytes);
    if (!record) return FailAt(std::format("{}, record {}", file.string(), index), record.error());
    text += std::format("Record {}, {}, {} bytes: {}\n", index, FormatTime(record->time), bytes.size(),
                        Describe(record->change));
    return {};
  };
  const std::unique_ptr<File> log = TRY(disk.Open(file, OpenMode::kRead));
  TRY(ReadLogFile(*log, file, describe));
  return text;
}

template <class T>
Result<std::string> DescribeSealed(Disk& disk, const Path& file, uint64_t /*size*/) {
  const Buffer sealed = TRY(disk.ReadFile(file));
  const Result<T> object = Unseal<T>(sealed.view());
  if (!object) return FailAt(file.string(), object.error());
  return Describe(*object);
}

}  // namespace

Result<std::string> DescribeFile(const Environment& environment, const Path& file) {
  using Describer = Result<std::string> (*)(Disk&, const Path&, uint64_t);
  static constexpr std::array<std::pair<std::string_view, Describer>, 8> kKinds = {{
      {kSegmentSuffix, DescribeSegment},
      {kUndoSuffix, DescribeSegment},
      {kRedoSuffix, DescribeSealed<RedoDeltas>},
      {kMetadataSuffix, DescribeSealed<TabletMetadata>},
      {kTransactionLogSuffix, DescribeSealed<TransactionLog>},
      {kCheckpointSuffix, DescribeSealed<Checkpoint>},
      {".head", DescribeSealed<Head>},
      {".wal", DescribeLog},
  }};
  const uint64_t size = TRY(TRY(environment.disk.Open(file, OpenMode::kRead))->Size());
  for (const auto& [suffix, describe] : kKinds) {
    if (file.extension() == suffix) {
      return TRY(describe(environment.disk, file, size)) + "Every checksum matches.\n";
    }
  }
  return Fail(
      ErrorKind::kInvalid,
      "{} is not a database's file: those end in .dat, .undo, .redo, .meta, .log, .checkpoint, .head or .wal",
      file.string());
}

}  // namespace lechwe
