#include "sql/statements/execute.h"

namespace lechwe {

Outcome Execute(const StatementContext& /*context*/, const syntax::DescribeFiles& /*describe*/) {
  return Fail(ErrorKind::kUnsupported, "DESC FILES is not supported");
}

Outcome Execute(const StatementContext& /*context*/, const syntax::InsertIntoFiles& /*insert*/) {
  return Fail(ErrorKind::kUnsupported, "INSERT INTO FILES() is not supported");
}

}  // namespace lechwe
