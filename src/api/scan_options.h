#pragma once

#include "base/error.h"
#include "catalog/table_definition.h"
#include "engine/scan_spec.h"
#include "lechwe/scan.h"

namespace lechwe::api {

// Finds the columns that the options name, and converts their values. `as_of` is left to the caller.
Result<ScanSpec> ToScanSpec(const v1::ScanOptions& options, const TableDefinition& table);

}  // namespace lechwe::api
