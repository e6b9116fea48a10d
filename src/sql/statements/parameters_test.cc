#include <limits>

#include "sql/statements/test_session.h"

namespace lechwe {
namespace {

using namespace std::string_literals;

Parameter Whole(int64_t value) { return {{TypeKind::kBigInt}, MakeValue(value)}; }
Parameter Real(double value) { return {{TypeKind::kDouble}, value}; }
Parameter Text(std::string value) { return {kTextType, std::move(value)}; }
Parameter Bytes(std::string value) { return {{TypeKind::kVarbinary}, std::move(value)}; }

TEST(ParametersTest, StayValues) {
  TestSession session;
  session.Run("CREATE TABLE t (k INT PRIMARY KEY, s STRING, b VARBINARY, d DOUBLE)");
  int key = 0;
  for (const std::string& text : {"'); DROP TABLE t; --"s, "\\"s, "a\0b"s, "?"s, ""s, "t"s, "\"`"s}) {
    for (const double real : {std::nan(""), -std::numeric_limits<double>::infinity(), -1e300, 0.1}) {
      const std::vector row = {Whole(++key), Text(text), Bytes(text + "\xff"), Real(real)};
      for (const char* insert : {"INSERT INTO t VALUES (?, ?, ?, ?)", "INSERT INTO t SELECT ?, ?, ?, ?",
                                 "INSERT INTO t VALUES (0 + ?, CAST(? AS STRING), (?), (?))"}) {
        EXPECT_EQ(session.Answer(insert, row), "wrote 1\n");
        EXPECT_EQ(session.Answer("SELECT length(s) n FROM t WHERE k = ? AND s = ? AND b = ? AND d = ?", row),
                  std::format("n\n{}\n", text.size()))
            << insert;
      }
    }
  }
}

TEST(ParametersTest, StandWhereLiteralsDo) {
  TestSession session;
  EXPECT_EQ(session.Answer("SELECT ?, 1-?, -? x, '?' /* ? */ AS `?` -- ?", {Text("a"), Whole(-2), Whole(-3)}),
            "?|1 - ?|x|?\na|3|3|?\n");
  EXPECT_EQ(session.Answer("SELECT i FROM range(?) r(i) ORDER BY ?, i DESC LIMIT ?, ?",
                           {Whole(9), Whole(1), Whole(1), Whole(2)}),
            "i\n7\n6\n");
  EXPECT_EQ(session.Answer("SELECT ? + INTERVAL ? DAY a, ? IS NULL b, round(?, ?) c, nullif(?, 2) d",
                           {{{TypeKind::kDate}, Int128{1}},
                            Whole(2),
                            {},
                            {{TypeKind::kDecimal, 5, 2}, Int128{-1255}},
                            Whole(1),
                            Whole(2)}),
            "a|b|c|d\n1970-01-04 00:00:00|1|-12.6|NULL\n");
}

TEST(ParametersTest, AreChecked) {
  TestSession session;
  session.Run("CREATE TABLE t (k TINYINT)");
  EXPECT_EQ(session.Answer("SELECT ?"),
            "error: the statement has 1 placeholder (?), but was given 0 parameters\n");
  EXPECT_EQ(session.Answer("SELECT '?'", {Whole(1)}),
            "error: the statement has 0 placeholders (?), but was given 1 parameter\n");
  EXPECT_EQ(session.Answer("SELECT ?", {Text("\xff")}), "error: parameter 1 is not UTF-8\n");
  EXPECT_EQ(session.Answer("SELECT ?", {{{TypeKind::kInt}, 1.5}}), "error: parameter 1 is not a valid int\n");
  EXPECT_THAT(session.Answer("SELECT * FROM ?", {Text("t")}), testing::HasSubstr("syntax error at '?'"));
  EXPECT_THAT(session.Answer("INSERT INTO t VALUES (1), (?)", {Whole(128)}),
              testing::HasSubstr("row 2, column 'k'"));
}

}  // namespace
}  // namespace lechwe
