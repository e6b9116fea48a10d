#include "sql/bridge/vectors.h"

#include "base/bits.h"
#include "sql/bridge/duck_types.h"

namespace lechwe {
namespace {

// A string_t is a length and then either up to 12 bytes padded with zeros, or 4 bytes and a pointer. Its own
// constructor copies by length, which is several times slower than this use of the Buffer's slack.
void ShowStrings(const Column& column, size_t first, size_t count, duckdb::string_t* out) {
  static_assert(sizeof(duckdb::string_t) == 16 && duckdb::string_t::INLINE_LENGTH == 12);
  const uint32_t* offsets = column.offsets() + first;
  for (size_t i = 0; i < count; ++i) {
    const char* text = column.bytes().data() + offsets[i];
    const uint32_t length = offsets[i + 1] - offsets[i];
    const uint64_t prefix = LoadUnaligned<uint32_t>(text) & LowBits(8 * std::min(length, 4U));
    const uint64_t rest = LoadUnaligned<uint64_t>(text + 4) & LowBits(8 * (std::clamp(length, 4U, 12U) - 4));
    const std::array<uint64_t, 2> words = {length | (prefix << 32),
                                           length > 12 ? reinterpret_cast<uint64_t>(text) : rest};
    out[i] = std::bit_cast<duckdb::string_t>(words);
  }
}

}  // namespace

void ShowRows(const Column& column, size_t first, size_t count, duckdb::Vector& out) {
  VisitLayout(column.layout(), [&]<class T>() {
    if constexpr (kIsBytes<T>) {
      ShowStrings(column, first, count, duckdb::FlatVector::GetData<duckdb::string_t>(out));
    } else {
      // DuckDB never writes to an operator's input.
      duckdb::FlatVector::SetData(
          out, reinterpret_cast<duckdb::data_ptr_t>(const_cast<T*>(column.values<T>().data() + first)));
    }
  });
  duckdb::ValidityMask& validity = duckdb::FlatVector::Validity(out);
  validity.Reset(std::max<size_t>(count, STANDARD_VECTOR_SIZE));
  if (column.nulls().empty()) return;
  validity.Initialize();
  const uint8_t* nulls = column.nulls().data() + first;
  FillBits(count, validity.GetData(), [nulls](size_t row) { return nulls[row] == 0; });
}

Value FromDuckValue(const duckdb::Value& value) {
  using duckdb::PhysicalType;
  switch (value.type().InternalType()) {
    case PhysicalType::BOOL: return MakeValue(value.GetValueUnsafe<bool>());
    case PhysicalType::INT8: return MakeValue(value.GetValueUnsafe<int8_t>());
    case PhysicalType::INT16: return MakeValue(value.GetValueUnsafe<int16_t>());
    case PhysicalType::INT32: return MakeValue(value.GetValueUnsafe<int32_t>());
    case PhysicalType::INT64: return MakeValue(value.GetValueUnsafe<int64_t>());
    case PhysicalType::INT128: return std::bit_cast<Int128>(value.GetValueUnsafe<duckdb::hugeint_t>());
    case PhysicalType::FLOAT: return MakeValue(value.GetValueUnsafe<float>());
    case PhysicalType::DOUBLE: return MakeValue(value.GetValueUnsafe<double>());
    default: return duckdb::StringValue::Get(value);
  }
}

duckdb::Value ToDuckValue(const Type& type, const Value& value) {
  Column column(type.layout());
  column.AppendValue(value);
  duckdb::Vector vector(ToDuckType(type), 1);
  ShowRows(column, 0, 1, vector);
  return vector.GetValue(0);
}

}  // namespace lechwe
