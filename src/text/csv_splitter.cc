#include "text/csv_splitter.h"

namespace lechwe {
namespace {

// Whether the quote at `at`, which is not within quotes, begins a field.
bool OpensField(std::string_view text, size_t at, const CsvDialect& dialect) {
  for (; at > 0; --at) {
    const char before = text[at - 1];
    if (before == dialect.separator || before == dialect.newline) return true;
    if (before != ' ') return false;
  }
  return true;
}

// The quote that closes the field which `finder` has just entered, or the text's size.
size_t FindClosingQuote(std::string_view text, char quote, ByteFinder& finder, bool& has_doubled_quotes) {
  for (size_t at = finder.Next(); at < text.size(); at = finder.Next()) {
    if (text[at] != quote) continue;
    if (at + 1 == text.size() || text[at + 1] != quote) return at;
    finder.Next();
    has_doubled_quotes = true;
  }
  return text.size();
}

}  // namespace

CsvSplitter::CsvSplitter(std::string_view text, const CsvDialect& dialect)
    : text_(text),
      dialect_(dialect),
      finder_(text, {dialect.separator, dialect.newline, dialect.quote.value_or(dialect.newline)}) {}

CsvRecord CsvSplitter::Next(Field* out, size_t stride, size_t capacity) {
  const char* const text = text_.data();
  const size_t size = text_.size();
  const char separator = dialect_.separator;
  CsvRecord record;
  size_t count = 0;
  size_t start = position_;
  // By member: copying a whole Field just after building it stalls the processor.
  const auto add = [&](const char* data, size_t bytes, FieldKind kind) {
    if (count < capacity) {
      Field& field = out[count * stride];
      field.data = data;
      field.size = static_cast<uint32_t>(bytes);
      field.kind = kind;
    }
    ++count;
  };
  for (;;) {
    size_t end = finder_.Next();
    for (; end < size && text[end] == separator; start = end + 1, end = finder_.Next()) {
      add(text + start, end - start, FieldKind::kBare);
    }
    Field field{.data = text + start, .kind = FieldKind::kBare};
    if (end < size && text[end] != dialect_.newline) {
      QuoteFault fault = QuoteFault::kNone;
      end = ReadFieldWithQuote(end, field, fault);
      if (fault > record.fault) {
        record.fault = fault;
        record.faulty_field = count;
      }
    }
    const bool last = end == size || text[end] != separator;
    size_t text_end = end;
    while (last && text_end > start && text[text_end - 1] == '\r') --text_end;
    add(field.data, field.kind == FieldKind::kBare ? text_end - start : field.size, field.kind);
    start = end + 1;
    if (!last) continue;
    record.span = {static_cast<uint32_t>(position_), static_cast<uint32_t>(text_end)};
    record.fields = count;
    position_ = std::min(start, size);
    return record;
  }
}

size_t CsvSplitter::ReadFieldWithQuote(size_t at, Field& field, QuoteFault& fault) {
  if (!OpensField(text_, at, dialect_)) return NextDelimiter();
  bool has_doubled_quotes = false;
  const size_t close = FindClosingQuote(text_, text_[at], finder_, has_doubled_quotes);
  const std::string_view inside(text_.data() + at + 1, close - at - 1);
  field = Field::Of(has_doubled_quotes ? Unescape(inside, text_[at]) : inside, FieldKind::kQuoted);
  const size_t end = NextDelimiter();
  if (close == text_.size()) fault = QuoteFault::kNeverClosed;
  for (size_t after = close + 1; after < end; ++after) {
    if (text_[after] != ' ' && text_[after] != '\r') fault = QuoteFault::kTextAfterQuote;
  }
  return end;
}

size_t CsvSplitter::NextDelimiter() {
  size_t at = finder_.Next();
  while (at < text_.size() && text_[at] == dialect_.quote) at = finder_.Next();
  return at;
}

std::string_view CsvSplitter::Unescape(std::string_view text, char quote) {
  unescaped_.Reserve(text_.size());
  const size_t begin = unescaped_.size();
  for (size_t at = text.find(quote); at != std::string_view::npos; at = text.find(quote)) {
    unescaped_.Append(text.substr(0, at + 1));
    text.remove_prefix(at + 2);
  }
  unescaped_.Append(text);
  return unescaped_.view().substr(begin);
}

size_t WholeCsvRecords(std::string_view text, const CsvDialect& dialect) {
  const size_t line_end = text.rfind(dialect.newline);
  if (line_end == std::string_view::npos) return 0;
  if (!dialect.quote || !text.contains(*dialect.quote)) return line_end + 1;

  const char quote = *dialect.quote;
  ByteFinder finder(text, {quote, dialect.newline, dialect.newline});
  size_t whole = 0;
  for (size_t at = finder.Next(); at < text.size(); at = finder.Next()) {
    bool has_doubled_quotes = false;
    if (text[at] != quote) {
      whole = at + 1;
    } else if (OpensField(text, at, dialect)) {
      FindClosingQuote(text, quote, finder, has_doubled_quotes);
    }
  }
  return whole;
}

}  // namespace lechwe
