#include <algorithm>
#include <array>
#include <utility>

#include "sql/statements/catalog_listings.h"
#include "sql/statements/excerpt.h"
#include "sql/statements/execute.h"
#include "sql/statements/quote.h"

namespace lechwe {
namespace {

// Keeps the rows that a `SELECT *` over the listing gives, in its order.
Status Narrow(QueryRunner& queries, const QueryText& query, Listing& listing) {
  Listing narrowed;
  TRY(queries.RunOver(listing, query, narrowed));
  listing.rows = std::move(narrowed.rows);
  return {};
}

// Names of columns match in any case, and those of databases and tables exactly.
std::string PatternQuery(const StatementContext& context, const syntax::Show& show, const Listing& listing) {
  const std::string name = QuoteName(listing.columns.front().name);
  const std::string_view pattern = TextOf(context.source, show.like);
  if (show.subject != syntax::Subject::kColumns) {
    return std::format("SELECT * FROM t WHERE {} LIKE {}", name, pattern);
  }
  return std::format("SELECT * FROM t WHERE lower({}) LIKE lower({})", name, pattern);
}

void FormatSizes(Listing& listing) {
  const auto column = std::ranges::find(listing.columns, kSizeColumn, &ResultColumn::name);
  if (column == listing.columns.end()) return;
  column->type = kTextType;
  for (std::vector<Value>& row : listing.rows) {
    Value& size = row[column - listing.columns.begin()];
    size = FormatSize(static_cast<double>(std::get<Int128>(size)));
  }
}

}  // namespace

Outcome Execute(const StatementContext& context, const syntax::Show& show) {
  Listing listing = TRY(ListCatalog(context, show));
  if (!show.like.empty()) TRY(Narrow(context.queries, PatternQuery(context, show, listing), listing));
  if (!show.clauses.empty()) {
    TRY(Narrow(context.queries, Excerpt(context.source, show.clauses, "SELECT*FROM t "), listing));
  }
  FormatSizes(listing);
  TRY(listing.SendTo(context.sink));
  return {};
}

}  // namespace lechwe
