#include "text/text_scan.h"

#include <random>

#include "base/system_environment.h"
#include "base/testing.h"
#include "schema/parse_value.h"
#include "text/csv_format.h"
#include "text/json_format.h"
#include "text/testing.h"

namespace lechwe {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class TextScanTest : public testing::Test {
 protected:
  Transcript Csv(std::string_view text, const CsvLayout& layout, size_t chunk_bytes = 1 << 20) {
    return Transcribe(text, *NewCsvFormat(layout, options), chunk_bytes, system.get().executor);
  }
  Transcript Json(std::string_view text, size_t chunk_bytes = 1 << 20) {
    return Transcribe(text, *NewJsonFormat(text, nullptr, options), chunk_bytes, system.get().executor);
  }
  std::string RandomText(std::string_view alphabet) {
    std::string text(random() % (random() % 20 == 0 ? 300 : 6), ' ');
    for (char& c : text) c = alphabet[random() % alphabet.size()];
    return text;
  }
  size_t RandomChunkBytes() { return 1 + random() % (random() % 2 == 0 ? 50 : 20'000); }

  SystemEnvironment system{3};
  FileOptions options;
  std::mt19937_64 random{1};
};

std::string Quote(std::string_view text) {
  std::string quoted = "\"";
  for (const char c : text) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + "\"";
}

TEST_F(TextScanTest, CsvGivesWhatWasWrittenAndTheLinesOfBadRowsWhereverChunksEnd) {
  for (int turn = 0; turn < 150; ++turn) {
    const std::string line_end = std::array{"\n", "\r\n", "\r"}.at(turn % 3);
    const char separator = std::string_view(",\t| ")[random() % 4];
    const CsvLayout layout{{separator, '"', line_end.back()}, {"a", "b", "c"}, random() % 2};
    std::string file;
    Transcript expected;
    size_t line = 1;
    for (size_t rows = random() % 300; rows > 0; --rows) {
      std::string record = "x";
      std::string row = "a=x;";
      const bool bad = random() % 10 == 0;
      for (const std::string name : {"b", "c"}) {
        const std::string text = RandomText("ab,|\t \"\"\r\n");
        const bool bare = text.find_first_of({separator, '\r', '\n'}) == std::string::npos &&
                          !TrimSpaces(text).starts_with('"') && random() % 2 == 0;
        record += separator + (bare ? text : Quote(text));
        row += name + (bare && text.empty() ? "" : "=" + text) + ";";
      }
      if (bad) record += std::string{separator, 'y', separator, 'z'};
      record.append(layout.trailing_fields, separator);
      if (bad) {
        expected.bad_rows.push_back(
            std::format("line {}, column 4: expected 3 fields separated by {}, but found 5|{}", line,
                        QuoteForMessage({&separator, 1}), record));
      } else {
        expected.rows.push_back(row);
      }
      if (rows > 1 || random() % 2 == 0) record += random() % 10 == 0 ? line_end + line_end : line_end;
      line += std::ranges::count(record, line_end.back());
      file += record;
    }
    const Transcript found = Csv(file, layout, RandomChunkBytes());
    ASSERT_EQ(found.error, "");
    ASSERT_EQ(found.rows, expected.rows) << turn;
    ASSERT_EQ(found.bad_rows, expected.bad_rows) << turn;
  }
}

TEST_F(TextScanTest, MalformedTextReadsTheSameWhereverChunksEnd) {
  for (int turn = 0; turn < 1500; ++turn) {
    std::string csv;
    std::string json = std::array{"", "[", "{\n "}.at(turn % 3);
    for (int piece = 0; piece < 30; ++piece) {
      csv += RandomText("a,, \"\r\n\n");
      json += random() % 20 == 0 ? RandomText("{}[]\",:\\\n 1") : "{\"a\":\"}\\\"\"}\n";
    }
    const CsvLayout layout{.names = {"a", "b"}};
    ASSERT_TRUE(Csv(csv, layout, 1 + random() % 40) == Csv(csv, layout)) << csv;
    ASSERT_TRUE(Json(json, 1 + random() % 40) == Json(json)) << json;
  }
}

TEST_F(TextScanTest, CsvQuotes) {
  const CsvLayout layout{.names = {"a", "b"}};
  const Transcript found = Csv("5\" disk, \"x,y\" \n\"a\"b,c\n\\N,\"\\N\"\n", layout);
  EXPECT_THAT(found.rows, ElementsAre("a=5\" disk;b=x,y;", "a;b=\\N;"));
  EXPECT_THAT(found.bad_rows, ElementsAre(HasSubstr("line 2, column a: text follows the closing quote")));
  EXPECT_THAT(Csv("1,2\n3,\"4\n5,6\n", layout).error, HasSubstr("line 2, column b: a quote opens here"));
}

TEST_F(TextScanTest, RecordsMayBeAsLongAsTheLimitAndNoLonger) {
  const CsvLayout layout{.names = {"a"}};
  const std::string longest(kMaxRecordBytes, 'x');
  EXPECT_EQ(Csv("1\n" + longest + "\n2\n", layout).rows.size(), 3);
  EXPECT_THAT(Csv("1\n" + longest + "x\n2\n", layout).error, HasSubstr("line 2: the record is longer than"));
}

TEST_F(TextScanTest, JsonGivesWhatWasWrittenInEachFramingWhereverChunksEnd) {
  for (int turn = 0; turn < 90; ++turn) {
    const bool lines = turn % 3 == 0;
    const bool array = turn % 3 == 1;
    std::string file = array ? "[" : "";
    std::vector<std::string> expected;
    for (size_t rows = 1 + random() % 300; rows > 0; --rows) {
      const std::string text = RandomText("a{}[],\"\\\n");
      const std::string number = std::to_string(random());
      const std::string key = "k" + std::to_string(random() % 5);
      file += std::format(R"({{{} "text": {:?}, "{}" : {}, "list": [1, {{"a": null}}]}})", lines ? "" : "\n",
                          text, key, number);
      file += array && rows > 1 ? "," : "\n";
      expected.push_back(std::format(R"({}={};list=[1,{{"a":null}}];text={};)", key, number, text));
    }
    const Transcript found = Json(file + (array ? "]" : ""), RandomChunkBytes());
    ASSERT_EQ(found.error, "");
    ASSERT_EQ(found.rows, expected) << turn;
  }
}

TEST_F(TextScanTest, MalformedJsonLinesAreSetAsideOneByOne) {
  for (const std::string line : {R"({"a":1)", R"({"a":1,})", R"({"a":1} {"a":2})", R"({"a":tru})",
                                 R"({"a":1 2})", R"({"a":"x":1})", R"({"a":})", R"({"a":[1,,2]})",
                                 R"({"a":"\x"})", R"({"a":1,"A":2})", R"({a:1})", "{\"a\":\"\xff\"}", "7"}) {
    const Transcript found = Json("{\"a\":0}\n" + line + "\n{\"a\":null}");
    EXPECT_THAT(found.rows, ElementsAre("a=0;", "a;")) << line;
    EXPECT_THAT(found.bad_rows, ElementsAre(testing::StartsWith("line 2"))) << line;
  }
}

TEST_F(TextScanTest, ACutJsonArrayIsAnError) {
  EXPECT_THAT(Json("[{\"a\":1},\n{\"a\":2}").error, HasSubstr("line 2: the file ends before its array does"));
  EXPECT_THAT(Json("[{\"a\":1},\n{\"a\":").error,
              HasSubstr("line 2: the object that begins here never ends"));
  EXPECT_THAT(Json("[{\"a\":1},\n2]").error, HasSubstr("line 2: expected a JSON object"));
}

}  // namespace
}  // namespace lechwe
