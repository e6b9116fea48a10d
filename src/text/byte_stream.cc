#include "text/byte_stream.h"

#include <iconv.h>
#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <array>
#include <span>

#include "schema/parse_value.h"
#include "text/byte_finder.h"

namespace lechwe {
namespace {

using std::string_view_literals::operator""sv;

constexpr size_t kInputBytes = size_t{256} << 10;

// The next bytes for a filter to work on. Asking for little makes Peek move little.
Result<std::string_view> NextInput(ByteStream& source, std::string_view rest) {
  constexpr size_t kLongestCharacter = 16;
  return rest.size() >= kLongestCharacter ? rest : source.Peek(kInputBytes);
}

class GzipStream final : public ByteStream {
 public:
  explicit GzipStream(std::unique_ptr<ByteStream> source) : source_(std::move(source)) {
    constexpr int kGzipWrapper = 16;
    CHECK(inflateInit2(&zlib_, MAX_WBITS + kGzipWrapper) == Z_OK);
  }
  ~GzipStream() override { inflateEnd(&zlib_); }

 private:
  Result<size_t> ReadSome(char* out, size_t size) override {
    zlib_.next_out = reinterpret_cast<Bytef*>(out);
    zlib_.avail_out = static_cast<uInt>(size);
    while (zlib_.avail_out == size) {
      input_ = TRY(NextInput(*source_, input_));
      if (input_.empty() && !within_member_) break;
      zlib_.next_in = reinterpret_cast<const Bytef*>(input_.data());
      zlib_.avail_in = static_cast<uInt>(input_.size());
      const int outcome = inflate(&zlib_, Z_NO_FLUSH);
      if (outcome == Z_BUF_ERROR) return Fail(ErrorKind::kInvalid, "the gzip data is cut short");
      if (outcome != Z_OK && outcome != Z_STREAM_END) {
        return Fail(ErrorKind::kInvalid, "the gzip data is damaged: {}",
                    zlib_.msg != nullptr ? zlib_.msg : zError(outcome));
      }
      source_->Skip(input_.size() - zlib_.avail_in);
      input_.remove_prefix(input_.size() - zlib_.avail_in);
      // A file may hold several members, one after another.
      within_member_ = outcome == Z_OK;
      if (!within_member_) inflateReset(&zlib_);
    }
    return size - zlib_.avail_out;
  }

  std::unique_ptr<ByteStream> source_;
  std::string_view input_;
  z_stream zlib_{};
  bool within_member_ = false;
};

class IconvStream final : public ByteStream {
 public:
  IconvStream(std::unique_ptr<ByteStream> source, iconv_t converter, std::string encoding)
      : source_(std::move(source)), converter_(converter), encoding_(std::move(encoding)) {}
  ~IconvStream() override { iconv_close(converter_); }

 private:
  Result<size_t> ReadSome(char* out, size_t size) override {
    char* next_out = out;
    while (next_out == out) {
      input_ = TRY(NextInput(*source_, input_));
      char* next_in = const_cast<char*>(input_.data());  // NOLINT: iconv does not write there.
      size_t left = input_.size();
      // With no input, iconv gives up a letter that it held back in case an accent followed.
      iconv(converter_, input_.empty() ? nullptr : &next_in, &left, &next_out, &size);
      if (input_.empty()) break;
      if (left == input_.size() && next_out == out) {
        return Fail(ErrorKind::kInvalid, "line {} is not valid {}", line_, encoding_);
      }
      source_->Skip(input_.size() - left);
      input_.remove_prefix(input_.size() - left);
    }
    line_ += CountByte({out, next_out}, '\n');
    return next_out - out;
  }

  std::unique_ptr<ByteStream> source_;
  std::string_view input_;
  iconv_t converter_;
  std::string encoding_;
  uint64_t line_ = 1;
};

struct Signature {
  std::string_view bytes;
  std::string_view name;
};

Result<const Signature*> Recognize(ByteStream& stream, std::span<const Signature> signatures) {
  constexpr size_t kLongestSignature = 8;
  const std::string_view start = TRY(stream.Peek(kLongestSignature));
  const auto found =
      std::ranges::find_if(signatures, [&](auto each) { return start.starts_with(each.bytes); });
  return found == signatures.end() ? nullptr : &*found;
}

}  // namespace

Result<std::string_view> ByteStream::Peek(size_t size) {
  if (ahead_.size() - ahead_begin_ < size && !ended_) {
    ahead_ = Buffer(ahead_.view().substr(ahead_begin_));
    ahead_begin_ = 0;
    ahead_.Reserve(size + kLeastRead);
    while (ahead_.size() < size && !ended_) {
      const size_t got = TRY(ReadSome(ahead_.data() + ahead_.size(), size + kLeastRead - ahead_.size()));
      ahead_.Extend(got);
      ended_ = got == 0;
    }
  }
  return ahead_.view().substr(ahead_begin_, size);
}

Status ByteStream::Fill(Buffer& out, size_t size) {
  out.Reserve(size);
  while (out.size() < size) {
    const size_t wanted = size - out.size();
    const size_t held = ahead_.size() - ahead_begin_;
    if (held == 0 && wanted >= kLeastRead && !ended_) {
      const size_t got = TRY(ReadSome(out.data() + out.size(), wanted));
      out.Extend(got);
      ended_ = got == 0;
      continue;
    }
    const std::string_view bytes = TRY(Peek(held == 0 ? wanted : std::min(held, wanted)));
    if (bytes.empty()) break;
    out.Append(bytes);
    Skip(bytes.size());
  }
  return {};
}

Result<std::unique_ptr<ByteStream>> Decompress(std::unique_ptr<ByteStream> bytes) {
  static constexpr std::array kArchives = {
      Signature{"\x1f\x8b", "gzip"},
      Signature{"\x28\xb5\x2f\xfd", "zstd"},
      Signature{"\xfd\x37zXZ", "xz"},
      Signature{"BZh91AY", "bzip2"},
      Signature{"PK\x03\x04", "ZIP (or an Excel workbook)"},
      Signature{"\xd0\xcf\x11\xe0", "an Excel workbook"},
  };
  const Signature* archive = TRY(Recognize(*bytes, kArchives));
  if (archive == nullptr) return bytes;
  if (archive == kArchives.data()) return std::make_unique<GzipStream>(std::move(bytes));
  return Fail(ErrorKind::kUnsupported, "this is {}: unpack it or save it as CSV first", archive->name);
}

Result<std::unique_ptr<ByteStream>> Decode(std::unique_ptr<ByteStream> bytes, std::string encoding) {
  static constexpr std::array kMarks = {
      Signature{"\xef\xbb\xbf", ""},           Signature{"\xff\xfe\0\0"sv, "UTF-32LE"},
      Signature{"\0\0\xfe\xff"sv, "UTF-32BE"}, Signature{"\xff\xfe", "UTF-16LE"},
      Signature{"\xfe\xff", "UTF-16BE"},
  };
  if (const Signature* mark = TRY(Recognize(*bytes, kMarks))) {
    bytes->Skip(mark->bytes.size());
    encoding = mark->name;
  }
  if (encoding.empty()) return bytes;
  iconv_t converter = iconv_open("UTF-8", encoding.c_str());
  if (reinterpret_cast<intptr_t>(converter) == -1) {
    return Fail(ErrorKind::kInvalid, "unknown encoding {} (`iconv -l` lists the names)",
                QuoteForMessage(encoding));
  }
  return std::make_unique<IconvStream>(std::move(bytes), converter, std::move(encoding));
}

}  // namespace lechwe
