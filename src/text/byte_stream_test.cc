#include "text/byte_stream.h"

#include <zlib.h>

#include <random>

#include "base/testing.h"
#include "text/testing.h"

namespace lechwe {
namespace {

std::string Gzip(std::string text) {
  std::string packed(text.size() + 1000, '\0');
  z_stream zlib{.next_in = reinterpret_cast<Bytef*>(text.data()),
                .avail_in = static_cast<uInt>(text.size()),
                .next_out = reinterpret_cast<Bytef*>(packed.data()),
                .avail_out = static_cast<uInt>(packed.size())};
  CHECK(deflateInit2(&zlib, 1, Z_DEFLATED, MAX_WBITS + 16, 8, Z_DEFAULT_STRATEGY) == Z_OK);
  CHECK(deflate(&zlib, Z_FINISH) == Z_STREAM_END);
  deflateEnd(&zlib);
  return packed.substr(0, zlib.total_out);
}

// Reads to the end by a random mixture of peeking and filling.
Result<std::string> ReadText(std::string_view bytes, std::mt19937_64& random) {
  const auto unpacked = [&] {
    return Decompress(std::make_unique<TrickleStream>(bytes, 1 + random() % 5000));
  };
  const std::unique_ptr<ByteStream> stream = TRY(Decode(TRY(unpacked()), ""));
  Buffer text;
  for (;;) {
    const size_t size = 1 + random() % (random() % 2 == 0 ? 100 : 50'000);
    const std::string_view ahead = TRY(stream->Peek(1 + random() % 100));
    if (ahead.empty()) return std::string(text.view());
    const size_t taken = random() % ahead.size();
    text.Append(ahead.substr(0, taken));
    stream->Skip(taken);
    TRY(stream->Fill(text, text.size() + size));
  }
}

TEST(ByteStream, CharactersAndGzipMembersMayStraddleAnyRead) {
  const std::array<std::pair<std::string, std::u16string>, 3> letters = {
      {{"a", u"a"}, {"é", u"é"}, {"😀", u"😀"}}};
  std::mt19937_64 random(1);
  for (int turn = 0; turn < 8; ++turn) {
    std::string text;
    std::u16string wide = u"\ufeff";
    for (size_t count = random() % 300'000; count > 0; --count) {
      const auto& letter = letters.at(random() % letters.size());
      text += letter.first;
      wide += letter.second;
    }
    std::string bytes =
        turn % 2 == 0 ? text : std::string(reinterpret_cast<const char*>(wide.data()), wide.size() * 2);
    const size_t cut = random() % bytes.size();
    if (turn >= 2) bytes = Gzip(bytes.substr(0, cut)) + Gzip("") + Gzip(bytes.substr(cut));
    ASSERT_TRUE(Must(ReadText(bytes, random)) == text) << turn;
  }
}

TEST(ByteStream, GzipThatIsCutAnywhereIsAnError) {
  std::mt19937_64 random(1);
  const std::string packed = Gzip("id,name\n1,Ada\n");
  for (size_t size = 2; size < packed.size(); ++size) {
    EXPECT_THAT(ReadText(packed.substr(0, size), random), FailsWith(ErrorKind::kInvalid, "cut short"))
        << size;
  }
}

}  // namespace
}  // namespace lechwe
