#include "text/quick_parse.h"

#include <random>

#include "base/testing.h"
#include "schema/parse_value.h"

namespace lechwe {
namespace {

// Spoils some of the values' own texts, and expects the short cut to agree wherever it answers.
void ExpectAgreement(const Type& type, const std::function<bool(std::string_view, int64_t&)>& quick_parse) {
  constexpr std::string_view kAlphabet = "00112399-.:/ +TZe\xff";
  constexpr int kTurns = 20'000;
  std::mt19937_64 random(1);
  const auto [least, greatest] = type.Limits();
  int answered = 0;
  for (int turn = 0; turn < kTurns; ++turn) {
    const Int128 value = (static_cast<int64_t>(random()) >> (random() % 64)) % (greatest + 1);
    std::string text = FormatValue(type, std::max(value, least));
    if (turn % 4 == 1) text[random() % text.size()] = kAlphabet[random() % kAlphabet.size()];
    if (turn % 4 == 2) text.resize(random() % text.size());
    if (turn % 4 == 3) text += kAlphabet[random() % kAlphabet.size()];
    const Buffer padded(text + "12345678");
    int64_t quick = 0;
    if (!quick_parse(padded.view().substr(0, text.size()), quick)) continue;
    ++answered;
    ASSERT_TRUE(ParseValue(type, text) == Value(Int128{quick})) << text << " gave " << quick;
  }
  EXPECT_GT(answered, kTurns / 5);
}

TEST(QuickParse, AgreesWithParseValue) {
  ExpectAgreement({TypeKind::kBigInt}, QuickInteger);
  ExpectAgreement({TypeKind::kDate}, QuickDate);
  ExpectAgreement({TypeKind::kDateTime}, QuickDateTime);
  for (const uint8_t scale : {0, 2, 9, 17}) {
    ExpectAgreement({TypeKind::kDecimal, 18, scale},
                    [=](std::string_view text, int64_t& out) { return QuickDecimal(text, scale, '.', out); });
  }
}

}  // namespace
}  // namespace lechwe
