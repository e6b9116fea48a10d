#include "text/column_profile.h"

#include <cstdlib>
#include <random>
#include <ranges>

#include "base/testing.h"

namespace lechwe {
namespace {

// The type for fields that are separated by '|', each profiled in a chunk of its own.
std::string TypeOf(std::string_view fields, const FileOptions& options = {},
                   FieldKind kind = FieldKind::kBare) {
  const Buffer padded(fields);
  const Spelling spelling(options);
  ColumnProfile whole;
  for (const auto text : std::views::split(padded.view(), '|')) {
    const Field field = Field::Of(std::string_view(text), kind);
    ColumnProfile part;
    part.Add({&field, 1}, spelling);
    whole.Merge(part);
  }
  return whole.BestType().ToString();
}

TEST(ColumnProfile, ChoosesATypeThatChangesNoValue) {
  constexpr std::string_view kText = "varchar(65533)";
  static constexpr auto kCases = std::to_array<std::pair<std::string_view, std::string_view>>({
      {"1|-2|\u22123|0||\\N|NULL", "bigint"},
      {"9223372036854775807|-9223372036854775808", "bigint"},
      {"1|9223372036854775808", "largeint"},
      {"1|170141183460469231731687303715884105728", kText},
      {"1|007", kText},
      {"1|-01", kText},
      {"1|+4712345678", kText},
      {"1|2.5|1e3|nan|-inf", "double"},
      {"0.30000000000000004|0.10000000000000001|1.000000000000000056e-01", "double"},
      {"9007199254740993|0.5", "decimal(38,1)"},
      {"0.1234567890123456789012", "decimal(38,22)"},
      {"9007199254740993|nan", kText},
      {"1|12E345", kText},
      {"1|1e-400", kText},
      {"Nan|Inf", kText},
      {"true|FALSE", "boolean"},
      {"true|1", kText},
      {"2024-02-29|2024/1/2", "date"},
      {"2024-01-02|2024-01-02T00:00:00Z", "datetime"},
      {"2024-01-02|2023-02-29", kText},
      {"2024-01-02 03:04:05.123456789", kText},
      {"2024-01-02|20240103", kText},
      {"2024.1.2", kText},
      {"01/02/2024", kText},
      {"1,5", kText},
      {"|NULL", kText},
  });
  for (const auto& [fields, type] : kCases) EXPECT_EQ(TypeOf(fields), type) << fields;
  EXPECT_EQ(TypeOf(std::string(65534, 'x')), "varchar(1048576)");
  EXPECT_EQ(TypeOf("12", {}, FieldKind::kJsonString), kText);
  EXPECT_EQ(TypeOf("2024-01-02", {}, FieldKind::kJsonString), "date");
  EXPECT_EQ(TypeOf("1.234,5|2", {.decimal_comma = true}), "double");
  EXPECT_EQ(TypeOf("1.5", {.decimal_comma = true}), kText);
  EXPECT_EQ(TypeOf("31/01/2024", {.date_formats = {"%d/%m/%Y"}}), "date");
  EXPECT_EQ(TypeOf("31/01/24", {.date_formats = {"%d/%m/%Y"}}), kText);
}

TEST(ColumnProfile, ChoosesDoubleExactlyWhenItPrintsTheSameDigits) {
  std::mt19937_64 random(1);
  for (int turn = 0; turn < 20'000; ++turn) {
    const std::string fraction = std::to_string(random() | uint64_t{1} << 63).substr(2, 13 + random() % 4);
    const std::string text = std::format("{}.{}{}e{:+03}", 1 + random() % 9, fraction, 1 + random() % 9,
                                         static_cast<int>(random() % 40) - 20);
    const double value = std::strtod(text.c_str(), nullptr);
    const bool survives = std::format("{:.{}e}", value, fraction.size() + 1) == text;
    ASSERT_EQ(TypeOf(text) == "double", survives) << text;
  }
}

}  // namespace
}  // namespace lechwe
