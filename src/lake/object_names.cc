#include "lake/object_names.h"

#include <format>

namespace lechwe {

std::string DatabaseFolderName(Id database) { return std::format("db{}/", database); }

std::string FolderName(Id id) { return std::format("{}/", id); }

std::string DataName(Id transaction, std::string_view uuid, std::string_view suffix) {
  return std::format("data/{:016x}_{}{}", transaction, uuid, suffix);
}

std::string MetadataName(Id tablet, uint64_t version) {
  return std::format("meta/{:016X}_{:016X}{}", tablet, version, kMetadataSuffix);
}

std::string TransactionLogName(Id tablet, Id transaction) {
  return std::format("log/{:016X}_{:016X}{}", tablet, transaction, kTransactionLogSuffix);
}

std::string CheckpointName(uint64_t number) {
  return std::format("catalog/{:016X}{}", number, kCheckpointSuffix);
}

}  // namespace lechwe
