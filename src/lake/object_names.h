#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/id.h"

// The layout of a volume. The names are StarRocks'; the contents are not.
//
//   <cluster uuid>/db<database>/<table>/<partition>/data/<transaction>_<uuid>.dat, .redo or .undo
//                                                   meta/<tablet>_<version>.meta
//                                                   log/<tablet>_<transaction>.log
// <cluster uuid>/catalog/<number>.checkpoint, in a directory
//   lechwe.head, in a bucket
//
// Each function gives the part of a name that follows its folder's.

namespace lechwe {

inline constexpr std::string_view kCheckpointFolder = "catalog/";

inline constexpr std::string_view kHeadName = "lechwe.head";

inline constexpr std::string_view kSegmentSuffix = ".dat";
inline constexpr std::string_view kRedoSuffix = ".redo";
inline constexpr std::string_view kUndoSuffix = ".undo";
inline constexpr std::string_view kMetadataSuffix = ".meta";
inline constexpr std::string_view kTransactionLogSuffix = ".log";
inline constexpr std::string_view kCheckpointSuffix = ".checkpoint";

std::string DatabaseFolderName(Id database);
// Of a table or a partition.
std::string FolderName(Id id);

std::string DataName(Id transaction, std::string_view uuid, std::string_view suffix);
std::string MetadataName(Id tablet, uint64_t version);
std::string TransactionLogName(Id tablet, Id transaction);
std::string CheckpointName(uint64_t number);

// Whether the functions above could have made this name, which follows the cluster's folder.
bool IsLayoutName(std::string_view name);

// These take such a name, or one of its folders.

struct MetadataId {
  Id tablet;
  uint64_t version;
};
// Nothing if it is not of a tablet's metadata.
std::optional<MetadataId> ParseMetadataName(std::string_view name);
// Of its database, table, partition, tablet and transaction.
Id HighestIdIn(std::string_view name);

}  // namespace lechwe
