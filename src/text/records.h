#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace lechwe {

enum class FieldKind : uint8_t {
  kBare,         // CSV text, which is NULL if it is empty or \N.
  kQuoted,       // CSV text that a text column takes as it is.
  kJsonLiteral,  // A number, true or false.
  kJsonString,   // Or an array or object, as JSON.
  kNull,         // Has no text.
  kAbsent,       // Has no text: the record does not mention the column.
};

// One value as a file spells it, without quotes and escapes. Buffer's slack follows the text.
struct Field {
  const char* data = nullptr;
  uint32_t size = 0;
  FieldKind kind = FieldKind::kAbsent;

  static Field Of(std::string_view text, FieldKind kind) {
    return {text.data(), static_cast<uint32_t>(text.size()), kind};
  }
  std::string_view text() const { return {data, size}; }
  bool is_null() const {
    return kind == FieldKind::kBare ? size == 0 || text() == "\\N" : kind >= FieldKind::kNull;
  }
};

// Where a record lies in its chunk, without its line end.
struct RecordSpan {
  uint32_t begin = 0;
  uint32_t end = 0;
};

struct BadRow {
  RecordSpan span;
  std::string column;  // Empty if the fault is the whole record's.
  std::string reason;
  bool fatal = false;  // Nobody can tell where the next record begins, so the row cannot be set aside.
};

// A few records as columns of fields: few enough to stay in the processor's cache until they are converted.
struct RecordBlock {
  // Not a power of two, so that the columns of one record fall into different cache sets.
  static constexpr size_t kMaxRows = 124;

  size_t rows = 0;
  std::array<RecordSpan, kMaxRows> spans;
  std::vector<Field> fields;  // kMaxRows for each column.

  Field& at(size_t column, size_t row) { return fields[column * kMaxRows + row]; }
  std::span<const Field> column(size_t index) const { return {&fields[index * kMaxRows], rows}; }
};

// What a reader left out or assumed, for the user to be told.
struct Omissions {
  static constexpr size_t kMostColumns = 20;  // JSON may have new keys in every record.

  uint64_t title_rows = 0;
  uint64_t empty_rows = 0;
  uint64_t possible_headers = 0;  // Loaded as data.
  std::set<std::string> columns;

  void AddColumn(std::string_view name) {
    if (columns.size() < kMostColumns) columns.emplace(name);
  }
  void Add(const Omissions& other) {
    title_rows += other.title_rows;
    empty_rows += other.empty_rows;
    possible_headers += other.possible_headers;
    for (const std::string& name : other.columns) AddColumn(name);
  }
};

// Reads the records of one chunk of a file.
class RecordReader {
 public:
  virtual ~RecordReader() = default;

  virtual bool done() const = 0;

  // Takes up to kMaxRows records, and moves those that are malformed to `bad`. The block and its text last
  // until the next call.
  virtual const RecordBlock& Read(std::vector<BadRow>& bad) = 0;

  // One for each column of the last block: empty for a column to ignore. Names are only ever added.
  virtual std::span<const std::string> names() const = 0;

  const Omissions& omissions() const { return omissions_; }

 protected:
  Omissions omissions_;
};

// How one file's text divides into records. Thread-safe. Texts begin with a record and lie in a Buffer.
class TextFormat {
 public:
  virtual ~TextFormat() = default;

  virtual char newline() const = 0;

  // The size of the longest start of `text` that holds whole records only, whatever follows `text`.
  virtual size_t WholeRecords(std::string_view text) const = 0;

  // The format and `text` must outlive the reader.
  virtual std::unique_ptr<RecordReader> NewReader(std::string_view text, bool ends_file) const = 0;
};

}  // namespace lechwe
