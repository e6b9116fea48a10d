#include "sql/bridge/attach.h"

#include <duckdb/catalog/catalog_search_path.hpp>
#include <duckdb/main/attached_database.hpp>
#include <duckdb/main/client_data.hpp>
#include <duckdb/parser/parsed_data/create_table_function_info.hpp>
#include <duckdb/storage/database_size.hpp>
#include <duckdb/storage/storage_extension.hpp>
#include <duckdb/transaction/transaction.hpp>
#include <duckdb/transaction/transaction_manager.hpp>
#include <format>
#include <map>

#include "sql/bridge/catalog_entries.h"
#include "sql/bridge/pushdown.h"
#include "sql/bridge/scan.h"
#include "sql/bridge/statement_reads.h"
#include "sql/bridge/table_changes.h"

namespace lechwe {
namespace {

using duckdb::AttachedDatabase;
using duckdb::ClientContext;
using duckdb::PhysicalOperator;
using duckdb::PhysicalPlanGenerator;
using duckdb::SchemaCatalogEntry;
using duckdb::unique_ptr;

constexpr const char* kCatalogType = "lechwe";

// Begins when a statement first names a table, and so before its binder reads any statistics.
class SnapshotTransaction final : public duckdb::Transaction {
 public:
  SnapshotTransaction(duckdb::TransactionManager& manager, ClientContext& context,
                      std::shared_ptr<const Snapshot> snapshot)
      : Transaction(manager, context), snapshot_(std::move(snapshot)) {}

  const Snapshot& snapshot() const { return *snapshot_; }

  SchemaCatalogEntry* FindSchema(duckdb::Catalog& catalog, const std::string& name) {
    if (!snapshot_->databases.contains(name)) return nullptr;
    const std::scoped_lock lock(mutex_);
    std::unique_ptr<SchemaCatalogEntry>& entry = schemas_[name];
    if (!entry) entry = MakeSchemaEntry(catalog, name, *snapshot_);
    return entry.get();
  }

 private:
  const std::shared_ptr<const Snapshot> snapshot_;
  std::mutex mutex_;
  std::map<std::string, std::unique_ptr<SchemaCatalogEntry>> schemas_;
};

class SnapshotManager final : public duckdb::TransactionManager {
 public:
  using TransactionManager::TransactionManager;

  duckdb::Transaction& StartTransaction(ClientContext& context) override {
    auto transaction = std::make_unique<SnapshotTransaction>(*this, context, ReadsOf(context)->snapshot());
    const std::scoped_lock lock(mutex_);
    return *(open_[transaction.get()] = std::move(transaction));
  }
  duckdb::ErrorData CommitTransaction(ClientContext& /*context*/, duckdb::Transaction& transaction) override {
    RollbackTransaction(transaction);
    return {};
  }
  void RollbackTransaction(duckdb::Transaction& transaction) override {
    std::unique_lock lock(mutex_);
    const auto ended = open_.extract(&transaction);
    lock.unlock();  // Releasing the snapshot may delete files.
  }
  void Checkpoint(ClientContext& /*context*/, bool /*force*/) override { RefuseChange(); }

 private:
  std::mutex mutex_;
  std::map<const duckdb::Transaction*, std::unique_ptr<SnapshotTransaction>> open_;
};

class ReadOnlyCatalog final : public duckdb::Catalog {
 public:
  using Catalog::Catalog;

  std::string GetCatalogType() override { return kCatalogType; }
  std::string GetDefaultSchema() const override { return std::string(kDefaultDatabase); }
  std::string GetDBPath() override { return {}; }
  bool InMemory() override { return false; }
  bool SupportsTimeTravel() const override { return true; }  // See at_clause.h.
  void Initialize(bool /*load_builtin*/) override {}

  duckdb::optional_ptr<SchemaCatalogEntry> LookupSchema(duckdb::CatalogTransaction transaction,
                                                        const duckdb::EntryLookupInfo& lookup,
                                                        duckdb::OnEntryNotFound if_not_found) override {
    SchemaCatalogEntry* schema =
        TransactionOf(transaction.GetContext()).FindSchema(*this, lookup.GetEntryName());
    if (schema == nullptr && if_not_found == duckdb::OnEntryNotFound::THROW_EXCEPTION) {
      throw duckdb::CatalogException(lookup.GetErrorContext(), "Unknown database '%s'",
                                     lookup.GetEntryName());
    }
    return schema;
  }

  void ScanSchemas(ClientContext& context, std::function<void(SchemaCatalogEntry&)> visit) override {
    SnapshotTransaction& transaction = TransactionOf(context);
    for (const auto& [name, database] : transaction.snapshot().databases) {
      visit(*transaction.FindSchema(*this, name));
    }
  }

  duckdb::DatabaseSize GetDatabaseSize(ClientContext& /*context*/) override {
    throw duckdb::NotImplementedException("A database's size is not reported here: see SHOW PARTITIONS");
  }

  // NOLINTBEGIN(readability-named-parameter)
  duckdb::optional_ptr<duckdb::CatalogEntry> CreateSchema(duckdb::CatalogTransaction,
                                                          duckdb::CreateSchemaInfo&) override {
    RefuseChange();
  }
  PhysicalOperator& PlanCreateTableAs(ClientContext&, PhysicalPlanGenerator&, duckdb::LogicalCreateTable&,
                                      PhysicalOperator&) override {
    RefuseChange();
  }
  PhysicalOperator& PlanInsert(ClientContext&, PhysicalPlanGenerator&, duckdb::LogicalInsert&,
                               duckdb::optional_ptr<PhysicalOperator>) override {
    RefuseChange();
  }
  PhysicalOperator& PlanDelete(ClientContext&, PhysicalPlanGenerator&, duckdb::LogicalDelete&,
                               PhysicalOperator&) override {
    RefuseChange();
  }
  PhysicalOperator& PlanUpdate(ClientContext&, PhysicalPlanGenerator&, duckdb::LogicalUpdate&,
                               PhysicalOperator&) override {
    RefuseChange();
  }

 private:
  void DropSchema(ClientContext&, duckdb::DropInfo&) override { RefuseChange(); }
  // NOLINTEND(readability-named-parameter)

  SnapshotTransaction& TransactionOf(ClientContext& context) {
    return duckdb::Transaction::Get(context, *this).Cast<SnapshotTransaction>();
  }
};

}  // namespace

void AttachDatabase(duckdb::Connection& connection) {
  using Info = duckdb::optional_ptr<duckdb::StorageExtensionInfo>;
  ClientContext& context = *connection.context;
  auto extension = duckdb::make_shared_ptr<duckdb::StorageExtension>();
  extension->attach = [](Info /*info*/, ClientContext& /*context*/, AttachedDatabase& attached,
                         const std::string& /*name*/, duckdb::AttachInfo& /*attach*/,
                         duckdb::AttachOptions& /*options*/) -> unique_ptr<duckdb::Catalog> {
    return duckdb::make_uniq<ReadOnlyCatalog>(attached);
  };
  extension->create_transaction_manager =
      [](Info /*info*/, AttachedDatabase& attached,
         duckdb::Catalog& /*catalog*/) -> unique_ptr<duckdb::TransactionManager> {
    return duckdb::make_uniq<SnapshotManager>(attached);
  };
  duckdb::StorageExtension::Register(duckdb::DBConfig::GetConfig(context), kCatalogType,
                                     std::move(extension));
  RegisterPushdown(duckdb::DBConfig::GetConfig(context));

  // A copied plan finds the function again by name. It has no binder, so no query can call it.
  duckdb::CreateTableFunctionInfo function(ScanFunction());
  context.RegisterFunction(function);
  duckdb::CreateTableFunctionInfo changes(ChangesFunction());
  context.RegisterFunction(changes);

  const auto attached =
      connection.Query(std::format("ATTACH '' AS {} (TYPE {}, READ_ONLY)", kCatalogName, kCatalogType));
  if (attached->HasError()) attached->ThrowError();
}

void UseDatabase(duckdb::Connection& connection, const std::string& database) {
  duckdb::ClientData::Get(*connection.context)
      .catalog_search_path->Set({kCatalogName, database}, duckdb::CatalogSetPathType::SET_DIRECTLY);
}

}  // namespace lechwe
