#include "engine/inspect.h"

#include <algorithm>
#include <array>
#include <map>

#include "base/codec.h"
#include "engine/records.h"
#include "lake/object_names.h"
#include "schema/parse_value.h"
#include "segment/segment_reader.h"
#include "store/directory_store.h"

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
  const Footer& footer = segment.footer();
  std::string text =
      std::format("Segment: {} rows in {} pages, {} bytes\n", footer.rows, footer.page_count(), size);
  for (const StoredColumn& column : footer.columns) {
    text += std::format("Column {}, {}", column.id, TRY(DescribeColumn(segment, column)));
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
  std::string text = std::format("Tablet metadata: tablet {}, version {}\nCommitted: {}\n", metadata.tablet,
                                 metadata.version, FormatTime(metadata.commit_time));
  for (const SegmentRef& segment : metadata.segments) {
    text += std::format("Segment {}: {} rows from row id {}, {} bytes, committed {}\n", segment.name,
                        segment.rows, segment.first_row_id, segment.footer.file_size,
                        FormatTime(segment.commit_time));
  }
  for (const DeltaRef& delta : metadata.deltas) {
    text += std::format("Deltas {}: {} bytes\n", delta.name, delta.size);
  }
  return text;
}

std::string Describe(const TransactionLog& log) {
  std::string text = std::format("Transaction log: tablet {}, transaction {}\n", log.tablet, log.transaction);
  for (const SegmentRef& segment : log.segments) {
    text +=
        std::format("Segment {}: {} rows, {} bytes\n", segment.name, segment.rows, segment.footer.file_size);
  }
  return text;
}

std::string Describe(const RedoDeltas& redo) {
  std::string text = "REDO deltas\n";
  for (const DeletedRows& deleted : redo.deleted) {
    uint64_t rows = 0;
    for (size_t i = 1; i < deleted.runs.size(); i += 2) rows += deleted.runs[i];
    text += std::format("Deleted from the segment at row id {}: {} rows, committed {}\n", deleted.segment,
                        rows, FormatTime(deleted.time));
  }
  return text;
}

std::string Describe(const Checkpoint& checkpoint) {
  std::string text = std::format("Checkpoint\nTime: {}\n", FormatTime(checkpoint.time));
  for (const StoredDatabase& database : checkpoint.databases) {
    text += std::format("Database {}: {}\n", database.id, QuoteForMessage(database.name));
    for (const auto& [table, versions, last_serial] : database.tables) {
      text += std::format("  Table {}: {}\n", table.id, QuoteForMessage(table.name));
      auto version = versions.begin();
      for (const PartitionDefinition& partition : table.partitions) {
        for (const Id tablet : partition.tablets) {
          text += std::format("    Partition {}, tablet {}: version {}\n", partition.id, tablet,
                              version++->number);
        }
      }
    }
  }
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
  static constexpr std::array<std::pair<std::string_view, Describer>, 5> kKinds = {{
      {kSegmentSuffix, DescribeSegment},
      {kRedoSuffix, DescribeSealed<RedoDeltas>},
      {kMetadataSuffix, DescribeSealed<TabletMetadata>},
      {kTransactionLogSuffix, DescribeSealed<TransactionLog>},
      {kCheckpointSuffix, DescribeSealed<Checkpoint>},
  }};
  const uint64_t size = TRY(TRY(environment.disk.Open(file, OpenMode::kRead))->Size());
  for (const auto& [suffix, describe] : kKinds) {
    if (file.extension() == suffix) {
      return TRY(describe(environment.disk, file, size)) + "Every checksum matches.\n";
    }
  }
  return Fail(ErrorKind::kInvalid,
              "{} is not a stored object: their names end in .dat, .redo, .meta, .log or .checkpoint",
              file.string());
}

}  // namespace lechwe
