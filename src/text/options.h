#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"

namespace lechwe {

inline constexpr size_t kMaxRecordBytes = size_t{16} << 20;
inline constexpr size_t kMaxFileColumns = 4096;

enum class FileFormat : uint8_t { kCsv, kJson, kParquet };

// How users set options where they read these files, for messages that recommend one.
struct OptionWords {
  std::string_view encoding = "--encoding";
  std::string_view skip = "--skip";
  std::string_view no_quote = "--quote none";
  std::string_view null = "--null";
  std::string_view date_format = "--date-format %d/%m/%Y";
  std::string_view decimal_comma = "--decimal-comma";
  std::string_view thousands_comma = "--thousands-comma";
  std::string_view ignore_extra_columns = "--ignore-extra-columns";
};

// What the user says about the files of one load. Whatever is left unset is found from each file.
struct FileOptions {
  std::optional<FileFormat> format;
  std::string encoding;  // As iconv names it. Empty is UTF-8. A byte order mark overrides it.

  // CSV only.
  std::optional<char> separator;
  std::optional<char> quote = '"';  // Unset if quotes are ordinary text.
  std::optional<bool> header;
  size_t skip_lines = 0;
  bool trim = false;  // Drops spaces around text that is not in quotes.

  std::vector<std::string> null_texts;    // In CSV, these replace \N and the empty field.
  std::vector<std::string> date_formats;  // In strptime's notation, tried in order.
  bool decimal_comma = false;             // 1.234,5
  bool thousands_comma = false;           // 1,234.5

  bool ignore_extra_columns = false;
  std::vector<std::string> key;    // The primary key of a table that the load creates.
  std::filesystem::path bad_rows;  // If empty, a bad row fails the load.

  OptionWords words;
};

Status CheckFileOptions(const FileOptions& options);

}  // namespace lechwe
