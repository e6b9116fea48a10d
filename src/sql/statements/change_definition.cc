#include "sql/statements/change_definition.h"

#include <algorithm>
#include <set>
#include <utility>

#include "base/text.h"
#include "base/time_units.h"
#include "catalog/alteration.h"
#include "schema/parse_value.h"
#include "sql/statements/define_partitions.h"
#include "sql/statements/define_table.h"

namespace lechwe {
namespace {

class Changer {
 public:
  Changer(std::string_view source, TableDefinition& table, int64_t now_micros)
      : source_(source), table_(table), schema_(table.schema), now_micros_(now_micros) {}

  Status Apply(const syntax::AddColumns& add) {
    for (const syntax::ColumnDefinition& definition : add.columns) {
      ColumnSchema column = definition.column;
      if (add.if_not_exists && schema_.Find(column.name)) continue;
      TRY(CheckNameIsFree(source_, schema_, {column.name, definition.offset}));
      TRY(CheckRoomForColumns(schema_.columns.size() + 1));
      column.fill_value = column.default_kind == DefaultKind::kCurrentTimestamp
                              ? Int128{now_micros_ - (now_micros_ % kMicrosPerSecond)}
                              : column.default_value;
      TRY(CheckAndPlace(schema_.AddColumn(std::move(column)), definition, add.place));
    }
    return {};
  }

  Status Apply(const syntax::DropColumn& drop) {
    if (drop.if_exists && !schema_.Find(drop.name.text)) return {};
    return At(drop.name.offset, DropColumn(table_, TRY(ColumnToChange(drop.name))->id));
  }

  // The definition is whole, as in StarRocks, but a default that it leaves out stays.
  Status Apply(const syntax::ModifyColumn& modify) {
    const syntax::ColumnDefinition& definition = modify.definition;
    const ColumnSchema& written = definition.column;
    ColumnSchema& column = *TRY(ColumnToChange({written.name, definition.offset}));
    TRY(At(definition.offset, ChangeColumnType(column, written.type)));
    if (definition.says_default) {
      column.default_kind = written.default_kind;
      column.default_value = written.default_value;
    }
    const bool is_never_null = column.default_kind == DefaultKind::kAutoIncrement ||
                               (schema_.model == KeyModel::kPrimary && IsKey(column.id));
    column.nullable = written.nullable && !is_never_null;
    column.merge_rule = written.merge_rule;
    column.comment = written.comment;
    return CheckAndPlace(column.id, definition, modify.place);
  }

  Status Apply(const syntax::RenameColumn& rename) {
    const ColumnSchema* column = TRY(ColumnToChange(rename.name));
    if (!EqualsIgnoreCase(column->name, rename.new_name.text)) {
      TRY(CheckNameIsFree(source_, schema_, rename.new_name));
    }
    RenameColumn(table_, column->id, rename.new_name.text);
    return {};
  }

  Status Apply(const syntax::SetColumnComment& set) {
    ColumnSchema* column = TRY(ColumnToChange(set.name));
    column->comment = set.comment;
    return {};
  }

  Status Apply(const syntax::SetColumnDefault& set) {
    return SetDefault(source_, set.clause, *TRY(ColumnToChange(set.name)));
  }

  Status Apply(const syntax::AddPartitions& add) {
    TRY(CheckIsPartitioned(add.offset));
    TRY(CheckDistribution(add));
    std::vector<PartitionDefinition> added = TRY(DefinePartitions(source_, table_, {&add.partitions, 1}));
    for (PartitionDefinition& partition : added) {
      if (add.if_not_exists && FindPartition(partition.name) != nullptr) continue;
      table_.partitions.push_back(std::move(partition));
    }
    return {};
  }

  Status Apply(const syntax::DropPartitions& drop) {
    TRY(CheckIsPartitioned(drop.offset));
    std::set<std::string> dropped;
    for (const Located& name : drop.names) {
      if (drop.if_exists && FindPartition(name.text) == nullptr) continue;
      dropped.insert(TRY(PartitionToChange(name))->name);
    }
    if (drop.series) dropped = TRY(NamesInSeries(*drop.series, drop.if_exists));
    std::erase_if(table_.partitions, [&](const auto& partition) { return dropped.contains(partition.name); });
    return {};
  }

  Status Apply(const syntax::RenamePartition& rename) {
    TRY(CheckIsPartitioned(rename.name.offset));
    PartitionDefinition* partition = TRY(PartitionToChange(rename.name));
    partition->name = rename.new_name.text;
    return {};
  }

  Status Apply(const syntax::SetComment& set) {
    table_.comment = set.comment;
    return {};
  }

  Status Apply(const syntax::SetProperties& set) {
    for (const auto& [name, value] : set.properties) table_.properties[name] = value;
    return {};
  }

 private:
  Status At(size_t offset, Status status) const {
    if (status) return {};
    return FailAtOffset(status.error().kind, source_, offset, status.error().message);
  }

  bool IsKey(ColumnId id) const { return std::ranges::contains(schema_.key, id); }

  Result<ColumnSchema*> ColumnToChange(const Located& name) {
    table_.columns_altered_micros = now_micros_;
    return &schema_.columns[TRY(FindColumn(source_, schema_, name))];
  }

  Status CheckAndPlace(ColumnId id, const syntax::ColumnDefinition& definition,
                       const syntax::ColumnPlace& place) {
    table_.columns_altered_micros = now_micros_;
    if (definition.says_primary_key || (definition.says_key && !IsKey(id))) {
      return FailAtOffset(ErrorKind::kUnsupported, source_, definition.offset,
                          "changing a table's key is not supported");
    }
    TRY(CheckAttributes(source_, schema_, id, definition));
    if (!place.is_first && !place.after) return {};
    const size_t from = schema_.PositionOf(id);
    size_t to = 0;
    if (place.after) {
      to = TRY(FindColumn(source_, schema_, *place.after));
      if (to < from) ++to;
    }
    ColumnSchema column = std::move(schema_.columns[from]);
    schema_.columns.erase(schema_.columns.begin() + static_cast<ptrdiff_t>(from));
    schema_.columns.insert(schema_.columns.begin() + static_cast<ptrdiff_t>(to), std::move(column));
    return {};
  }

  Status CheckIsPartitioned(size_t offset) const {
    if (!table_.partition_columns.empty()) return {};
    return FailAtOffset(ErrorKind::kInvalid, source_, offset,
                        std::format("table '{}' is not partitioned", table_.name));
  }

  Status CheckDistribution(const syntax::AddPartitions& add) const {
    const syntax::Distribution& written = add.distribution;
    if (!written.is_given()) return {};
    if (TRY(FindColumns(source_, schema_, written.hash_columns)) == table_.hash_columns &&
        written.buckets.value_or(table_.buckets) == table_.buckets) {
      return {};
    }
    return FailAtOffset(ErrorKind::kUnsupported, source_, add.offset,
                        "a partition whose buckets differ from its table's is not supported");
  }

  PartitionDefinition* FindPartition(std::string_view name) {
    const auto found = std::ranges::find_if(
        table_.partitions, [&](const auto& partition) { return EqualsIgnoreCase(partition.name, name); });
    return found == table_.partitions.end() ? nullptr : &*found;
  }

  Result<PartitionDefinition*> PartitionToChange(const Located& name) {
    if (PartitionDefinition* partition = FindPartition(name.text)) return partition;
    return FailAtOffset(ErrorKind::kInvalid, source_, name.offset,
                        "the table has no partition " + QuoteForMessage(name.text));
  }

  // By their ranges, and not by the names that the series would give: `p202401` may hold other days too.
  Result<std::set<std::string>> NamesInSeries(const syntax::PartitionSeries& series, bool if_exists) const {
    const syntax::Partitions written = series;
    const std::vector<PartitionDefinition> steps = TRY(DefinePartitions(source_, table_, {&written, 1}));
    std::set<std::string> names;
    for (const PartitionDefinition& step : steps) {
      const auto found = std::ranges::find(table_.partitions, step.lower, &PartitionDefinition::lower);
      if (found != table_.partitions.end() && found->upper == step.upper) {
        names.insert(found->name);
      } else if (!if_exists) {
        return FailAtOffset(ErrorKind::kInvalid, source_, series.start.offset,
                            std::format("no partition has just the range of the step '{}'", step.name));
      }
    }
    return names;
  }

  const std::string_view source_;
  TableDefinition& table_;
  Schema& schema_;
  const int64_t now_micros_;
};

}  // namespace

Result<TableDefinition> ChangeDefinition(std::string_view source, TableDefinition table,
                                         std::span<const syntax::TableChange> changes, int64_t now_micros) {
  Changer changer(source, table, now_micros);
  for (const syntax::TableChange& change : changes) {
    TRY(std::visit([&](const auto& clause) { return changer.Apply(clause); }, change));
  }
  return CheckNewTable(std::move(table));
}

}  // namespace lechwe
