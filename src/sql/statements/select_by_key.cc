#include "sql/statements/select_by_key.h"

#include "sql/dialect/token_translator.h"
#include "sql/statements/excerpt.h"
#include "sql/statements/grammar.h"
#include "sql/statements/plain_values.h"

namespace lechwe {
namespace {

// Passes over a select list that holds only names, stars and their punctuation, and over FROM.
bool SkipToTable(TokenCursor& tokens) {
  while (!tokens.Accept("FROM")) {
    const Token token = tokens.Next();
    if (!token.IsName() && !token.Is(",") && !token.Is(".") && !token.Is("*")) return false;
  }
  return IsAlwaysName(tokens.Peek());
}

// Results do not tell CHAR from VARCHAR, and have no lengths.
Type ResultType(Type type) {
  if (type.is_text()) return kTextType;
  if (type.kind == TypeKind::kVarbinary) type.length = kMaxVarcharLength;
  return type;
}

struct SelectList {
  bool Take(TokenCursor& tokens, const TableScope& scope) {
    const std::vector<ColumnSchema>& all = scope.schema.columns;
    do {
      if (tokens.Accept("*")) {
        for (size_t position = 0; position < all.size(); ++position) Add(all[position].name, all, position);
        continue;
      }
      TokenCursor name = tokens;
      const std::optional<size_t> position = TakeColumn(tokens, scope);
      if (!position) return false;
      if (tokens.Accept("AS")) {
        if (!IsAlwaysName(tokens.Peek())) return false;
        Add(tokens.Next().value, all, *position);
      } else {
        std::string written = name.Next().value;
        if (name.Accept(".")) written = name.Next().value;
        Add(std::move(written), all, *position);
      }
    } while (tokens.Accept(","));
    return tokens.Sees("FROM");
  }

  void Add(std::string name, std::span<const ColumnSchema> all, size_t position) {
    columns.push_back({std::move(name), ResultType(all[position].type)});
    positions.push_back(position);
  }

  std::vector<ResultColumn> columns;
  std::vector<size_t> positions;
};

}  // namespace

Result<bool> SelectByKey(const StatementContext& context, syntax::Span query) {
  TokenCursor list(context.source, query.begin, query.end);
  // A hint may have to be refused.
  if (!list.Accept("SELECT") || TextOf(context.source, query).contains("/*+")) return false;
  TokenCursor tokens = list;
  if (!SkipToTable(tokens)) return false;
  const Result<syntax::TableName> name = grammar::TableName(tokens, context.queries.database());
  if (!name || !tokens.Accept("WHERE")) return false;
  const Result<std::shared_ptr<const Table>> table = context.database.PinTable(name->database, name->table);
  if (!table) return false;

  const TableScope scope{(*table)->definition().schema, name->table, context.queries.parameters()};
  const std::optional<std::vector<Value>> key = TakeWholeKey(tokens, scope);
  if (tokens.Accept("LIMIT") && tokens.Next().text != "1") return false;
  SelectList select;
  if (!key || !tokens.AtEnd() || !select.Take(list, scope)) return false;

  PackedRow row;
  const bool is_there = TRY((*table)->Get(*key, row));
  TRY(context.sink.Begin(select.columns));
  if (!is_there) return true;
  RowBatch batch;
  for (const size_t position : select.positions) {
    batch.emplace_back(scope.schema.columns[position].type.layout())
        .AppendValue(row.layout->ValueAt(row.bytes.data(), position));
  }
  TRY(context.sink.Write(batch));
  return true;
}

}  // namespace lechwe
