#pragma once

#include <array>
#include <cstring>
#include <duckdb.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

namespace lechwe {

// Runs a C++ function of single values over DuckDB's vectors. Text is read as std::string_view and written
// from anything that converts to it; any other type must lie in memory as the vector's values do.

template <class T>
T ReadValue(const duckdb::UnifiedVectorFormat& input, size_t index) {
  if constexpr (std::is_same_v<T, std::string_view>) {
    const duckdb::string_t& text = reinterpret_cast<const duckdb::string_t*>(input.data)[index];
    return {text.GetData(), text.GetSize()};
  } else {
    T value;
    std::memcpy(&value, input.data + index * sizeof(T), sizeof(T));
    return value;
  }
}

template <class T>
void WriteValue(const T& value, duckdb::Vector& result, duckdb::data_ptr_t data, size_t row) {
  if constexpr (requires { value.has_value(); }) {
    if (value) [[likely]] {
      WriteValue(*value, result, data, row);
    } else {
      duckdb::FlatVector::SetNull(result, row, true);
    }
  } else if constexpr (std::is_convertible_v<T, std::string_view>) {
    const std::string_view text = value;
    reinterpret_cast<duckdb::string_t*>(data)[row] =
        duckdb::StringVector::AddStringOrBlob(result, text.data(), text.size());
  } else {
    std::memcpy(data + row * sizeof(T), &value, sizeof(T));
  }
}

// A row with a NULL argument gives NULL.
template <class... Parameters, class Function>
void ForEachRow(duckdb::DataChunk& arguments, duckdb::Vector& result, const Function& function) {
  const bool is_constant = arguments.AllConstant();
  const size_t rows = is_constant ? 1 : arguments.size();
  std::array<duckdb::UnifiedVectorFormat, sizeof...(Parameters)> inputs;
  for (size_t i = 0; i < inputs.size(); ++i) arguments.data[i].ToUnifiedFormat(rows, inputs[i]);
  result.SetVectorType(duckdb::VectorType::FLAT_VECTOR);
  auto* const data = duckdb::FlatVector::GetData(result);
  [&]<size_t... I>(std::index_sequence<I...>) {
    for (size_t row = 0; row < rows; ++row) {
      const std::array<size_t, sizeof...(I)> at = {inputs[I].sel->get_index(row)...};
      if ((inputs[I].validity.RowIsValid(at[I]) && ...)) {
        WriteValue(function(ReadValue<Parameters>(inputs[I], at[I])...), result, data, row);
      } else {
        duckdb::FlatVector::SetNull(result, row, true);
      }
    }
  }(std::index_sequence_for<Parameters...>());
  if (is_constant) result.SetVectorType(duckdb::VectorType::CONSTANT_VECTOR);
}

}  // namespace lechwe
