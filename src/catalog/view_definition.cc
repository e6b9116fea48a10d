#include "catalog/view_definition.h"

#include <set>

#include "base/text.h"
#include "catalog/names.h"

namespace lechwe {

Status CheckView(const ViewDefinition& view) {
  TRY(CheckName("view", view.name, kMaxTableName));
  if (view.query.empty()) return Fail(ErrorKind::kInvalid, "View '{}' has no query", view.name);
  std::set<std::string> names;
  for (const ViewColumn& column : view.columns) {
    TRY(CheckName("column", column.name, kMaxColumnName));
    if (!names.insert(LowerAscii(column.name)).second) {
      return Fail(ErrorKind::kInvalid, "Duplicate column name '{}' in view '{}'", column.name, view.name);
    }
  }
  return {};
}

}  // namespace lechwe
