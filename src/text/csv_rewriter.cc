#include "text/csv_rewriter.h"

#include <algorithm>
#include <utility>

#include "text/options.h"

namespace lechwe {
namespace {

bool IsUsualLineEnd(std::string_view text) { return text == "\n" || text == "\r\n" || text == "\r"; }

class CsvRewriter final : public ByteStream {
 public:
  CsvRewriter(std::unique_ptr<ByteStream> source, ForeignCsv csv)
      : source_(std::move(source)), csv_(std::move(csv)), separator_(csv_.ReadAs().separator) {}

 private:
  Result<size_t> ReadSome(char* out, size_t size) override {
    while (given_ == output_.size() && !ended_) TRY(Refill());
    const size_t count = output_.copy(out, size, given_);
    given_ += count;
    return count;
  }

  Status Refill() {
    constexpr size_t kInputBytes = size_t{256} << 10;
    output_.clear();
    given_ = 0;
    const std::string_view input = TRY(source_->Peek(kInputBytes));
    ended_ = input.size() < kInputBytes;
    // A mark that the input's end might cut waits for the next turn.
    const size_t reserve = ended_ ? 0 : csv_.separator.size() + csv_.line_end.size() + 1;
    size_t at = 0;
    while (at + reserve < input.size()) at += Step(input.substr(at));
    source_->Skip(at);
    if (field_.size() > kMaxRecordBytes || (ended_ && within_quotes_)) {
      return Fail(ErrorKind::kInvalid, "record {}: {}", record_,
                  within_quotes_ ? "a quote opens here and never closes" : "a field has no end");
    }
    if (ended_) EndField();
    return {};
  }

  // Returns how many bytes it took.
  size_t Step(std::string_view rest) {
    const char byte = rest.front();
    if (byte == csv_.escape && rest.size() > 1) {
      const bool may_be_null = rest.starts_with("\\N") && field_.empty() && !is_text_;
      is_null_ = may_be_null;
      is_text_ = true;
      field_ += rest[1];
      return 2;
    }
    if (byte == csv_.quote && within_quotes_) {
      within_quotes_ = rest.size() > 1 && rest[1] == byte;
      if (within_quotes_) field_ += byte;
      return within_quotes_ ? 2 : 1;
    }
    if (byte == csv_.quote && !is_text_ && field_.find_first_not_of(' ') == std::string::npos) {
      within_quotes_ = is_text_ = true;
      field_.clear();
      return 1;
    }
    if (const size_t line_end = within_quotes_ ? 0 : LineEndAt(rest); line_end > 0) {
      EndField();
      output_ += '\n';
      ++record_;
      return line_end;
    }
    if (!within_quotes_ && rest.starts_with(csv_.separator)) {
      EndField();
      output_ += separator_;
      return csv_.separator.size();
    }
    field_ += byte;
    return 1;
  }

  size_t LineEndAt(std::string_view rest) const {
    if (IsUsualLineEnd(csv_.line_end)) {
      if (rest.starts_with("\r\n")) return 2;
      if (rest.starts_with('\n')) return 1;
    }
    return rest.starts_with(csv_.line_end) ? csv_.line_end.size() : 0;
  }

  void EndField() {
    const auto is_special = [&](char c) { return c == separator_ || c == '"' || c == '\r' || c == '\n'; };
    if (is_null_ && field_ == "N") {
      output_ += "\\N";
    } else if (is_text_ || std::ranges::any_of(field_, is_special)) {
      output_ += '"';
      for (const char byte : field_) output_.append(byte == '"' ? 2 : 1, byte);
      output_ += '"';
    } else {
      output_ += field_;
    }
    field_.clear();
    is_text_ = is_null_ = false;
  }

  std::unique_ptr<ByteStream> source_;
  ForeignCsv csv_;
  char separator_;
  std::string field_;
  bool within_quotes_ = false;
  bool is_text_ = false;  // The field has had a quote or an escape.
  bool is_null_ = false;  // It began with \N.
  uint64_t record_ = 1;
  std::string output_;
  size_t given_ = 0;
  bool ended_ = false;
};

}  // namespace

bool ForeignCsv::NeedsRewriting() const {
  return separator.size() > 1 || !IsUsualLineEnd(line_end) || escape;
}

CsvDialect ForeignCsv::ReadAs() const {
  if (!NeedsRewriting()) return {separator.front(), quote};
  // The user's own separator, as far as may be, since messages name it.
  const char first = separator.front();
  return {first <= '\0' || std::string_view("\"\r\n \\N").contains(first) ? ',' : first, '"'};
}

std::unique_ptr<ByteStream> RewriteCsv(std::unique_ptr<ByteStream> text, ForeignCsv csv) {
  return std::make_unique<CsvRewriter>(std::move(text), std::move(csv));
}

}  // namespace lechwe
