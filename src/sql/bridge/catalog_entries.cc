#include "sql/bridge/catalog_entries.h"

#include <duckdb/catalog/catalog_entry/table_catalog_entry.hpp>
#include <duckdb/catalog/catalog_entry/view_catalog_entry.hpp>
#include <duckdb/parser/parsed_data/create_schema_info.hpp>
#include <duckdb/parser/parsed_data/create_table_info.hpp>
#include <duckdb/parser/parsed_data/create_view_info.hpp>
#include <duckdb/storage/table_storage_info.hpp>
#include <list>
#include <map>

#include "engine/views.h"
#include "sql/bridge/at_clause.h"
#include "sql/bridge/attach.h"
#include "sql/bridge/duck_types.h"
#include "sql/bridge/scan.h"
#include "sql/bridge/statement_reads.h"
#include "sql/bridge/statistics.h"
#include "sql/bridge/vectors.h"
#include "sql/dialect/views.h"

namespace lechwe {
namespace {

using duckdb::CatalogEntry;
using duckdb::CatalogTransaction;
using duckdb::CatalogType;
using duckdb::ClientContext;
using duckdb::unique_ptr;
using Entry = duckdb::optional_ptr<CatalogEntry>;

class TableEntry final : public duckdb::TableCatalogEntry {
 public:
  TableEntry(duckdb::SchemaCatalogEntry& schema, duckdb::CreateTableInfo& info,
             std::shared_ptr<const Table> table)
      : TableCatalogEntry(schema.catalog, schema, info), table_(std::move(table)) {}

  duckdb::TableFunction GetScanFunction(ClientContext& context,
                                        unique_ptr<duckdb::FunctionData>& data) override {
    ReadsOf(context)->Note(*table_);
    data = duckdb::make_uniq<ScanBinding>(*this, table_);
    return ScanFunction();
  }

  duckdb::TableFunction GetScanFunction(ClientContext& context, unique_ptr<duckdb::FunctionData>& data,
                                        const duckdb::EntryLookupInfo& lookup) override {
    duckdb::TableFunction function = GetScanFunction(context, data);
    ApplyAtClause(context, lookup, data->Cast<ScanBinding>());
    return function;
  }

  unique_ptr<duckdb::BaseStatistics> GetStatistics(ClientContext& /*context*/,
                                                   duckdb::column_t position) override {
    return ColumnStatistics(*table_, position);
  }
  duckdb::TableStorageInfo GetStorageInfo(ClientContext& /*context*/) override { return {}; }

  // The column with no values lets count(*) read none.
  duckdb::virtual_column_map_t GetVirtualColumns() const override {
    return {{duckdb::COLUMN_IDENTIFIER_EMPTY, duckdb::TableColumn("", duckdb::LogicalType::BOOLEAN)},
            {duckdb::VIRTUAL_COLUMN_START,
             duckdb::TableColumn(std::string(kRowIdName), duckdb::LogicalType::HUGEINT)}};
  }
  duckdb::vector<duckdb::column_t> GetRowIdColumns() const override { return {}; }

 private:
  std::shared_ptr<const Table> table_;
};

class SchemaEntry final : public duckdb::SchemaCatalogEntry {
 public:
  SchemaEntry(duckdb::Catalog& catalog, duckdb::CreateSchemaInfo& info, const Snapshot& snapshot)
      : SchemaCatalogEntry(catalog, info), snapshot_(snapshot), database_(snapshot.databases.at(name)) {}

  Entry LookupEntry(CatalogTransaction /*transaction*/, const duckdb::EntryLookupInfo& lookup) override {
    if (lookup.GetCatalogType() != CatalogType::TABLE_ENTRY) return nullptr;
    const auto found = database_.tables.find(lookup.GetEntryName());
    if (found != database_.tables.end()) return &EntryOf(found->second);
    const auto view = database_.views.find(lookup.GetEntryName());
    return view == database_.views.end() ? nullptr : &EntryOf(*view->second, lookup);
  }

  void Scan(CatalogType type, const std::function<void(CatalogEntry&)>& visit) override {
    if (type != CatalogType::TABLE_ENTRY) return;
    for (const auto& [table_name, table] : database_.tables) visit(EntryOf(table));
  }
  void Scan(ClientContext& /*context*/, CatalogType type,
            const std::function<void(CatalogEntry&)>& visit) override {
    Scan(type, visit);
  }

  // NOLINTBEGIN(readability-named-parameter)
  Entry CreateIndex(CatalogTransaction, duckdb::CreateIndexInfo&, duckdb::TableCatalogEntry&) override {
    RefuseChange();
  }
  Entry CreateFunction(CatalogTransaction, duckdb::CreateFunctionInfo&) override { RefuseChange(); }
  Entry CreateTable(CatalogTransaction, duckdb::BoundCreateTableInfo&) override { RefuseChange(); }
  Entry CreateView(CatalogTransaction, duckdb::CreateViewInfo&) override { RefuseChange(); }
  Entry CreateSequence(CatalogTransaction, duckdb::CreateSequenceInfo&) override { RefuseChange(); }
  Entry CreateTableFunction(CatalogTransaction, duckdb::CreateTableFunctionInfo&) override { RefuseChange(); }
  Entry CreateCopyFunction(CatalogTransaction, duckdb::CreateCopyFunctionInfo&) override { RefuseChange(); }
  Entry CreatePragmaFunction(CatalogTransaction, duckdb::CreatePragmaFunctionInfo&) override {
    RefuseChange();
  }
  Entry CreateCollation(CatalogTransaction, duckdb::CreateCollationInfo&) override { RefuseChange(); }
  Entry CreateType(CatalogTransaction, duckdb::CreateTypeInfo&) override { RefuseChange(); }
  void DropEntry(ClientContext&, duckdb::DropInfo&) override { RefuseChange(); }
  void Alter(CatalogTransaction, duckdb::AlterInfo&) override { RefuseChange(); }
  // NOLINTEND(readability-named-parameter)

 private:
  TableEntry& EntryOf(const std::shared_ptr<const Table>& table) {
    const TableDefinition& definition = table->definition();
    const std::scoped_lock lock(mutex_);
    std::unique_ptr<TableEntry>& entry = entries_[definition.id];
    if (!entry) {
      duckdb::CreateTableInfo info(*this, definition.name);
      for (const ColumnSchema& column : definition.schema.columns) {
        info.columns.AddColumn({column.name, ToDuckType(column.type)});
      }
      entry = std::make_unique<TableEntry>(*this, info, table);
    }
    return *entry;
  }

  // One for each look-up, so that an error inside the view points at that mention.
  duckdb::ViewCatalogEntry& EntryOf(const ViewDefinition& view, const duckdb::EntryLookupInfo& lookup) {
    const duckdb::QueryErrorContext& place = lookup.GetErrorContext();
    if (lookup.GetAtClause()) {
      throw duckdb::BinderException(place, "'%s' is a view, which has no partitions and no history",
                                    view.name);
    }
    OrThrow(CheckNesting(snapshot_, name, view));
    duckdb::CreateViewInfo info(*this, view.name);
    info.query = OrThrow(
        TranslateView(name, view, place.query_location.IsValid() ? place.query_location.GetIndex() : 0));
    const std::scoped_lock lock(mutex_);
    return views_.emplace_back(catalog, *this, info);
  }

  const Snapshot& snapshot_;
  const DatabaseEntry& database_;
  std::mutex mutex_;
  std::map<Id, std::unique_ptr<TableEntry>> entries_;
  std::list<duckdb::ViewCatalogEntry> views_;
};

}  // namespace

void RefuseChange() {
  throw duckdb::NotImplementedException("This way of changing a table or database is not supported");
}

std::unique_ptr<duckdb::SchemaCatalogEntry> MakeSchemaEntry(duckdb::Catalog& catalog, const std::string& name,
                                                            const Snapshot& snapshot) {
  duckdb::CreateSchemaInfo info;
  info.schema = name;
  return std::make_unique<SchemaEntry>(catalog, info, snapshot);
}

}  // namespace lechwe
