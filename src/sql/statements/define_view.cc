#include "sql/statements/define_view.h"

#include <algorithm>
#include <utility>

#include "engine/views.h"
#include "sql/dialect/secrets.h"
#include "sql/statements/excerpt.h"
#include "sql/statements/quote.h"

namespace lechwe {
namespace {

// Puts the session's database before each name that relies on it, and notes what the query reads.
std::string QualifyTables(const StatementContext& context, const Snapshot& snapshot, std::string_view query,
                          std::vector<TableMention> mentions, ViewDefinition& view) {
  std::ranges::sort(mentions, {}, &TableMention::begin);
  std::string qualified;
  size_t copied = 0;
  for (TableMention& mention : mentions) {
    if (mention.database.empty()) {
      mention.database = context.queries.database();
      // DuckDB takes any other name for a file's.
      if (!snapshot.FindTable(mention.database, mention.name) &&
          !FindView(snapshot, {mention.database, mention.name})) {
        continue;
      }
      qualified.append(query.substr(copied, mention.begin - copied));
      qualified.append(QuoteName(mention.database) + "." + QuoteName(mention.name));
      copied = mention.end;
    }
    view.reads.push_back({std::move(mention.database), std::move(mention.name)});
  }
  return qualified.append(query.substr(copied));
}

// The text is stored, and a setting that was commented out may hold a key.
Result<std::string> WithoutSecretComments(std::string_view query) {
  const std::vector<Token> tokens = TRY(Tokenize(query));
  std::string kept;
  size_t end = 0;
  for (const Token& token : tokens) {
    const std::string_view blanks = query.substr(end, token.offset - end);
    kept.append(MentionsCredentials(blanks) ? " " : blanks).append(token.text);
    end = token.end();
  }
  return kept;
}

}  // namespace

Result<ViewDefinition> DefineView(const StatementContext& context, const syntax::CreateView& create) {
  const auto& [database, name] = create.view.name;
  const std::shared_ptr<const Snapshot> snapshot = context.database.Pin();
  ViewDefinition view{.name = name, .columns = create.columns};
  if (create.mode == syntax::ViewMode::kReplace)
    view.comment = TRY(FindView(*snapshot, {database, name}))->comment;
  view.comment = create.comment.value_or(view.comment);

  const QueryText query = Excerpt(context.source, create.query);
  QueryShape written = TRY(context.queries.Describe(query));
  view.query = TRY(
      WithoutSecretComments(QualifyTables(context, *snapshot, query.sql(), std::move(written.tables), view)));
  TRY(CheckNesting(*snapshot, database, view));
  if (view.columns.empty()) {
    for (const ResultColumn& column : written.columns) view.columns.push_back({column.name});
  }
  if (view.columns.size() != written.columns.size()) {
    return Fail(ErrorKind::kInvalid, "the query has {} columns, but the view names {}",
                written.columns.size(), view.columns.size());
  }
  // As a derived table, which is how it will be read, the query has no two columns of one name.
  const QueryShape derived =
      TRY(context.queries.Describe(std::format("SELECT * FROM ({}) AS v", view.query)));
  for (size_t i = 0; i < view.columns.size(); ++i) view.columns[i].source = derived.columns[i].name;
  return view;
}

}  // namespace lechwe
