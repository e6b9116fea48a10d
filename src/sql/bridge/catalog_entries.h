#pragma once

#include <duckdb.hpp>
#include <duckdb/catalog/catalog_entry/schema_catalog_entry.hpp>
#include <memory>
#include <string>

#include "engine/snapshot.h"

namespace lechwe {

// DuckDB only reads our catalog: statements that change it never reach DuckDB.
[[noreturn]] void RefuseChange();

// One of our databases as a DuckDB schema. `snapshot` has it, and outlives it.
std::unique_ptr<duckdb::SchemaCatalogEntry> MakeSchemaEntry(duckdb::Catalog& catalog, const std::string& name,
                                                            const Snapshot& snapshot);

}  // namespace lechwe
