#include "text/json_format.h"

#include <simdjson.h>

#include <algorithm>
#include <format>
#include <unordered_map>

#include "base/text.h"
#include "schema/parse_value.h"
#include "text/byte_finder.h"
#include "text/column_names.h"

namespace lechwe {
namespace {

static_assert(Buffer::kSlack >= simdjson::SIMDJSON_PADDING);

constexpr size_t kNone = std::string_view::npos;

constexpr bool IsSpace(char c) { return c == ' ' || c == '\n' || c == '\r' || c == '\t'; }

std::string_view TrimJson(std::string_view text) {
  while (!text.empty() && IsSpace(text.front())) text.remove_prefix(1);
  while (!text.empty() && IsSpace(text.back())) text.remove_suffix(1);
  return text;
}

// Finds the ends of outermost objects by counting the braces that are not within strings.
class ObjectEnds {
 public:
  explicit ObjectEnds(std::string_view text) : text_(text), finder_(text, {'{', '}', '"'}) {}

  // Just past the next one, or kNone.
  size_t Next() {
    size_t depth = 0;
    bool within_string = false;
    for (size_t at = finder_.Next(); at < text_.size(); at = finder_.Next()) {
      if (text_[at] == '"') {
        within_string = !within_string || IsEscaped(at);
      } else if (!within_string) {
        if (text_[at] == '}' && depth <= 1) return at + 1;
        depth = text_[at] == '{' ? depth + 1 : depth - 1;
      }
    }
    return kNone;
  }

 private:
  // A quote comes before `at`, so the search ends.
  bool IsEscaped(size_t at) const { return (at - text_.find_last_not_of('\\', at - 1)) % 2 == 0; }

  std::string_view text_;
  ByteFinder finder_;
};

enum class Framing : uint8_t { kLines, kObjects, kArray };

struct JsonLayout {
  Framing framing;
  char newline;
  const Schema* table;
  std::optional<ColumnNames> columns;  // Of the table.
  const FileOptions& options;
};

class JsonReader final : public RecordReader {
 public:
  JsonReader(std::string_view text, bool ends_file, const JsonLayout& layout)
      : text_(text),
        layout_(layout),
        needs_bracket_(ends_file && layout.framing == Framing::kArray),
        ends_(text) {
    // Unescaped text is never longer, so fields in it never move.
    rewritten_.Reserve(text.size());
    if (layout.table == nullptr) return;
    for (const ColumnSchema& column : layout.table->columns) AddColumn(column.name);
  }

  bool done() const override { return position_ == text_.size() && !needs_bracket_; }
  std::span<const std::string> names() const override { return names_; }

  const RecordBlock& Read(std::vector<BadRow>& bad) override {
    rewritten_.Clear();
    block_.rows = 0;
    for (size_t taken = 0; taken < RecordBlock::kMaxRows && !done(); ++taken) {
      const std::string_view record = layout_.framing == Framing::kLines ? NextLine() : NextObject(bad);
      if (record.empty()) continue;
      if (std::optional<BadRow> fault = ReadObject(record)) {
        bad.emplace_back(*std::move(fault)).span = SpanOf(record);
      } else {
        block_.spans[block_.rows++] = SpanOf(record);
      }
    }
    return block_;
  }

 private:
  // What a key turned out to be.
  struct Key {
    std::string_view escaped;
    std::optional<size_t> column;
  };

  RecordSpan SpanOf(std::string_view record) const {
    const auto begin = static_cast<uint32_t>(record.data() - text_.data());
    return {begin, static_cast<uint32_t>(begin + record.size())};
  }

  std::string_view NextLine() {
    const size_t end = std::min(text_.find(layout_.newline, position_), text_.size());
    const size_t begin = std::exchange(position_, std::min(end + 1, text_.size()));
    return TrimJson(text_.substr(begin, end - begin));
  }

  std::string_view NextObject(std::vector<BadRow>& bad) {
    const bool array = layout_.framing == Framing::kArray;
    const size_t begin =
        std::min(text_.find_first_not_of(array ? " \t\r\n,[]" : " \t\r\n", position_), text_.size());
    const size_t end = begin < text_.size() && text_[begin] == '{' ? ends_.Next() : kNone;
    if (end != kNone) {
      position_ = end;
      return text_.substr(begin, end - begin);
    }
    const std::string_view rest = text_.substr(begin);
    if (rest.starts_with('{')) {
      bad.push_back({SpanOf(rest), "", "the object that begins here never ends", true});
    } else if (!rest.empty()) {
      bad.push_back({SpanOf(rest), "", DescribeNonObject(rest.starts_with('}') ? "}" : rest), true});
    } else if (needs_bracket_ && !TrimJson(text_).ends_with(']')) {
      bad.push_back({SpanOf(rest), "", "the file ends before its array does", true});
    }
    position_ = text_.size();
    needs_bracket_ = false;
    return {};
  }

  static std::string DescribeNonObject(std::string_view text) {
    return "expected a JSON object, but found " +
           QuoteForMessage(text.substr(0, text.find_first_of("\r\n{}", 1)));
  }

  BadRow Invalid(simdjson::error_code error, std::string column = "") const {
    if (error == simdjson::UTF8_ERROR) {
      return {
          {},
          "",
          std::format("the text is not UTF-8 (name its encoding with {})", layout_.options.words.encoding)};
    }
    const std::string_view message = simdjson::error_message(error);
    return {{}, std::move(column), std::format("invalid JSON: {}", message.substr(message.find(": ") + 2))};
  }

  std::optional<BadRow> ReadObject(std::string_view record) {
    if (!record.starts_with('{')) return BadRow{{}, "", DescribeNonObject(record)};
    for (size_t column = 0; column < names_.size(); ++column) block_.at(column, block_.rows) = {};
    simdjson::ondemand::document document;
    simdjson::ondemand::object object;
    auto error = parser_.iterate(record.data(), record.size(), record.size() + Buffer::kSlack).get(document);
    if (error == simdjson::SUCCESS) error = document.get_object().get(object);
    if (error != simdjson::SUCCESS) return Invalid(error);
    std::string_view unknown;
    size_t ordinal = 0;
    for (auto next : object) {
      simdjson::ondemand::field member;
      if (error = std::move(next).get(member); error != simdjson::SUCCESS) return Invalid(error);
      // Records mostly repeat the keys of the one before.
      if (ordinal == keys_.size()) keys_.emplace_back();
      Key& key = keys_[ordinal++];
      if (key.escaped.data() == nullptr || key.escaped != member.escaped_key()) {
        if (std::optional<BadRow> fault = LookUp(member, key)) return fault;
      }
      if (!key.column) {
        if (unknown.data() == nullptr) unknown = key.escaped;
        continue;
      }
      Field& field = block_.at(*key.column, block_.rows);
      if (field.kind != FieldKind::kAbsent) return BadRow{{}, names_[*key.column], "the key appears twice"};
      if (error = ReadValue(member.value(), field); error != simdjson::SUCCESS) {
        return Invalid(error, names_[*key.column]);
      }
    }
    if (!document.at_end()) return BadRow{{}, "", "invalid JSON: more follows the object on its line"};
    if (unknown.data() == nullptr || layout_.options.ignore_extra_columns) return std::nullopt;
    for (size_t column = 0; column < names_.size(); ++column) {
      if (block_.at(column, block_.rows).kind != FieldKind::kAbsent) continue;
      return BadRow{{}, "", DescribeUnknownColumn(unknown, names_[column])};
    }
    return std::nullopt;
  }

  std::optional<BadRow> LookUp(simdjson::ondemand::field& member, Key& key) {
    const std::string_view escaped = member.escaped_key();
    auto known = known_keys_.find(escaped);
    if (known == known_keys_.end()) {
      std::string_view name;
      if (const auto error = member.unescaped_key().get(name); error != simdjson::SUCCESS) {
        return Invalid(error);
      }
      const std::optional<size_t> column =
          layout_.columns ? layout_.columns->Find(name) : FindOrAddColumn(name);
      if (!column && !layout_.columns && !name.empty()) {
        return BadRow{{}, "", std::format("the objects have more than {} keys", kMaxFileColumns), true};
      }
      if (!column && !layout_.columns && !layout_.options.ignore_extra_columns) {
        return BadRow{{},
                      "",
                      std::format("an empty key cannot name a column (to leave it out, pass {})",
                                  layout_.options.words.ignore_extra_columns)};
      }
      if (!column) omissions_.AddColumn(name);
      known = known_keys_.emplace(escaped, column).first;
    }
    key = {escaped, known->second};
    return std::nullopt;
  }

  std::optional<size_t> FindOrAddColumn(std::string_view name) {
    const auto found =
        std::ranges::find_if(names_, [&](const auto& each) { return EqualsIgnoreCase(each, name); });
    if (found != names_.end()) return found - names_.begin();
    if (name.empty() || names_.size() == kMaxFileColumns) return std::nullopt;
    AddColumn(name);
    return names_.size() - 1;
  }

  void AddColumn(std::string_view name) {
    names_.emplace_back(name);
    block_.fields.resize(names_.size() * RecordBlock::kMaxRows);
  }

  // Numbers stay text, so that none is rounded on its way to a DECIMAL or LARGEINT.
  simdjson::error_code ReadValue(simdjson::ondemand::value& value, Field& field) {
    const std::string_view token = TrimJson(value.raw_json_token());
    if (token.starts_with('"')) {
      std::string_view text = token.substr(1, token.size() - 2);
      if (text.contains('\\')) {
        if (const auto error = value.get_string().get(text); error != simdjson::SUCCESS) return error;
        char* copy = rewritten_.Extend(text.size());
        text = {copy, text.copy(copy, text.size())};
      } else {
        std::ignore = value.get_raw_json_string();  // Skipping it would pass over a colon that follows.
      }
      const bool null = std::ranges::contains(layout_.options.null_texts, text);
      field = null ? Field{.kind = FieldKind::kNull} : Field::Of(text, FieldKind::kJsonString);
    } else if (token.starts_with('{') || token.starts_with('[')) {
      return ReadNested(value, field);
    } else if (token == "null" || std::ranges::contains(layout_.options.null_texts, token)) {
      field.kind = FieldKind::kNull;
    } else if (IsLiteral(token)) {
      field = Field::Of(token, FieldKind::kJsonLiteral);
    } else {
      return simdjson::TAPE_ERROR;
    }
    return simdjson::SUCCESS;
  }

  static bool IsLiteral(std::string_view token) {
    // Python writes the last three.
    return (!token.empty() && std::ranges::all_of(token, [](char c) { return IsDigit(c); })) ||
           token == "true" || token == "false" || SplitNumber(token) || token == "NaN" ||
           token == "Infinity" || token == "-Infinity";
  }

  simdjson::error_code ReadNested(simdjson::ondemand::value& value, Field& field) {
    std::string_view json;
    if (const auto error = value.raw_json().get(json); error != simdjson::SUCCESS) return error;
    // The on-demand parser has only matched the brackets.
    const auto error = validator_.parse(json.data(), json.size(), /*realloc_if_needed=*/false).error();
    if (error != simdjson::SUCCESS && error != simdjson::BIGINT_ERROR) return error;
    char* out = rewritten_.Extend(json.size());
    size_t size = 0;
    const auto outcome = simdjson::minify(json.data(), json.size(), out, size);
    field = Field::Of({out, size}, FieldKind::kJsonString);
    return outcome;
  }

  std::string_view text_;
  const JsonLayout& layout_;
  size_t position_ = 0;
  bool needs_bracket_;
  ObjectEnds ends_;
  simdjson::ondemand::parser parser_;
  simdjson::dom::parser validator_;
  std::vector<Key> keys_;  // Of the record before, in its order.
  std::unordered_map<std::string_view, std::optional<size_t>> known_keys_;
  std::vector<std::string> names_;
  Buffer rewritten_;
  RecordBlock block_;
};

class JsonFormat final : public TextFormat {
 public:
  explicit JsonFormat(JsonLayout layout) : layout_(std::move(layout)) {}

  char newline() const override { return layout_.newline; }

  size_t WholeRecords(std::string_view text) const override {
    size_t whole = 0;
    if (layout_.framing == Framing::kLines) {
      const size_t end = text.rfind(layout_.newline);
      return end == kNone ? 0 : end + 1;
    }
    ObjectEnds ends(text);
    for (size_t end = ends.Next(); end != kNone; end = ends.Next()) whole = end;
    return whole;
  }

  std::unique_ptr<RecordReader> NewReader(std::string_view text, bool ends_file) const override {
    return std::make_unique<JsonReader>(text, ends_file, layout_);
  }

 private:
  JsonLayout layout_;
};

Framing DetectFraming(std::string_view start, char newline) {
  start = TrimJson(start);
  if (start.starts_with('[')) return Framing::kArray;
  const size_t end = start.find(newline);
  // A broken first line must not hide that the rest are lines.
  const bool spread = end != kNone && start.starts_with('{') &&
                      !TrimJson(start.substr(0, end)).ends_with('}') &&
                      !start.substr(end + 1).starts_with('{');
  return spread ? Framing::kObjects : Framing::kLines;
}

}  // namespace

bool LooksLikeJson(std::string_view start) {
  start = TrimJson(start);
  if (start.starts_with('[')) start = TrimJson(start.substr(1));
  if (!start.starts_with('{')) return start == "]";
  start = TrimJson(start.substr(1));
  return start.starts_with('"') || start.starts_with('}');
}

std::unique_ptr<TextFormat> NewJsonFormat(std::string_view start, const Schema* table,
                                          const FileOptions& options) {
  const char newline = DetectNewline(start);
  JsonLayout layout{DetectFraming(start, newline), newline, table, std::nullopt, options};
  if (table != nullptr) layout.columns.emplace(*table);
  return std::make_unique<JsonFormat>(std::move(layout));
}

}  // namespace lechwe
