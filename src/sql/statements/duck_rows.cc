#include "sql/statements/duck_rows.h"

#include <cstring>
#include <duckdb/common/vector_operations/vector_operations.hpp>
#include <duckdb/parser/tableref/column_data_ref.hpp>

#include "sql/bridge/duck_types.h"

namespace lechwe {
namespace {

using duckdb::LogicalTypeId;

// The type of ours that holds every value of DuckDB's.
std::optional<Type> FromDuckType(const duckdb::LogicalType& type) {
  switch (type.id()) {
    case LogicalTypeId::BOOLEAN: return Type{TypeKind::kBoolean};
    case LogicalTypeId::TINYINT: return Type{TypeKind::kTinyInt};
    case LogicalTypeId::UTINYINT:
    case LogicalTypeId::SMALLINT: return Type{TypeKind::kSmallInt};
    case LogicalTypeId::SQLNULL:
    case LogicalTypeId::USMALLINT:
    case LogicalTypeId::INTEGER: return Type{TypeKind::kInt};
    case LogicalTypeId::UINTEGER:
    case LogicalTypeId::BIGINT: return Type{TypeKind::kBigInt};
    case LogicalTypeId::UBIGINT:
    case LogicalTypeId::HUGEINT: return Type{TypeKind::kLargeInt};
    case LogicalTypeId::FLOAT: return Type{TypeKind::kFloat};
    case LogicalTypeId::DOUBLE: return Type{TypeKind::kDouble};
    case LogicalTypeId::DECIMAL:
      return Type{TypeKind::kDecimal, duckdb::DecimalType::GetWidth(type),
                  duckdb::DecimalType::GetScale(type)};
    case LogicalTypeId::DATE: return Type{TypeKind::kDate};
    case LogicalTypeId::TIMESTAMP_SEC:
    case LogicalTypeId::TIMESTAMP_MS:
    case LogicalTypeId::TIMESTAMP_NS:
    case LogicalTypeId::TIMESTAMP_TZ:
    case LogicalTypeId::TIMESTAMP: return Type{TypeKind::kDateTime};
    case LogicalTypeId::ENUM:
    case LogicalTypeId::UUID:
    case LogicalTypeId::VARCHAR: return kTextType;
    case LogicalTypeId::BLOB: return Type{.kind = TypeKind::kVarbinary, .length = kMaxVarcharLength};
    default: return std::nullopt;
  }
}

template <class T>
void AppendFixed(const duckdb::UnifiedVectorFormat& values, size_t count, Column& out) {
  const auto* in = reinterpret_cast<const char*>(values.data);
  T* slots = out.Extend<T>(count);
  if (!values.sel->IsSet()) {
    std::memcpy(slots, in, count * sizeof(T));
    return;
  }
  for (size_t row = 0; row < count; ++row) {
    slots[row] = LoadUnaligned<T>(in + values.sel->get_index(row) * sizeof(T));
  }
}

void AppendBytes(const duckdb::UnifiedVectorFormat& values, size_t count, Column& out) {
  const auto* strings = duckdb::UnifiedVectorFormat::GetData<duckdb::string_t>(values);
  out.ExtendBytes(count, [&](Buffer& bytes, uint32_t* ends) {
    for (size_t row = 0; row < count; ++row) {
      if (const size_t index = values.sel->get_index(row); values.validity.RowIsValid(index)) {
        const std::string_view text(strings[index].GetData(), strings[index].GetSize());
        if (bytes.size() + text.size() > UINT32_MAX) {
          throw duckdb::OutOfRangeException("a column of the result holds over 4 GiB in a few thousand rows");
        }
        bytes.Append(text);
      }
      ends[row] = static_cast<uint32_t>(bytes.size());
    }
  });
}

}  // namespace

std::vector<ResultColumn> ToResultColumns(const duckdb::vector<std::string>& names,
                                          const duckdb::vector<duckdb::LogicalType>& types) {
  std::vector<ResultColumn> columns;
  for (size_t index = 0; index < names.size(); ++index) {
    const std::optional<Type> type = FromDuckType(types[index]);
    columns.push_back({names[index], type.value_or(kTextType), type ? "" : types[index].ToString()});
  }
  return columns;
}

void AppendVector(duckdb::ClientContext& context, duckdb::Vector& values, size_t count, const Type& type,
                  Column& out) {
  // A time with a zone is stored as the time in UTC.
  const duckdb::LogicalType wanted = ToDuckType(type);
  if (values.GetType().id() != wanted.id() && values.GetType().id() != LogicalTypeId::TIMESTAMP_TZ) {
    duckdb::Vector cast(wanted, count);
    duckdb::VectorOperations::Cast(context, values, cast, count);
    AppendVector(context, cast, count, type, out);
    return;
  }
  duckdb::UnifiedVectorFormat unified;
  values.ToUnifiedFormat(count, unified);
  const size_t first = out.size();
  VisitLayout(out.layout(), [&]<class T>() {
    if constexpr (kIsBytes<T>) {
      AppendBytes(unified, count, out);
    } else {
      AppendFixed<T>(unified, count, out);
    }
  });
  if (unified.validity.AllValid()) return;
  for (size_t row = 0; row < count; ++row) {
    if (!unified.validity.RowIsValid(unified.sel->get_index(row))) out.MarkNull(first + row);
  }
}

duckdb::unique_ptr<duckdb::TableRef> ToTableRef(const Listing& listing) {
  duckdb::vector<std::string> names;
  duckdb::vector<duckdb::LogicalType> types;
  for (const ResultColumn& column : listing.columns) {
    names.push_back(column.name);
    types.push_back(ToDuckType(column.type));
  }
  auto collection =
      duckdb::make_uniq<duckdb::ColumnDataCollection>(duckdb::Allocator::DefaultAllocator(), types);
  duckdb::DataChunk chunk;
  chunk.Initialize(duckdb::Allocator::DefaultAllocator(), types);
  for (const std::vector<Value>& row : listing.rows) {
    chunk.Reset();
    chunk.SetCardinality(1);
    for (size_t index = 0; index < row.size(); ++index) {
      // A default of a VARBINARY column need not be text.
      const std::string text = FormatValue(listing.columns[index].type, row[index]);
      const bool is_null = IsNull(row[index]) || !duckdb::Value::StringIsValid(text);
      chunk.SetValue(index, 0, is_null ? duckdb::Value() : duckdb::Value(text));
    }
    collection->Append(chunk);
  }
  auto table = duckdb::make_uniq<duckdb::ColumnDataRef>(std::move(collection), std::move(names));
  table->alias = "listing";
  return table;
}

}  // namespace lechwe
