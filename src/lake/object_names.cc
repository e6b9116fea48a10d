#include "lake/object_names.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <format>
#include <ranges>

namespace lechwe {
namespace {

// In a pattern, # is a decimal number, and % a run of hexadecimal digits and hyphens.
bool Matches(std::string_view name, std::string_view pattern) {
  for (const char wanted : pattern) {
    const std::string_view run = wanted == '#'   ? "0123456789"
                                 : wanted == '%' ? "0123456789abcdefABCDEF-"
                                                 : "";
    const size_t length =
        run.empty() ? (name.starts_with(wanted) ? 1 : 0) : std::min(name.find_first_not_of(run), name.size());
    if (length == 0) return false;
    name.remove_prefix(length);
  }
  return name.empty();
}

// Zero if the text does not begin with one.
uint64_t NumberAt(std::string_view text, int base) {
  uint64_t number = 0;
  std::from_chars(text.begin(), text.end(), number, base);
  return number;
}

}  // namespace

std::optional<MetadataId> ParseMetadataName(std::string_view name) {
  if (!name.ends_with(kMetadataSuffix)) return std::nullopt;
  return MetadataId{NumberAt(name.substr(name.rfind('/') + 1), 16),
                    NumberAt(name.substr(name.rfind('_') + 1), 16)};
}

Id HighestIdIn(std::string_view name) {
  const size_t file = name.rfind('/') + 1;
  Id highest = NumberAt(name.substr(file), 16);
  if (name.ends_with(kTransactionLogSuffix))
    highest = std::max(highest, NumberAt(name.substr(name.rfind('_') + 1), 16));
  for (const auto part : std::views::split(name.substr(0, file), '/')) {
    const std::string_view folder(part);
    highest = std::max(highest, NumberAt(folder.substr(folder.starts_with("db") ? 2 : 0), 10));
  }
  return highest;
}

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
  return std::format("{}{:016X}{}", kCheckpointFolder, number, kCheckpointSuffix);
}

bool IsLayoutName(std::string_view name) {
  static constexpr std::array kPatterns = {"catalog/%.checkpoint",  "db#/#/#/data/%_%.dat",
                                           "db#/#/#/data/%_%.redo", "db#/#/#/data/%_%.undo",
                                           "db#/#/#/meta/%_%.meta", "db#/#/#/log/%_%.log"};
  return std::ranges::any_of(kPatterns, [name](std::string_view pattern) { return Matches(name, pattern); });
}

}  // namespace lechwe
