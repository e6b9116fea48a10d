#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "base/error.h"
#include "schema/schema.h"

namespace lechwe {

struct ResultColumn {
  std::string name;
  Type type;
  // Values of a type that tables cannot hold, such as arrays, come as text. This names that type.
  std::string foreign_type;
};

// Receives a statement's rows as they are produced, on the thread that runs the statement. An error from it
// stops the statement.
class ResultSink {
 public:
  virtual ~ResultSink() = default;
  // Called once, first, by each statement that returns rows.
  virtual Status Begin(std::span<const ResultColumn> columns) = 0;
  // Never called with no rows.
  virtual Status Write(const RowBatch& rows) = 0;
};

struct StatementSummary {
  std::optional<uint64_t> affected_rows;  // For statements that write or export rows.
};

// The type of text in results, whose length nobody declared.
inline constexpr Type kTextType{.kind = TypeKind::kVarchar, .length = kMaxVarcharLength};

}  // namespace lechwe
