#include "segment/page_writer.h"

#include <algorithm>

#include "segment/floats.h"
#include "segment/integers.h"

namespace lechwe {
namespace {

constexpr size_t kZoneStringBytes = 64;
constexpr size_t kMinRowsPerEntry = 3;

// A short string that is not below `max`.
std::string UpperBoundOf(std::string_view max) {
  if (max.size() <= kZoneStringBytes) return std::string(max);
  const size_t last = max.find_last_not_of('\xff', kZoneStringBytes - 1);
  if (last == std::string_view::npos) return std::string(max);
  std::string bound(max.substr(0, last + 1));
  bound.back() = static_cast<char>(bound.back() + 1);
  return bound;
}

}  // namespace

PageWriter::PageWriter(const Column& column, Access access) : column_(column), strings_(access) {
  if (column.layout() != Layout::kBytes) return;
  uint8_t bits = 0;
  for (const char byte : column.bytes()) bits |= static_cast<uint8_t>(byte);
  summary_.is_ascii = bits < 0x80;
}

template <class T>
void PageWriter::Summarize(std::span<const T> values, Zone& zone) {
  for (const T value : values) summary_.distinct.Add(HashOf(value));
  if constexpr (std::is_integral_v<T>) {
    const kernels::Survey<T> survey = kernels::SurveyOf(values);
    zone.min = MakeValue(survey.min);
    zone.max = MakeValue(survey.max);
  } else {
    T min = values.front();
    T max = min;
    for (const T value : values) {
      if (SqlLess(value, min)) min = value;
      if (SqlLess(max, value)) max = value;
    }
    if constexpr (kIsBytes<T>) {
      zone.min = std::string(min.substr(0, kZoneStringBytes));
      zone.max = UpperBoundOf(max);
      for (const T value : values) {
        summary_.max_length = std::max<uint32_t>(summary_.max_length, value.size());
      }
    } else {
      zone.min = MakeValue(min);
      zone.max = MakeValue(max);
    }
  }
}

template <class T>
Zone PageWriter::WritePage(std::span<const uint32_t> rows, Buffer& out) {
  PageArray<T> storage;
  const std::span<T> values(storage.data(), rows.size());
  for (size_t i = 0; i < rows.size(); ++i) values[i] = column_.At<T>(rows[i]);

  Zone zone;
  const auto is_null = [&](size_t i) { return column_.IsNull(rows[i]); };
  if (!column_.nulls().empty()) {
    for (size_t i = 0; i < rows.size(); ++i) zone.nulls += is_null(i) ? 1 : 0;
  }
  if (zone.nulls == rows.size()) return zone;
  if (zone.nulls > 0) {
    auto* present = reinterpret_cast<uint64_t*>(out.Extend(8 * WordsFor(rows.size())));
    FillBits(rows.size(), present, [&](size_t i) { return !is_null(i); });
    // A NULL's slot repeats its neighbour, which keeps runs, frames and zones as they are.
    size_t source = 0;
    while (is_null(source)) ++source;
    for (size_t i = 0; i < rows.size(); ++i) {
      if (!is_null(i)) source = i;
      values[i] = values[source];
    }
  }

  if constexpr (kIsBytes<T>) {
    if (const auto dictionary = BuildDictionary<T>(values, rows.size() / kMinRowsPerEntry)) {
      Summarize<T>(dictionary->entries, zone);
      strings_.Encode(*dictionary, out);
      return zone;
    }
    Summarize<T>(values, zone);
    for (size_t i = 0; zone.nulls > 0 && i < rows.size(); ++i) {
      if (is_null(i)) values[i] = values[i].substr(0, 0);
    }
    strings_.Encode(values, out);
  } else {
    Summarize<T>(values, zone);
    if constexpr (std::is_integral_v<T>) {
      EncodeIntegers<T>(values, out);
    } else {
      EncodeFloats<T>(values, out);
    }
  }
  return zone;
}

Zone PageWriter::Write(std::span<const uint32_t> rows, Buffer& out) {
  Zone zone = VisitLayout(column_.layout(), [&]<class T>() { return WritePage<T>(rows, out); });
  summary_.zone.Merge(zone);
  return zone;
}

}  // namespace lechwe
