#include "sql/files/text_table.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "schema/parse_value.h"
#include "sql/files/csv_advice.h"
#include "sql/statements/result_sink.h"
#include "text/csv_layout.h"
#include "text/json_format.h"

namespace lechwe {
namespace {

constexpr size_t kStartBytes = size_t{256} << 10;

class FileStream final : public ByteStream {
 public:
  FileStream(RangeFetcher& fetcher, size_t file) : fetcher_(fetcher), file_(file) {}

 private:
  Result<size_t> ReadSome(char* out, size_t size) override {
    constexpr uint64_t kPiece = RangeFetcher::kPieceBytes;
    size = std::min<uint64_t>(size, fetcher_.files()[file_].size - position_);
    // A sample or a LIMIT reads little, so the look-ahead grows with what has been read.
    const uint64_t ahead =
        position_ < kPiece / 2 ? 0 : std::min(4 * position_, RangeFetcher::kMostAheadBytes);
    fetcher_.Want(file_, position_, (position_ + size + ahead + kPiece - 1) / kPiece * kPiece);
    TRY(fetcher_.Read(file_, position_, {out, size}));
    position_ += size;
    return size;
  }

  RangeFetcher& fetcher_;
  size_t file_;
  uint64_t position_ = 0;
};

// Enough to tell the layout by: more only where records are long or many lines are skipped.
Result<CsvStart> StartOf(ByteStream& text, const FileOptions& options) {
  constexpr size_t kLeastLines = 8;
  size_t wanted = kStartBytes;
  if (CountByte(TRY(text.Peek(wanted)), '\n') < options.skip_lines + kLeastLines)
    wanted = kMaxRecordBytes + 1;
  const std::string_view start = TRY(text.Peek(wanted));
  if (start.starts_with("PAR1\x15"))
    return Fail(ErrorKind::kInvalid, R"(this is Parquet: set "format" = "parquet")");
  return CsvStart{start, start.size() < wanted};
}

std::string NameOfField(size_t index) { return std::format("${}", index + 1); }

// A table's own check of lengths says more, and a result has no use for one.
Type WithoutLength(const Type& type) {
  return type.layout() == Layout::kBytes
             ? Type{.kind = type.is_text() ? TypeKind::kVarchar : type.kind, .length = kMaxVarcharLength}
             : type;
}

}  // namespace

Result<TextTable> TextTable::Make(const ReadOptions& options, RangeFetcher& fetcher,
                                  const TargetColumns& target) {
  TextTable table(options, fetcher);
  std::vector<ColumnSchema>& columns = table.schema_.columns;
  columns = options.declared;
  table.fills_target_ = columns.empty() && table.IsPositional() && !target.by_name &&
                        target.columns.size() > options.path_columns.size();
  if (table.fills_target_) {
    while (columns.size() + options.path_columns.size() < target.columns.size()) {
      columns.push_back({.name = NameOfField(columns.size())});
    }
  }
  table.is_guessed_.resize(columns.size());
  if (columns.empty()) TRY(table.Sample());
  if (options.declared.empty()) table.TakeTypes(target);
  return table;
}

// Text that is read as the type which will hold it loses nothing to a guess: 1.50 stays 1.50 in a STRING.
void TextTable::TakeTypes(const TargetColumns& target) {
  const Schema wanted{.columns = target.columns};
  for (size_t index = 0; index < schema_.columns.size(); ++index) {
    const size_t position =
        target.by_name ? wanted.Find(schema_.columns[index].name).value_or(SIZE_MAX) : index;
    if (position >= wanted.columns.size()) continue;
    schema_.columns[index].type = WithoutLength(wanted.columns[position].type);
    is_guessed_[index] = false;
  }
}

Status TextTable::Sample() {
  const std::vector<FoundFile>& files = fetcher_->files();
  const size_t count = std::min<uint64_t>(options_->sample_files, files.size());
  const auto file_at = [&](size_t turn) { return count == 1 ? 0 : turn * (files.size() - 1) / (count - 1); };
  Schema found;
  std::vector<ColumnProfile> profiles;
  for (size_t turn = 0; turn < count; ++turn) {
    for (size_t later = turn; later < std::min(count, turn + RangeFetcher::kMostAheadFiles); ++later) {
      fetcher_->Want(file_at(later), 0, RangeFetcher::kPieceBytes);
    }
    const Status sampled = SampleFile(file_at(turn), profiles, found);
    if (!sampled) return FailInFile(files[file_at(turn)].path, sampled.error());
  }
  for (auto [column, profile] : std::views::zip(found.columns, profiles)) {
    column.type = options_->detects_types ? WithoutLength(profile.BestType()) : kTextType;
  }
  std::erase_if(found.columns,
                [&](const ColumnSchema& column) { return IsPathColumn(*options_, column.name); });
  if (found.columns.empty()) {
    return Fail(ErrorKind::kInvalid, R"({} has no row to tell the columns by: give "schema")",
                files.front().path);
  }
  schema_ = std::move(found);
  is_guessed_.assign(schema_.columns.size(), true);
  return {};
}

Status TextTable::SampleFile(size_t index, std::vector<ColumnProfile>& profiles, Schema& found) const {
  const TextFile file = TRY(Open(index));
  const Spelling spelling(options_->text);
  uint64_t left = options_->sample_rows;
  for (TextCutter cutter(*file.text, *file.format, file.first_line); left > 0 && !cutter.done();) {
    const TextChunk chunk = TRY(cutter.Next(kStartBytes));
    const std::unique_ptr<RecordReader> reader = file.format->NewReader(chunk.text.view(), chunk.ends_file);
    std::vector<size_t> positions;
    do {  // A header gives columns even to a file with no rows.
      std::vector<BadRow> bad;
      const RecordBlock& block = reader->Read(bad);
      if (!bad.empty()) return FailAtRow(chunk, *file.format, bad.front());
      for (const std::string& name : reader->names().subspan(positions.size())) {
        positions.push_back(found.Find(name).value_or(found.columns.size()));
        if (positions.back() == found.columns.size()) found.AddColumn({.name = name});
      }
      if (found.columns.size() > kMaxFileColumns) {
        return Fail(ErrorKind::kInvalid, "the files have more than {} columns", kMaxFileColumns);
      }
      profiles.resize(found.columns.size());
      const size_t rows = std::min<uint64_t>(left, block.rows);
      for (size_t column = 0; column < positions.size(); ++column) {
        profiles[positions[column]].Add(block.column(column).first(rows), spelling);
      }
      left -= rows;
    } while (left > 0 && !reader->done());
  }
  return {};
}

Result<TextFile> TextTable::Open(size_t index) const {
  const FileOptions& options = options_->text;
  TextFile file;
  file.text = TRY(Decompress(std::make_unique<FileStream>(*fetcher_, index)));
  file.text = TRY(Decode(std::move(file.text), options.encoding));
  if (options_->foreign) file.text = RewriteCsv(std::move(file.text), *options_->foreign);
  const CsvStart start = TRY(StartOf(*file.text, options));
  if (options_->format == FileFormat::kJson) {
    file.format = NewJsonFormat(start.text, nullptr, options);
    return file;
  }
  CsvLayout layout = TRY(LayoutOf(start));
  file.first_line += CountByte(start.text.substr(0, layout.data_begin), layout.dialect.newline);
  file.text->Skip(layout.data_begin);
  file.format = NewCsvFormat(std::move(layout), options);
  return file;
}

Result<CsvLayout> TextTable::LayoutOf(const CsvStart& start) const {
  CsvLayout layout = TRY(InferCsvLayout(start, {}, options_->text));
  const CsvSample sample(start.text, layout.data_begin, start.ends_file, layout.dialect);
  const bool is_given = !std::ranges::contains(is_guessed_, true);
  TRY(CheckCsvOptionsFit(start, sample, *options_,
                         std::span(schema_.columns).first(is_given ? schema_.columns.size() : 0)));
  layout.fills_short_rows = options_->fills_missing;
  if (layout.names.empty()) return layout;
  if (IsPositional()) TRY(NameFields(sample, layout));
  const auto is_missing = [&](const ColumnSchema& column) {
    return std::ranges::none_of(layout.names,
                                [&](const auto& name) { return EqualsIgnoreCase(name, column.name); });
  };
  const auto missing = std::ranges::find_if(schema_.columns, is_missing);
  if (missing == schema_.columns.end() || options_->fills_missing) return layout;
  return Fail(ErrorKind::kInvalid, "its rows have {} field{}, so {}", layout.names.size(),
              layout.names.size() == 1 ? "" : "s", DescribeMissingColumn(missing->name));
}

// As in StarRocks, every field counts, even an empty one at the end, and spaces are text.
Status TextTable::NameFields(const CsvSample& sample, CsvLayout& layout) const {
  const size_t columns = schema_.columns.size();
  size_t width = sample.agreeing * 2 < sample.records.size() && !sample.records.empty()
                     ? sample.records.front().fields.size()
                     : sample.width;
  size_t used_width = 0;
  for (const SampleRecord& record : sample.records) {
    used_width = std::max(used_width, record.UsedWidth());
    if (options_->fills_missing) width = std::max({width, columns, record.fields.size()});
  }
  // But a table can take rows that end in a separator, as dbgen's do.
  layout.trailing_fields = fills_target_ && width == columns + 1 && used_width <= columns ? 1 : 0;
  width -= layout.trailing_fields;
  if (columns > 0 && width > columns && !options_->text.ignore_extra_columns) {
    return Fail(ErrorKind::kInvalid, "its rows have {} fields, but {} {} (to leave the rest out, pass {})",
                width, fills_target_ ? "the INSERT takes" : "those of the sampled files have", columns,
                options_->text.words.ignore_extra_columns);
  }
  layout.padded = false;
  layout.names.assign(width, "");
  for (size_t index = 0; index < (columns == 0 ? width : std::min(width, columns)); ++index) {
    layout.names[index] = columns == 0 ? NameOfField(index) : schema_.columns[index].name;
  }
  return {};
}

}  // namespace lechwe
