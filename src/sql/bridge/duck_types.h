#pragma once

#include <duckdb.hpp>

#include "schema/type.h"

namespace lechwe {

// Fixed-width values of a type lie in memory alike on both sides.
inline duckdb::LogicalType ToDuckType(const Type& type) {
  using duckdb::LogicalType;
  switch (type.kind) {
    case TypeKind::kBoolean: return LogicalType::BOOLEAN;
    case TypeKind::kTinyInt: return LogicalType::TINYINT;
    case TypeKind::kSmallInt: return LogicalType::SMALLINT;
    case TypeKind::kInt: return LogicalType::INTEGER;
    case TypeKind::kBigInt: return LogicalType::BIGINT;
    case TypeKind::kLargeInt: return LogicalType::HUGEINT;
    case TypeKind::kFloat: return LogicalType::FLOAT;
    case TypeKind::kDouble: return LogicalType::DOUBLE;
    case TypeKind::kDecimal: return LogicalType::DECIMAL(type.precision, type.scale);
    case TypeKind::kDate: return LogicalType::DATE;
    case TypeKind::kDateTime: return LogicalType::TIMESTAMP;
    case TypeKind::kChar:
    case TypeKind::kVarchar: return LogicalType::VARCHAR;
    case TypeKind::kVarbinary: return LogicalType::BLOB;
  }
  std::unreachable();
}

}  // namespace lechwe
