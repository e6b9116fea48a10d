#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "base/time_units.h"
#include "schema/parse_value.h"
#include "sql/statements/listing.h"

// The columns and values of SHOW statements.
namespace lechwe::cells {

inline ResultColumn Text(std::string name) { return {std::move(name), kTextType}; }
inline ResultColumn Number(std::string name) { return {std::move(name), {TypeKind::kBigInt}}; }

inline Value Count(uint64_t count) { return Int128{count}; }
inline Value Flag(bool flag) { return flag ? "true" : "false"; }

inline Value TimeValue(int64_t micros) {
  return FormatValue({TypeKind::kDateTime}, Int128{micros - (micros % kMicrosPerSecond)});
}

inline Listing WithColumns(std::vector<ResultColumn> columns) {
  Listing listing;
  listing.columns = std::move(columns);
  return listing;
}

}  // namespace lechwe::cells
