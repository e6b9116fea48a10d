#include "load/load_files.h"

#include <algorithm>
#include <map>

#include "load/bad_row_file.h"
#include "load/new_table.h"
#include "load/open_input.h"
#include "load/parquet_file.h"
#include "load/store_records.h"
#include "schema/parse_value.h"
#include "text/column_names.h"
#include "text/json_format.h"
#include "text/text_cutter.h"
#include "text/text_scan.h"

namespace lechwe {
namespace {

Status InFile(const Input& input, Status status) {
  return status ? status : FailInFile(input.name(), status.error());
}

// --key may repeat an existing table's key, so that one command serves the first load and the later ones.
Status CheckKey(const TableDefinition& table, std::span<const std::string> key) {
  const Schema& schema = table.schema;
  const ColumnNames names(schema);
  std::vector<ColumnId> ids;
  for (const std::string& name : key) {
    if (const std::optional<size_t> position = names.Find(name)) ids.push_back(schema.columns[*position].id);
  }
  if (key.empty() ||
      (schema.has_unique_key() && ids.size() == key.size() && std::ranges::is_permutation(ids, schema.key))) {
    return {};
  }
  return Fail(ErrorKind::kInvalid, "The table {} exists, and --key is not its primary key",
              QuoteForMessage(table.name));
}

class Loader {
 public:
  Loader(const LoadContext& context, std::vector<Input> inputs, const FileOptions& options)
      : context_(context), inputs_(std::move(inputs)), options_(options), spelling_(options) {}

  Result<LoadReport> Run(std::string_view database, std::string_view table) {
    if (!options_.bad_rows.empty()) bad_rows_ = TRY(BadRowFile::Create(options_.bad_rows));
    const bool exists = TRY(context_.database.Pin()->FindDatabase(database).transform(
        [&](const auto* entry) { return entry->tables.contains(table); }));
    load_ = TRY(exists ? context_.database.BeginLoad(database, table, {.may_ride_in_log = false})
                       : CreateTable(database, table));
    TRY(CheckKey(load_->table(), options_.key));
    report_.merges = load_->table().schema.model == KeyModel::kAggregate;

    BeginStage(LoadStage::kLoading);
    for (Input& input : inputs_) TRY(InFile(input, Store(input)));
    if (bad_rows_) TRY(bad_rows_->Sync());
    progress_.stage = LoadStage::kCommitting;
    TRY(context_.observe(progress_));
    report_.summary = TRY(load_->Commit());
    if (bad_rows_) {
      bad_rows_->Keep();
      report_.rejected = bad_rows_->rows();
    }
    return std::move(report_);
  }

 private:
  using SetAside = std::function<Status(std::string_view message, std::string_view text)>;

  void BeginStage(LoadStage stage) {
    progress_ = {.stage = stage, .total_bytes = 0};
    for (const Input& input : inputs_) {
      const std::optional<uint64_t> size = input.size();
      progress_.total_bytes =
          size ? progress_.total_bytes.transform([&](auto sum) { return sum + *size; }) : size;
    }
  }

  Result<OpenedInput> Open(Input& input) {
    const bool rereadable = progress_.stage == LoadStage::kFindingTypes;
    OpenedInput opened =
        TRY(OpenInput(input, options_, rereadable, context_.scratch_folder, [this](size_t bytes) {
          progress_.bytes += bytes;
          return context_.observe(progress_);
        }));
    if (opened.format == FileFormat::kParquet) progress_.total_bytes.reset();
    return opened;
  }

  // Reads every file once to the end, so that no late value finds its column too narrow.
  Result<std::unique_ptr<Load>> CreateTable(std::string_view database, std::string_view name) {
    BeginStage(LoadStage::kFindingTypes);
    NewTable table(options_);
    for (Input& input : inputs_) TRY(InFile(input, Inspect(input, table)));
    TableDefinition definition = TRY(table.Define(std::string(name)));
    report_.created = definition.schema;
    report_.suggestions = table.Suggestions();
    return context_.database.BeginCreateAndLoad(database, std::move(definition));
  }

  Status Inspect(Input& input, NewTable& table) {
    const OpenedInput opened = TRY(Open(input));
    if (opened.format == FileFormat::kParquet) {
      const std::vector<ResultColumn> columns = TRY(ParquetColumns(context_.session, input.path()));
      for (const ResultColumn& column : columns) TRY(table.Add(column.name, column.type));
      return {};
    }
    // Bad rows are set aside when they are met again.
    const SetAside pass_over = [](std::string_view /*message*/, std::string_view /*text*/) {
      return Status();
    };
    Omissions omissions;
    const TextScan scan{
        .executor = context_.executor,
        .threads = context_.threads,
        .consume = [&](RecordReader& reader, auto& bad) { return Profile(reader, bad, table); },
        .set_aside = bad_rows_ ? pass_over : nullptr,
        .omissions = omissions};
    if (opened.format == FileFormat::kJson) {
      return scan.Run(*opened.text, *NewJsonFormat(opened.start.text, nullptr, options_));
    }
    const CsvLayout layout = TRY(InferCsvLayout(opened.start, table.Columns(), options_));
    inferred_layouts_.emplace(&input, layout);
    return ScanCsv(scan, opened, layout);
  }

  OrderedTasks::Delivery Profile(RecordReader& reader, std::vector<BadRow>& bad, NewTable& table) {
    std::vector<ColumnProfile> profiles(reader.names().size());
    uint64_t rows = 0;
    while (!reader.done() && bad.size() < TextScan::kEnoughBadRows) {
      const RecordBlock& block = reader.Read(bad);
      profiles.resize(reader.names().size());
      for (size_t column = 0; column < profiles.size(); ++column) {
        profiles[column].Add(block.column(column), spelling_);
      }
      rows += block.rows;
    }
    return [this, &table, rows, names = reader.names(), profiles = std::move(profiles)] -> Status {
      for (size_t column = 0; column < names.size(); ++column) {
        TRY(table.Add(names[column], profiles[column]));
      }
      progress_.rows += rows;
      return context_.observe(progress_);
    };
  }

  Status Store(Input& input) {
    const OpenedInput opened = TRY(Open(input));
    const Schema& schema = load_->table().schema;
    SetAside set_aside;
    if (bad_rows_) {
      set_aside = [&](auto message, auto text) { return bad_rows_->Add(input.name(), message, text); };
    }
    if (opened.format == FileFormat::kParquet) {
      const ParquetScan scan{.executor = context_.executor,
                             .threads = context_.threads,
                             .load = *load_,
                             .options = options_,
                             .append = [this](RoutedRows rows) { return Append(std::move(rows)); },
                             .set_aside = set_aside,
                             .omissions = report_.omissions};
      return scan.Run(context_.session, input.path());
    }
    const auto route = [this](RecordReader& reader, std::vector<BadRow>& bad) -> OrderedTasks::Delivery {
      return [this, rows = RouteRecords(reader, *load_, spelling_, bad)] mutable {
        return Append(std::move(rows));
      };
    };
    const TextScan scan{.executor = context_.executor,
                        .threads = context_.threads,
                        .consume = route,
                        .set_aside = set_aside,
                        .omissions = report_.omissions};
    if (opened.format == FileFormat::kJson) {
      return scan.Run(*opened.text, *NewJsonFormat(opened.start.text, &schema, options_));
    }
    const auto inferred = inferred_layouts_.find(&input);
    if (inferred != inferred_layouts_.end()) return ScanCsv(scan, opened, inferred->second);
    return ScanCsv(scan, opened, TRY(FitCsvLayout(opened.start, schema, options_, report_.omissions)));
  }

  Status ScanCsv(TextScan scan, const OpenedInput& opened, const CsvLayout& layout) const {
    if (layout.names.empty()) return {};
    scan.omissions.title_rows += layout.title_rows;
    scan.omissions.possible_headers += layout.may_have_header ? 1 : 0;
    scan.first_line += CountByte(opened.start.text.substr(0, layout.data_begin), layout.dialect.newline);
    opened.text->Skip(layout.data_begin);
    return scan.Run(*opened.text, *NewCsvFormat(layout, options_));
  }

  Status Append(RoutedRows rows) {
    for (const auto& [tablet, batch] : rows.by_tablet) progress_.rows += batch.front().size();
    TRY(load_->Append(std::move(rows)));
    return context_.observe(progress_);
  }

  const LoadContext& context_;
  std::vector<Input> inputs_;
  const FileOptions& options_;
  Spelling spelling_;
  // A new table's files are loaded as they were understood when its types were found.
  std::map<const Input*, CsvLayout> inferred_layouts_;
  std::unique_ptr<BadRowFile> bad_rows_;
  std::unique_ptr<Load> load_;
  LoadProgress progress_;
  LoadReport report_;
};

}  // namespace

Result<LoadReport> LoadFiles(const LoadContext& context, std::string_view database, std::string_view table,
                             std::span<const std::string> files, const FileOptions& options) {
  TRY(CheckFileOptions(options));
  return Loader(context, TRY(Input::Find(files)), options).Run(database, table);
}

}  // namespace lechwe
