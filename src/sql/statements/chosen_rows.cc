#include "sql/statements/chosen_rows.h"

#include <bitset>
#include <map>

#include "sql/bridge/attach.h"
#include "sql/statements/plain_values.h"
#include "sql/statements/quote.h"

namespace lechwe {
namespace {

// Neighbouring rows have neighbouring ids, so this takes about a bit for each row of the table at most.
class RowIdSet {
 public:
  // False if it was there.
  bool Insert(Int128 id) {
    if (block_ == blocks_.end() || block_->first != id >> kBlockBits) {
      block_ = blocks_.try_emplace(id >> kBlockBits).first;
    }
    auto bit = block_->second[static_cast<size_t>(id) % block_->second.size()];
    if (bit) return false;
    bit = true;
    return true;
  }

 private:
  static constexpr int kBlockBits = 14;
  std::map<Int128, std::bitset<size_t{1} << kBlockBits>> blocks_;
  decltype(blocks_)::iterator block_ = blocks_.end();  // The latest used.
};

class ChosenSink final : public ResultSink {
 public:
  ChosenSink(size_t items, const TakeChosen& take) : items_(items), take_(take) {}

  uint64_t rows() const { return rows_; }

  Status Begin(std::span<const ResultColumn> columns) override {
    columns_.assign_range(columns);
    // An empty list of items has a stand-in.
    if (columns.size() == std::max<size_t>(items_, 1) + 1) return {};
    return Fail(ErrorKind::kInvalid, "each expression in SET must give exactly one value");
  }

  Status Write(const RowBatch& rows) override {
    const Column& ids = rows.front();
    std::vector<uint32_t> fresh;
    for (uint32_t row = 0; row < ids.size(); ++row) {
      // An outer join may have found no row of the table.
      if (!ids.IsNull(row) && seen_.Insert(ids.At<Int128>(row))) fresh.push_back(row);
    }
    rows_ += fresh.size();
    if (fresh.size() == ids.size()) return take_(columns_, rows);
    return fresh.empty() ? Status() : take_(columns_, TakeRows(rows, fresh));
  }

 private:
  const size_t items_;
  const TakeChosen& take_;
  std::vector<ResultColumn> columns_;
  RowIdSet seen_;
  uint64_t rows_ = 0;
};

std::string QuoteNames(std::span<const std::string> names, std::string_view separator) {
  std::string text;
  for (const std::string& name : names) text.append(text.empty() ? "" : separator).append(QuoteName(name));
  return text;
}

Result<uint64_t> ChooseByQuery(const StatementContext& context, const syntax::RowChoice& choice,
                               const TableDefinition& table, std::span<const RowItem> items,
                               const TakeChosen& take) {
  const auto& [database, name] = choice.table;
  context.queries.EndStatement();  // An earlier attempt may have pinned a snapshot.
  TRY(CheckSameColumns(table,
                       TRY(context.queries.reads().snapshot()->FindTable(database, name))->definition()));

  // In full, so that no name from WITH hides it.
  const std::vector<std::string> full_name = {kCatalogName, database, name};
  const std::vector<std::string> known_as = choice.alias.empty() ? full_name : std::vector{choice.alias};
  QueryText query = QueryText::Within(context.source);
  const auto copy = [&](std::string_view before, syntax::Span part, std::string_view after = "") {
    if (!part.empty()) query.Write(before).Copy(part.begin, part.end).Write(after);
  };
  copy("", choice.with, " ");
  query.Write(items.empty() ? "SELECT TRUE" : "SELECT ");
  for (const RowItem& item : items) {
    if (&item != items.data()) query.Write(", ");
    if (const auto* position = std::get_if<size_t>(&item)) {
      query.Write(QuoteNames(known_as, "."))
          .Write(".")
          .Write(QuoteName(table.schema.columns[*position].name));
    } else {
      copy("(", std::get<syntax::Span>(item), ")");
    }
  }
  query.Write(" FROM ").Write(QuoteNames(full_name, "."));
  TRY(FindPartitions(table, choice.partitions));
  if (!choice.partitions.empty())
    query.Write(" PARTITION (").Write(QuoteNames(choice.partitions, ", ")).Write(")");
  if (!choice.alias.empty()) query.Write(" AS ").Write(QuoteName(choice.alias));
  copy(" ", choice.joins);
  copy(", ", choice.other_tables);
  copy(" WHERE (", choice.condition, ")");

  ChosenSink sink(items.size(), take);
  TRY(context.queries.RunWithRowIds(query, known_as, sink));
  return sink.rows();
}

std::optional<std::vector<PlainValue>> ToPlainValues(std::string_view source, const TableScope& scope,
                                                     std::span<const RowItem> items) {
  std::vector<PlainValue> values;
  for (const RowItem& item : items) {
    if (const auto* position = std::get_if<size_t>(&item)) {
      values.push_back(PlainValue::OfColumn(scope.schema, *position));
      continue;
    }
    TokenCursor tokens(source, std::get<syntax::Span>(item).begin, std::get<syntax::Span>(item).end);
    std::optional<PlainValue> value = PlainValue::Take(tokens, scope);
    if (!value || !tokens.AtEnd()) return std::nullopt;
    values.push_back(*std::move(value));
  }
  return values;
}

// Nothing, with no row taken, unless the condition is one whole key and every item is plain.
Result<std::optional<uint64_t>> ChooseByKey(const StatementContext& context, const syntax::RowChoice& choice,
                                            const TableDefinition& table, std::span<const RowItem> items,
                                            const TakeChosen& take) {
  if (!choice.with.empty() || !choice.partitions.empty() || !choice.joins.empty() ||
      !choice.other_tables.empty()) {
    return std::nullopt;
  }
  const TableScope scope{table.schema, choice.name(), context.queries.parameters()};
  TokenCursor condition(context.source, choice.condition.begin, choice.condition.end);
  const std::optional<std::vector<Value>> key = TakeWholeKey(condition, scope);
  if (!key || !condition.AtEnd()) return std::nullopt;
  const std::optional<std::vector<PlainValue>> values = ToPlainValues(context.source, scope, items);
  if (!values) return std::nullopt;

  const std::shared_ptr<const Table> present =
      TRY(context.database.PinTable(choice.table.database, choice.table.table));
  TRY(CheckSameColumns(table, present->definition()));
  PackedRow row;
  if (!TRY(present->Get(*key, row))) return 0;
  std::vector<ResultColumn> columns(1);
  RowBatch batch;
  batch.emplace_back(Layout::kInt128).AppendNull();
  for (const PlainValue& plain : *values) {
    const std::optional<Value> value = plain.Evaluate(row);
    if (!value) return std::nullopt;
    columns.push_back({.type = plain.type()});
    batch.emplace_back(plain.type().layout()).AppendValue(*value);
  }
  TRY(take(columns, batch));
  return 1;
}

}  // namespace

Result<uint64_t> ChooseRows(const StatementContext& context, const syntax::RowChoice& choice,
                            const TableDefinition& table, std::span<const RowItem> items,
                            const TakeChosen& take) {
  const std::optional<uint64_t> by_key = TRY(ChooseByKey(context, choice, table, items, take));
  const uint64_t rows = by_key ? *by_key : TRY(ChooseByQuery(context, choice, table, items, take));
  TRY(context.queries.CheckCancelled());
  return rows;
}

}  // namespace lechwe
