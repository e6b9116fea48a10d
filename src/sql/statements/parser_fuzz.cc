// Any text either fails with an error or parses, and any table that it defines survives SHOW CREATE TABLE.
#include <cstddef>
#include <cstdint>
#include <optional>

#include "sql/statements/define_table.h"
#include "sql/statements/parser.h"
#include "sql/statements/table_text.h"

namespace lechwe {
namespace {

std::optional<std::string> ShownAgain(std::string_view source) {
  const Result<syntax::Statement> parsed = ParseStatement(source, "default");
  const auto* create = parsed ? std::get_if<syntax::CreateTable>(&*parsed) : nullptr;
  if (create == nullptr) return std::nullopt;
  const Result<TableDefinition> table =
      DefineTable(source, create->table.name.table, create->columns, create->clauses).and_then(CheckNewTable);
  if (!table) return std::nullopt;
  return CreateTableText(*table);
}

}  // namespace
}  // namespace lechwe

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string text(reinterpret_cast<const char*>(data), size);
  // The later starts lead the fuzzer to the deep parts of the grammar.
  for (const char* start :
       {"", "CREATE TABLE t (", "CREATE TABLE t (a INT, b DATE, c DATETIME) ",
        "CREATE TABLE t (a TINYINT, b DATE) PARTITION BY RANGE (a, b) (PARTITION p VALUES ",
        "CREATE TABLE t (c DATETIME) PARTITION BY RANGE (c) (START ('2024-01-31') END ("}) {
    if (const auto shown = lechwe::ShownAgain(start + text)) CHECK(lechwe::ShownAgain(*shown) == shown);
  }
  return 0;
}
