#include "sql/dialect/query_rewriter.h"

#include <algorithm>
#include <duckdb/parser/expression/cast_expression.hpp>
#include <duckdb/parser/expression/columnref_expression.hpp>
#include <duckdb/parser/expression/comparison_expression.hpp>
#include <duckdb/parser/expression/constant_expression.hpp>
#include <duckdb/parser/expression/function_expression.hpp>
#include <duckdb/parser/parsed_expression_iterator.hpp>
#include <duckdb/parser/query_node/recursive_cte_node.hpp>
#include <duckdb/parser/query_node/select_node.hpp>
#include <duckdb/parser/query_node/set_operation_node.hpp>
#include <duckdb/parser/tableref/list.hpp>
#include <set>

#include "sql/bridge/at_clause.h"
#include "sql/bridge/table_changes.h"
#include "sql/dialect/call.h"
#include "sql/dialect/expression_rewriter.h"
#include "sql/dialect/history.h"
#include "sql/dialect/query_limits.h"
#include "sql/files/files_function.h"

namespace lechwe {
namespace {

using duckdb::ColumnRefExpression;
using duckdb::ExpressionClass;
using duckdb::ParsedExpression;
using duckdb::ParsedExpressionIterator;
using duckdb::QueryNode;
using duckdb::QueryNodeType;
using duckdb::TableReferenceType;

struct Aliased {
  const ParsedExpression* expression;
  size_t nodes;  // With those of the aliases that it uses.
};
// The aliases that the user gave in one select list.
using Aliases = duckdb::case_insensitive_map_t<Aliased>;

bool IsString(const ParsedExpression& expression) {
  return expression.GetExpressionClass() == ExpressionClass::CONSTANT &&
         expression.Cast<duckdb::ConstantExpression>().value.type().id() == duckdb::LogicalTypeId::VARCHAR;
}

bool HoldsStar(const ParsedExpression& expression) {
  bool holds = expression.GetExpressionClass() == ExpressionClass::STAR;
  ParsedExpressionIterator::EnumerateChildren(
      expression, [&](const ParsedExpression& part) { holds = holds || HoldsStar(part); });
  return holds;
}

// Within an expression of ORDER BY, StarRocks takes a name for an alias before a column, and DuckDB the other
// way round. Aggregates, which read columns in both, are not dispatched.
void PreferAliases(ParsedExpression& expression, const Aliases& aliases) {
  if (expression.GetExpressionClass() == ExpressionClass::WINDOW) return;
  if (expression.GetExpressionClass() == ExpressionClass::FUNCTION &&
      expression.Cast<duckdb::FunctionExpression>().function_name != kDispatchFunction) {
    return;
  }
  ParsedExpressionIterator::EnumerateChildren(expression, [&](Parsed& part) {
    if (part->GetExpressionClass() != ExpressionClass::COLUMN_REF) return PreferAliases(*part, aliases);
    duckdb::vector<std::string>& names = part->Cast<ColumnRefExpression>().column_names;
    const auto alias = names.size() == 1 ? aliases.find(names[0]) : aliases.end();
    if (alias == aliases.end()) return;
    // DuckDB's `alias.name` refuses one that holds a subquery.
    if (alias->second.expression->HasSubquery()) {
      part = alias->second.expression->Copy();
    } else {
      names.insert(names.begin(), "alias");
    }
  });
}

class QueryRewriter {
 public:
  QueryRewriter(const TranslatedTokens& query, const QueryContext& context)
      : query_(query),
        context_(context),
        expressions_(query, context, [this](QueryNode& subquery) { Apart(subquery, false); }) {}

  void Rewrite(QueryNode& root) {
    Node(root, true);
    for (const auto& [index, names] : query_.partitions) {
      if (!partitioned_.contains(index)) {
        throw duckdb::BinderException(duckdb::optional_idx(query_.tokens[index].offset),
                                      "PARTITION must follow the name of a table");
      }
    }
  }

 private:
  // For a node whose tables are not joined with those around it.
  void Apart(QueryNode& node, bool names_result) {
    const size_t outer_joins = std::exchange(joins_, 0);
    Node(node, names_result);
    joins_ = outer_joins;
  }

  // `names_result` is whether the node's columns give the whole query's their names.
  void Node(QueryNode& node, bool names_result) {
    const size_t outer_ctes = ctes_.size();
    for (auto& [name, table] : node.cte_map.map) {
      Apart(*table->query->node, false);
      ctes_.push_back(name);
    }
    Aliases aliases;
    if (node.type == QueryNodeType::SELECT_NODE) {
      Select(node.Cast<duckdb::SelectNode>(), names_result, aliases);
    } else if (node.type == QueryNodeType::SET_OPERATION_NODE) {
      for (auto& branch : node.Cast<duckdb::SetOperationNode>().children) {
        Apart(*branch, std::exchange(names_result, false));
      }
    } else if (node.type == QueryNodeType::RECURSIVE_CTE_NODE) {
      Node(*node.Cast<duckdb::RecursiveCTENode>().left, false);
      ctes_.push_back(node.Cast<duckdb::RecursiveCTENode>().ctename);
      Node(*node.Cast<duckdb::RecursiveCTENode>().right, false);
    } else {
      RefuseAt({}, "this kind of query");
    }
    ParsedExpressionIterator::EnumerateQueryNodeModifiers(node, [&](Parsed& expression) {
      CountAliasUses(*expression, aliases);
      Expression(expression);
      PreferAliases(*expression, aliases);
    });
    ctes_.resize(outer_ctes);
  }

  void Select(duckdb::SelectNode& select, bool names_result, Aliases& aliases) {
    if (select_lists_ > kMaxSelectListNesting) {
      throw duckdb::BinderException("subqueries nest more than %d deep in select lists",
                                    kMaxSelectListNesting);
    }
    Table(*select.from_table);
    ++select_lists_;
    for (Parsed& item : select.select_list) {
      RestoreSpelling(item, query_);
      // DuckDB's own name for a column differs at most in case, and an alias would hide an outer query's
      // column.
      const bool is_column = item->GetExpressionClass() == ExpressionClass::COLUMN_REF;
      const bool has_alias = item->HasAlias();
      if (!has_alias && (is_column ? names_result : !HoldsStar(*item))) {
        item->SetAlias(ColumnName(*item, query_));
      }
      const size_t borrowed = CountAliasUses(*item, aliases);
      names_result ? expressions_.RewriteResultColumn(item) : expressions_.Rewrite(item);
      if (has_alias) aliases[item->GetAlias()] = {item.get(), CountNodes(*item) + borrowed};
    }
    --select_lists_;
    for (Parsed& key : select.groups.group_expressions) {
      CountAliasUses(*key, aliases);
      Expression(key);
    }
    for (Parsed* condition : {&select.where_clause, &select.having, &select.qualify}) {
      if (*condition) CountAliasUses(**condition, aliases);
      Condition(*condition);
    }
  }

  // DuckDB copies an alias's expression to each use. Returns the nodes that this adds.
  size_t CountAliasUses(const ParsedExpression& expression, const Aliases& aliases) {
    size_t nodes = 0;
    if (aliases.empty()) return nodes;
    ParsedExpressionIterator::VisitExpression<ColumnRefExpression>(
        expression, [&](const ColumnRefExpression& column) {
          const auto alias = aliases.find(column.GetColumnName());
          if (alias != aliases.end()) nodes += alias->second.nodes - 1;
        });
    expressions_.CountRepeats(nodes, {});
    return nodes;
  }

  void Table(duckdb::TableRef& table) {
    const size_t index = table.query_location.IsValid()
                             ? query_.IndexAtSqlOffset(table.query_location.GetIndex())
                             : query_.tokens.size() - 1;
    if (table.query_location.IsValid()) table.query_location = query_.tokens[index].offset;
    switch (table.type) {
      case TableReferenceType::BASE_TABLE: return BaseTable(table.Cast<duckdb::BaseTableRef>(), index);
      case TableReferenceType::JOIN: return Join(table.Cast<duckdb::JoinRef>(), index);
      case TableReferenceType::SUBQUERY:
        return Node(*table.Cast<duckdb::SubqueryRef>().subquery->node, false);
      case TableReferenceType::EXPRESSION_LIST: return Values(table.Cast<duckdb::ExpressionListRef>());
      case TableReferenceType::TABLE_FUNCTION:
        return TableFunction(table.Cast<duckdb::TableFunctionRef>().function, index);
      case TableReferenceType::PIVOT: return Pivot(table.Cast<duckdb::PivotRef>());
      case TableReferenceType::SHOW_REF:
        if (auto& shown = table.Cast<duckdb::ShowRef>().query) Node(*shown, false);
        return;
      default: return;
    }
  }

  void BaseTable(duckdb::BaseTableRef& table, size_t index) {
    // DuckDB's would give our tables its own types.
    for (const std::string schema : {"information_schema", "pg_catalog"}) {
      if (EqualsIgnoreCase(table.schema_name, schema)) {
        RefuseAt(table.query_location, schema + "." + table.table_name);
      }
    }
    const auto is_table = [&](const std::string& cte) { return EqualsIgnoreCase(cte, table.table_name); };
    const bool is_cte = table.schema_name.empty() && std::ranges::any_of(ctes_, is_table);
    if (context_.mentions != nullptr && !is_cte) {
      const Token& first = query_.tokens[index];
      context_.mentions->push_back({table.schema_name, table.table_name, first.offset, first.end()});
    }
    if (table.at_clause) {
      if (table.at_clause->Unit() != kTimeAtUnit) RefuseAt(table.query_location, "AT (VERSION => ...)");
      if (is_cte) throw duckdb::BinderException(table, "FOR TIMESTAMP AS OF must follow the name of a table");
      RestoreSpelling(table.at_clause->ExpressionMutable(), query_);
      RewriteTime(table.at_clause->ExpressionMutable(), expressions_, context_);
    }
    const auto clause = query_.partitions.find(index);
    if (clause == query_.partitions.end() || is_cte) return;
    partitioned_.insert(index);
    Parsed names = duckdb::make_uniq<duckdb::ConstantExpression>(
        duckdb::Value::LIST(duckdb::LogicalType::VARCHAR, {clause->second.begin(), clause->second.end()}));
    if (!table.at_clause) {
      table.at_clause = duckdb::make_uniq<duckdb::AtClause>(kPartitionAtUnit, std::move(names));
      return;
    }
    ParsedList pair;
    pair.push_back(std::move(table.at_clause->ExpressionMutable()));
    pair.push_back(std::move(names));
    table.at_clause = duckdb::make_uniq<duckdb::AtClause>(
        kTimeAndPartitionAtUnit, duckdb::make_uniq<duckdb::FunctionExpression>("row", std::move(pair)));
  }

  void Join(duckdb::JoinRef& join, size_t index) {
    if (++joins_ >= kMaxJoinedTables) {
      throw duckdb::BinderException(join, "the query joins more than %d tables", kMaxJoinedTables);
    }
    Table(*join.left);
    Table(*join.right);
    Condition(join.condition);
    const bool keeps_one_side = join.type == duckdb::JoinType::SEMI || join.type == duckdb::JoinType::ANTI;
    if (keeps_one_side && query_.tokens[index].Is("right")) std::swap(join.left, join.right);
  }

  void Values(duckdb::ExpressionListRef& rows) {
    for (size_t i = 0; i < rows.values[0].size(); ++i) {
      rows.expected_names.push_back("column_" + std::to_string(i));
      for (ParsedList& row : rows.values) RestoreSpelling(row[i], query_);
      // One string makes the column text. DuckDB would cast the string to the type of the other values.
      const bool is_text =
          std::ranges::any_of(rows.values, [&](const ParsedList& row) { return IsString(*row[i]); });
      for (ParsedList& row : rows.values) {
        if (is_text && !IsString(*row[i])) {
          row[i] = duckdb::make_uniq<duckdb::CastExpression>(duckdb::LogicalType::VARCHAR, std::move(row[i]));
        }
        expressions_.Rewrite(row[i]);
      }
    }
  }

  void TableFunction(Parsed& call, size_t index) {
    if (const auto files = query_.files.find(index); files != query_.files.end()) {
      call = CallFiles(files->second, context_.connection);
      return;
    }
    RestoreSpelling(call, query_);
    if (call->GetExpressionClass() == ExpressionClass::FUNCTION &&
        call->Cast<duckdb::FunctionExpression>().function_name == kChangesFunctionName) {
      return RewriteChanges(call->Cast<duckdb::FunctionExpression>(), expressions_, context_);
    }
    ParsedExpressionIterator::EnumerateChildren(*call, [&](Parsed& argument) {
      const bool is_named = argument->GetExpressionType() == duckdb::ExpressionType::COMPARE_EQUAL;
      expressions_.Rewrite(is_named ? argument->Cast<duckdb::ComparisonExpression>().right : argument);
    });
  }

  void Pivot(duckdb::PivotRef& pivot) {
    Table(*pivot.source);
    for (Parsed& aggregate : pivot.aggregates) Expression(aggregate);
    for (duckdb::PivotColumn& column : pivot.pivots) {
      for (Parsed& key : column.pivot_expressions) Expression(key);
    }
  }

  void Expression(Parsed& expression) {
    RestoreSpelling(expression, query_);
    expressions_.Rewrite(expression);
    // As a key to sort or group by, a bare number would name a result column.
    if (IsParameter(*expression, query_)) {
      const duckdb::LogicalType type = expression->Cast<duckdb::ConstantExpression>().value.type();
      if (!type.IsIntegral()) return;
      expression = duckdb::make_uniq<duckdb::CastExpression>(type, std::move(expression));
    }
  }

  void Condition(Parsed& condition) {
    if (!condition) return;
    RestoreSpelling(condition, query_);
    expressions_.RewriteCondition(condition);
  }

  const TranslatedTokens& query_;
  const QueryContext& context_;
  ExpressionRewriter expressions_;
  size_t joins_ = 0;               // In the FROM clause being rewritten.
  size_t select_lists_ = 0;        // Around the node being rewritten.
  std::vector<std::string> ctes_;  // The names that WITH has put in scope.
  std::set<size_t> partitioned_;   // The keys of query_.partitions that were found to be tables.
};

}  // namespace

void RewriteQuery(QueryNode& root, const TranslatedTokens& query, const QueryContext& context) {
  QueryRewriter(query, context).Rewrite(root);
}

}  // namespace lechwe
