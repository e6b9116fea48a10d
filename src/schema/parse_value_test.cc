#include "schema/parse_value.h"

#include <random>

#include "base/testing.h"

namespace lechwe {
namespace {

constexpr Type kBoolean{TypeKind::kBoolean};
constexpr Type kTinyInt{TypeKind::kTinyInt};
constexpr Type kInt{TypeKind::kInt};
constexpr Type kBigInt{TypeKind::kBigInt};
constexpr Type kLargeInt{TypeKind::kLargeInt};
constexpr Type kFloat{TypeKind::kFloat};
constexpr Type kDouble{TypeKind::kDouble};
constexpr Type kMoney{TypeKind::kDecimal, 5, 2};
constexpr Type kWideDecimal{TypeKind::kDecimal, 38, 10};
constexpr Type kDate{TypeKind::kDate};
constexpr Type kDateTime{TypeKind::kDateTime};
constexpr Type kShortText{.kind = TypeKind::kVarchar, .length = 3};

struct Case {
  Type type;
  std::string_view text;
  std::string_view expected;  // The value as it prints, or part of the error.
};

TEST(ParseValue, ReadsEachSpelling) {
  static constexpr auto kCases = std::to_array<Case>({
      {kBoolean, "TRUE", "1"},
      {kBoolean, " 0 ", "0"},
      {kTinyInt, "-128", "-128"},
      {kInt, "+12", "12"},
      {kInt, "12.00", "12"},
      {kInt, "1.2e1", "12"},
      {kInt, "1200e-2", "12"},
      {kInt, "0e99999999999999999999", "0"},
      {kInt, "00000000000000000000000000000000000000000007", "7"},
      {kLargeInt, "-170141183460469231731687303715884105728", "-170141183460469231731687303715884105728"},
      {kMoney, "1.005", "1.01"},
      {kMoney, "-1.005", "-1.01"},
      {kMoney, "1.00499", "1.00"},
      {kMoney, ".5", "0.50"},
      {kMoney, "5e-3", "0.01"},
      {kMoney, "5e-4", "0.00"},
      {kFloat, "0.1", "0.1"},
      {kDouble, "+1e308", "1e+308"},
      {kDouble, "4.9e-324", "5e-324"},
      {kDouble, "-Infinity", "-inf"},
      {kDouble, "NaN", "nan"},
      {kDate, "2024/2/29", "2024-02-29"},
      {kDate, "20240102", "2024-01-02"},
      {kDate, "1969-12-31 00:00:00", "1969-12-31"},
      {kDateTime, "2024-01-02T03:04", "2024-01-02 03:04:00"},
      {kDateTime, "20240102030405", "2024-01-02 03:04:05"},
      {kDateTime, "2024-01-02 03:04:05.678901000Z", "2024-01-02 03:04:05.678901"},
      {kDateTime, "2024-01-01 00:30:00+01:00", "2023-12-31 23:30:00"},
      {kDateTime, "2024-01-01 00:30:00 -0530", "2024-01-01 06:00:00"},
      {kShortText, " a ", " a "},
  });
  for (const auto& [type, text, expected] : kCases) {
    EXPECT_EQ(FormatValue(type, Must(ParseValue(type, text))), expected) << text;
  }
}

TEST(ParseValue, SaysWhyTextIsNoValue) {
  static constexpr auto kCases = std::to_array<Case>({
      {kBoolean, "2", "expected true, false, 1 or 0"},
      {kTinyInt, "128", "out of range (-128 to 127)"},
      {kInt, "2.7", "'2.7' is not a valid int: it has a fraction"},
      {kInt, "", "expected a number"},
      {kInt, "1 2", "expected a number"},
      {kInt, "+-1", "expected a number"},
      {kInt, "1e", "expected a number"},
      {kInt, "\x1b[2J", "'\\u{1b}[2J'"},
      {kBigInt, "1e99999999999999999999", "out of range"},
      {kLargeInt, "170141183460469231731687303715884105728", "out of range"},
      {kLargeInt, "340282366920938463463374607431768211457", "out of range"},
      {kMoney, "999.995", "out of range (-999.99 to 999.99)"},
      {kFloat, "1e39", "out of range"},
      {kDouble, "1e-400", "out of range"},
      {kDouble, "0x10", "expected a number"},
      {kDouble, "nan(1)", "expected a number"},
      {kDate, "2023-02-29", "no such day"},
      {kDate, "01/02/2024", "expected YYYY-MM-DD"},
      {kDate, "2024-01/02", "expected YYYY-MM-DD"},
      {kDate, "2024-01-02 00:00:01", "it has a time of day"},
      {kDateTime, "2024-01-02 24:00:00", "no such day or time"},
      {kDateTime, "2024-01-02 03:04:05.0000001", "finer than a microsecond"},
      {kDateTime, "2024-01-02 03:04:05 PST", "expected YYYY-MM-DD HH:MM:SS"},
      {kDateTime, "9999-12-31 23:30:00-01:00", "out of range"},
      {kShortText, "éé", "too long for varchar(3): it has 4 bytes"},
  });
  for (const auto& [type, text, expected] : kCases) {
    EXPECT_THAT(ParseValue(type, text), FailsWith(ErrorKind::kInvalid, expected)) << text;
  }
}

TEST(ParseValue, ReadsBackWhatFormatValuePrints) {
  std::mt19937_64 random(1);
  for (const Type& type :
       {kBoolean, kTinyInt, kInt, kBigInt, kLargeInt, kMoney, kWideDecimal, kDate, kDateTime}) {
    const auto [least, greatest] = type.Limits();
    std::vector<Int128> values = {least, greatest, 0};
    for (int turn = 0; turn < 500; ++turn) {
      const auto bits = static_cast<Int128>(UInt128{random()} << 64 | random());
      values.push_back(std::clamp(bits >> (random() % 128), least, greatest));
    }
    for (const Value value : values) {
      ASSERT_TRUE(Must(ParseValue(type, FormatValue(type, value))) == value) << FormatValue(type, value);
    }
  }
  for (int turn = 0; turn < 2000; ++turn) {
    for (const auto& [type, value] :
         {std::pair(kDouble, MakeValue(std::bit_cast<double>(random()))),
          {kFloat, MakeValue(std::bit_cast<float>(static_cast<uint32_t>(random())))}}) {
      const std::string text = FormatValue(type, value);
      ASSERT_TRUE(std::is_eq(Compare(Must(ParseValue(type, text)), value))) << text;
    }
  }
}

}  // namespace
}  // namespace lechwe
