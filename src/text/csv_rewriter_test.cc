#include "text/csv_rewriter.h"

#include "base/testing.h"
#include "text/testing.h"

namespace lechwe {
namespace {

std::string Rewritten(std::string_view text) {
  const ForeignCsv csv{.separator = "||", .line_end = "<>", .quote = '\'', .escape = '\\'};
  Buffer out;
  const Status filled =
      RewriteCsv(std::make_unique<TrickleStream>(text, 1000), csv)->Fill(out, 2 * text.size());
  return filled ? std::string(out.view()) : filled.error().message;
}

TEST(CsvRewriterTest, FieldsKeepTheirTextWhereverTheInputIsCut) {
  const std::string record = R"(a|b||\N||\\N||'it''s||\'<>'||x\||y"<>)";
  const std::string expected = R"("a|b"|\N|"\N"|"it's||'<>"|"x||y""")"
                               "\n";
  // The rewriter takes 256 KiB at a time.
  for (size_t before = 1; before <= record.size() + 5; ++before) {
    const std::string filler((size_t{256} << 10) - before, 'x');
    ASSERT_TRUE(Rewritten(filler + "<>" + record) == filler + "\n" + expected) << before;
  }
}

TEST(CsvRewriterTest, AnOpenQuoteIsAnError) {
  EXPECT_EQ(Rewritten("a<>'b<>c"), "record 2: a quote opens here and never closes");
}

}  // namespace
}  // namespace lechwe
