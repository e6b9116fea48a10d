#pragma once

#include <map>
#include <string>

#include "base/error.h"
#include "sql/statements/syntax_table.h"
#include "sql/statements/token_cursor.h"

// The rules that CREATE TABLE and ALTER TABLE share.
namespace lechwe::grammar {

Result<Type> ColumnType(TokenCursor& tokens);
// A name, a type and attributes.
Result<syntax::ColumnDefinition> Column(TokenCursor& tokens);
// ("name" = "value", ...), each checked, and added under its name in lower case.
Status TableProperties(TokenCursor& tokens, std::map<std::string, std::string>& properties);
// START (a) END (b) EVERY (step)
Result<syntax::PartitionSeries> PartitionSeries(TokenCursor& tokens);

// Each of these starts after the words that name it.
Result<syntax::DefaultClause> Default(TokenCursor& tokens);
Result<syntax::Partitions> Partition(TokenCursor& tokens);
Status PartitionBy(TokenCursor& tokens, syntax::TableClauses& clauses);
Result<syntax::Distribution> DistributedBy(TokenCursor& tokens);

}  // namespace lechwe::grammar
