#include "sql/dialect/token_translator.h"

#include <algorithm>
#include <duckdb/parser/parser.hpp>
#include <utility>

#include "sql/dialect/keywords.h"
#include "sql/dialect/query_limits.h"
#include "sql/dialect/table_clauses.h"
#include "sql/dialect/type_translator.h"

namespace lechwe {
namespace {

enum class Opener : uint8_t { kBracket, kCast, kConvert, kGroupConcat, kDistinctOn, kCase, kInterval };
enum class Clause : uint8_t { kSelectList, kFrom, kJoinCondition, kOther };

// An open bracket, CASE or INTERVAL, or the query itself.
struct Scope {
  Opener opener = Opener::kBracket;
  size_t start = 0;  // The index of the opening token.
  Clause clause = Clause::kOther;
  std::string closer;            // If set, replaces the closing bracket.
  bool join_lacks_on = false;    // StarRocks lets an inner join go without.
  bool in_comparison = false;    // Since the last comma or keyword.
  bool in_case_operand = false;  // Between CASE and the first WHEN.
};

bool IsPlainWord(std::string_view word) {
  const auto is_letter = [](char c) { return (LowerAscii(c) >= 'a' && LowerAscii(c) <= 'z') || c == '_'; };
  return is_letter(word[0]) &&
         std::ranges::all_of(word, [&](char c) { return is_letter(c) || (c >= '0' && c <= '9'); });
}

bool IsComparison(const Token& token) {
  return token.kind == TokenKind::kSymbol &&
         std::ranges::contains(
             std::initializer_list<std::string_view>{"=", "<", ">", "<=", ">=", "<>", "!=", "<=>"},
             token.text);
}

bool IsKeyword(const Token& token) { return IsAmong(token, kClauseWords) || IsAmong(token, kLeadingWords); }

bool CanStartOperand(const Token& token) {
  if (token.kind == TokenKind::kSymbol) {
    return token.text.size() == 1 && std::string_view("([{+-~!?").contains(token.text);
  }
  return token.kind != TokenKind::kEnd && !IsKeyword(token) && !IsAmong(token, " asc desc end ");
}

class TokenTranslator {
 public:
  TokenTranslator(const QueryText& query, const Parameters* parameters, std::vector<Token> tokens)
      : query_(query), parameters_(parameters) {
    out_.tokens = std::move(tokens);
    out_.sql.reserve(query.sql().size() + query.sql().size() / 4);
  }

  Result<TranslatedTokens> Translate() && {
    TRY(TranslateUpTo(out_.tokens.size() - 1));
    return std::move(out_);
  }

 private:
  Status TranslateUpTo(size_t end) {
    while (true) {
      // Tokens that a step took after its first have no translation of their own.
      out_.sql_offsets.resize(index_ + 1, out_.sql.size());
      if (index_ >= end) return EndOperand();
      if (scopes_.size() > kMaxNesting + 1) {
        return Invalid(std::format("the query nests more than {} deep", kMaxNesting));
      }
      TRY(Step());
    }
  }

  Status Step() {
    const Token& token = Peek();
    switch (token.kind) {
      case TokenKind::kWord: return Word();
      case TokenKind::kSymbol: return Symbol();
      case TokenKind::kQuotedName: return Name();
      case TokenKind::kString:
        if (Back().Is("as") ||
            (AtAlias() && !IsAmong(Back(), " date datetime time timestamp timestamptz interval "))) {
          return Name();
        }
        return Operand(token.value.contains('\0') ? "''" : Quote(token.value, '\''));
      case TokenKind::kNumber: return Operand(token.text);
      case TokenKind::kBinary: return Operand("''");
      case TokenKind::kVariable:
        return token.text.starts_with("@@") ? Operand("''") : Refuse("a user variable");
      case TokenKind::kHexNumber:
        return Invalid("StarRocks has no 0x literals: write x'1f' or a decimal number");
      case TokenKind::kEnd: break;
    }
    std::unreachable();
  }

  Status Name() {
    const std::string& name = Peek().value;
    if (name.empty() || name.contains('\0')) return Invalid("a name cannot be empty or hold NUL");
    if (!after_operand_ && !Back().Is(".")) name_start_ = index_;
    if (AtAlias()) Write("AS");
    return Operand(Quote(name, '"'));
  }

  // Whether the next token stands between a whole item of the select list and the end of that item.
  bool AtAlias() const {
    const Token& next = Peek(1);
    return after_operand_ && scopes_.back().clause == Clause::kSelectList &&
           (next.kind == TokenKind::kEnd || next.Is(",") || next.Is(")") || next.Is(";") ||
            IsAmong(next, kClauseWords));
  }

  Status Word() {
    const Token& word = Peek();
    const Token& next = Peek(1);
    const bool ends_in_dot = next.Is(".") && !IsKeyword(word);
    if (!IsPlainWord(word.text) || ends_in_dot || Back().Is(".")) return Name();
    if (after_operand_) return WordAfterOperand();
    if (word.Is("case")) {
      Open(Opener::kCase);
      // `CASE x WHEN` becomes `CASE WHEN x THEN NULL WHEN`: DuckDB's parser would copy x without limit.
      scope().in_case_operand = !next.Is("when");
      return Lead(scope().in_case_operand ? "CASE WHEN" : "CASE");
    }
    if (word.Is("interval") && AtInterval()) {
      Open(Opener::kInterval);
      return Lead(std::format("\"{}interval\"(", kVerbatimMark));
    }
    if (IsAmong(word, " array map ") && next.Is("<")) return TypedConstructor();
    if (next.Is("(") && !IsAmong(word, kClauseWords)) return Call();
    if (IsAmong(word, kBareFunctions) && !Back().Is("as")) {
      return Operand(std::format("\"{}{}\"()", kVerbatimMark, word.text));
    }
    if (word.Is("binary") && CanStartOperand(next)) return Lead("");  // All comparisons are binary.
    if (IsAmong(word, kSoftKeywords) && !next.Is("{") &&
        (next.kind == TokenKind::kSymbol || !CanStartOperand(next))) {
      return Name();
    }
    if (word.Is("dual") && Back().Is("from")) return Operand("(SELECT 1) AS dual");
    if (IsKeyword(word)) return Keyword();
    name_start_ = index_;
    return Operand(word.text);
  }

  bool AtInterval() const {
    if (!CanStartOperand(Peek(1))) return false;
    // DuckDB's INTERVAL '1 day' has its unit inside.
    return Peek(1).kind != TokenKind::kString ||
           std::ranges::none_of(Peek(1).value, [](char c) { return c == ':' || LowerAscii(c) >= 'a'; });
  }

  // A word that a parenthesis follows, where an operand or a table may start.
  Status Call() {
    const Token& word = Peek();
    if (word.Is("files") && !Back().Is("as") &&
        (scope().clause == Clause::kFrom || Peek(2).kind == TokenKind::kString)) {
      return Files();
    }
    if (word.Is("table") && scope().clause == Clause::kFrom) {
      Open(Opener::kBracket).closer = " ";
      return Lead("", 2);
    }
    if (IsAmong(word, " cast try_cast convert group_concat ") || (word.Is("on") && Back().Is("distinct"))) {
      Open(word.Is("convert")        ? Opener::kConvert
           : word.Is("group_concat") ? Opener::kGroupConcat
           : word.Is("on")           ? Opener::kDistinctOn
                                     : Opener::kCast);
      return Lead(std::format("{}(", word.Is("convert") ? "CAST" : word.text), 2);
    }
    if (IsAmong(word, kVerbatimFunctions)) return Lead(std::format("\"{}{}\"", kVerbatimMark, word.text));
    return IsKeyword(word) ? Keyword() : Lead(word.text);
  }

  Status Files() {
    if (scope().clause != Clause::kFrom) return Invalid("FILES() can stand only where a table does");
    const size_t start = index_;
    out_.files[start] = TRY(ReadFilesCall(query_, out_.tokens, index_, parameters_));
    return Operand("files()", 0);
  }

  // ARRAY<INT>[1, 2] and MAP<INT, INT>{1: 2}.
  Status TypedConstructor() {
    const std::string type = TRY(TranslateType(query_, out_.tokens, index_));
    if (!Peek().Is("[") && !Peek().Is("{")) return Invalid("expected [ or { after the type");
    Open(Opener::kBracket).closer = (Peek().Is("[") ? "]::" : "}::") + type;
    return Lead(Peek().Is("[") ? "[" : "MAP {");
  }

  Status WordAfterOperand() {
    const Token& word = Peek();
    if (scope().opener == Opener::kInterval && (IsAmong(word, kUnits) || IsAmong(word, kPluralUnits))) {
      scopes_.pop_back();
      const size_t length = word.text.size() - (IsAmong(word, kUnits) ? 0 : 1);
      return Operand(std::format(", '{}')", LowerAscii(word.text.substr(0, length))));
    }
    if (scope().opener == Opener::kCase && word.Is("end")) {
      scopes_.pop_back();
      return Operand("END");
    }
    if (word.Is("as") && scope().opener == Opener::kCast) return TypeAfter("AS");
    if (word.Is("separator") && scope().opener == Opener::kGroupConcat) {
      scope().closer = "))";
      return Lead(std::format(", \"{}separator\"(", kVerbatimMark));
    }
    if (AtAlias() && !IsKeyword(word) && !IsAmong(word, " isnull notnull null ")) return Name();
    if (word.Is("ignore") && Peek(1).Is("nulls") && scope().closer.empty()) {
      scope().closer = "IGNORE NULLS)";
      return Operand("", 2);
    }
    if (word.Is("not")) return Operand("NOT");  // The operator that it negates comes next.
    if (word.Is("div")) return Lead("//");
    if (word.Is("mod")) return Lead("%");
    if (word.Is("bitshiftleft")) return Lead("<<");
    if (word.Is("bitshiftright")) return Lead(">>");
    if (IsAmong(word, " regexp rlike ")) return Lead("LIKE");
    if (word.Is("except") && Back().Is("*") && Peek(2).IsName() && !IsKeyword(Peek(2)) && Peek(1).Is("(")) {
      return Lead("EXCLUDE");
    }
    if (word.Is("into")) return Refuse("INTO");
    if (IsAmong(word, " xor bitshiftrightlogical match match_any match_all ") && CanStartOperand(Peek(1))) {
      return Refuse(std::format("the operator {}", word.text));
    }
    const bool in_from = scope().clause == Clause::kFrom || scope().clause == Clause::kJoinCondition;
    if (in_from && IsAmong(word, kJoinWords) && TRY(Join())) return {};
    if (scope().clause == Clause::kFrom && TRY(TableClause())) return {};
    if (IsKeyword(word)) return Keyword();
    return Operand(word.text);
  }

  Status Keyword() {
    const Token& word = Peek();
    scope().in_comparison = false;
    if (IsAmong(word, " and or ")) TRY(CountCondition());
    if (word.Is("when") && std::exchange(scope().in_case_operand, false)) return Lead("THEN NULL WHEN");
    if (IsAmong(word, " on using ") && scope().clause == Clause::kFrom) {
      scope().join_lacks_on = false;
      scope().clause = Clause::kJoinCondition;
    }
    if (!IsAmong(word, kClauseWords) || (word.Is("from") && Back().Is("distinct"))) return Lead(word.text);

    TRY(EndOperand());
    if (word.Is("select")) TRY(CheckSelect());
    const bool starts_tables = word.Is("from") && (scope().clause == Clause::kSelectList || !after_operand_);
    scope().clause = word.Is("select") ? Clause::kSelectList : starts_tables ? Clause::kFrom : Clause::kOther;
    if (word.Is("limit") && (Peek(1).kind == TokenKind::kNumber || Peek(1).Is("?")) && Peek(2).Is(",")) {
      TRY(Lead("OFFSET"));
      TRY(Step());
      return Lead("LIMIT");
    }
    return Lead(word.Is("minus") ? "EXCEPT" : word.text);
  }

  // Hints follow SELECT, in a comment. Most only steer the plan, but these variables change results.
  Status CheckSelect() {
    if (++selects_ > kMaxSelects) {
      return Invalid(std::format("the query has more than {} SELECTs", kMaxSelects));
    }
    const std::string_view comments =
        std::string_view(query_.sql()).substr(Peek().end(), Peek(1).offset - Peek().end());
    if (!comments.contains("/*+")) return {};
    const std::string hints = LowerAscii(comments);
    for (const char* variable : {"sql_mode", "time_zone", "sql_select_limit", "group_concat_max_len",
                                 "cbo_eq_base_type", "lower_upper_support_utf8"}) {
      if (hints.contains(variable)) return Refuse(std::format("setting {} in a hint", variable));
    }
    return {};
  }

  // Takes the words up to JOIN, if they lead there.
  Result<bool> Join() {
    size_t length = 0;
    while (length < 4 && !Peek(length).Is("join") &&
           (IsAmong(Peek(length), kJoinWords) || Peek(length).Is("outer"))) {
      ++length;
    }
    if (!Peek(length++).Is("join")) return false;
    TRY(EndOperand());
    const bool is_inner = length == 1 || (length == 2 && IsAmong(Peek(), " inner cross "));
    const bool is_sided = IsAmong(Peek(), " left right ") && IsAmong(Peek(1), " semi anti ");
    for (size_t i = is_inner ? length - 1 : is_sided ? 1 : 0; i < length; ++i) Write(Peek(i).text);
    // A hint such as [shuffle] chooses a plan, and changes no result.
    if (Peek(length).Is("[") && Peek(length + 1).IsName() && Peek(length + 2).Is("]")) length += 3;
    scope() = {.opener = scope().opener,
               .start = scope().start,
               .clause = Clause::kFrom,
               .closer = scope().closer,
               .join_lacks_on = is_inner};
    TRY(Lead("", length));
    return true;
  }

  // Takes or refuses a clause that StarRocks allows after a table's name, if one comes next.
  Result<bool> TableClause() {
    const Token& word = Peek();
    const Token& next = Peek(1);
    if (word.Is("for") && next.Is("version")) return Refuse("FOR VERSION AS OF");
    if (word.Is("for") && IsAmong(next, " timestamp system_time "))
      return AsOf().transform([] { return true; });
    if (word.Is("temporary") && IsAmong(next, " partition partitions ")) return Refuse("TEMPORARY PARTITION");
    if (IsAmong(word, " tablet tablets replica sample ") &&
        (next.Is("(") || next.kind == TokenKind::kNumber) && !Back().Is("using")) {
      return Refuse(std::format("{}(...)", word.text));
    }
    if (word.Is("null") && next.Is("aware")) return Refuse("NULL AWARE LEFT ANTI JOIN");
    return Partitions();
  }

  Result<bool> Partitions() {
    if (!Peek().Is("partition") && !(Peek().Is("partitions") && CanStartOperand(Peek(1)))) return false;
    std::vector<std::string>& names = out_.partitions[name_start_];
    if (!names.empty()) return Invalid("a table takes one PARTITION clause");
    names = TRY(ReadPartitionNames(query_, out_.tokens, index_));
    return true;
  }

  // `FOR TIMESTAMP AS OF time [PARTITION ...] [[AS] alias]` becomes `AS alias AT (TIMESTAMP => time)`.
  Status AsOf() {
    if (!Peek(2).Is("as") || !Peek(3).Is("of")) return Invalid("expected FOR TIMESTAMP AS OF");
    const size_t begin = index_ + 4;
    const size_t end = index_ = EndOfTime(out_.tokens, begin);
    if (end == begin) return Invalid("expected a time after AS OF");
    TRY(Partitions());
    const bool says_as = Peek().Is("as") && Peek(1).IsName();
    if (says_as || (Peek().IsName() && !IsKeyword(Peek()) && !IsAmong(Peek(), kJoinWords) &&
                    !IsAmong(Peek(), kTableWords))) {
      index_ += says_as ? 1 : 0;
      Write("AS");
      TRY(Name());
    }
    const size_t next = std::exchange(index_, begin);
    Open(Opener::kBracket);
    TRY(Lead("AT (TIMESTAMP =>", 0));
    TRY(TranslateUpTo(end));
    if (scopes_.size() > 1) scopes_.pop_back();
    index_ = std::max(index_, next);
    return Operand(")", 0);
  }

  Status Symbol() {
    const Token& symbol = Peek();
    const std::string_view text = symbol.text;
    if (text == "(" || text == "[" || text == "{") {
      if (text == "[" && after_operand_ && scope().clause == Clause::kFrom) return Refuse("a table hint");
      const bool holds_tables = text == "(" && scope().clause == Clause::kFrom && !after_operand_ &&
                                (IsKeyword(Back()) || Back().kind == TokenKind::kSymbol);
      Open(Opener::kBracket).clause = holds_tables ? Clause::kFrom : Clause::kOther;
      return Lead(text);
    }
    if (text == ")" || text == "]" || text == "}") return CloseBracket();
    if (text == "," && scope().opener == Opener::kConvert) return TypeAfter("AS");
    if (text == "," || text == ";") {
      TRY(EndOperand());
      if (scope().clause == Clause::kJoinCondition) scope().clause = Clause::kFrom;
      return Lead(text);
    }
    if (text == "::") return TypeAfter("::");
    if (text == "?") return Placeholder();
    if (text == "||" || text == "&&") {
      TRY(CountCondition());
      scope().in_comparison = false;
      return Lead(text == "||" ? "OR" : "AND");
    }
    if (!after_operand_ && (text == "!" || text == "~")) return Lead("+");
    if (!after_operand_ && text == "*") return Operand(text);
    if ((text == "<" || text == ">" || text == "*") && Peek(1).text == text &&
        Peek(1).offset == symbol.end()) {
      return Lead(std::string(2, text[0]), 2);
    }
    if (IsComparison(symbol) && std::exchange(scope().in_comparison, true)) {
      return Refuse("comparing a comparison without parentheses");
    }
    return Lead(text == "<=>" ? "IS NOT DISTINCT FROM" : text);
  }

  Status Placeholder() {
    const std::optional<size_t> place = query_.StatementOffset(Peek().offset);
    const Parameter* parameter = parameters_ != nullptr && place ? parameters_->At(*place) : nullptr;
    if (parameter == nullptr) return Refuse("the parameter ?");
    out_.parameters[index_] = parameter;
    return Operand(std::format("${}", index_ + 1));
  }

  Status CloseBracket() {
    TRY(EndOperand());
    if (scopes_.size() == 1) return Invalid(std::format("{} closes nothing", Peek().text));
    const Scope closed = std::move(scope());
    scopes_.pop_back();
    if (Peek(1).Is("ignore") && Peek(2).Is("nulls") && Peek(3).Is("over")) return Operand("IGNORE NULLS)", 3);
    const std::string_view text = closed.closer.empty() ? Peek().text : closed.closer;
    return closed.opener == Opener::kDistinctOn ? Lead(text) : Operand(text);
  }

  Status TypeAfter(std::string_view lead) {
    TRY(Lead(lead));
    const std::string type = TRY(TranslateType(query_, out_.tokens, index_));
    return type.empty() ? Status() : Operand(type, 0);
  }

  // Called where nothing more can belong to the expression or join before.
  Status EndOperand() {
    Scope& open = scope();
    if (open.opener == Opener::kInterval || open.opener == Opener::kCase) {
      index_ = open.start;
      return Invalid(open.opener == Opener::kCase ? "CASE has no END" : "INTERVAL needs a unit, such as DAY");
    }
    if (std::exchange(open.join_lacks_on, false)) Write("ON TRUE");
    open.in_comparison = false;
    return {};
  }

  Status CountCondition() {
    if (++conditions_ <= kMaxAndsAndOrs) return {};
    return Invalid(std::format("the query has more than {} of AND and OR: use IN or a join", kMaxAndsAndOrs));
  }

  Scope& Open(Opener opener) { return scopes_.emplace_back(Scope{.opener = opener, .start = index_}); }
  Scope& scope() { return scopes_.back(); }

  const Token& Peek(size_t ahead = 0) const {
    return out_.tokens[std::min(index_ + ahead, out_.tokens.size() - 1)];
  }
  const Token& Back() const { return index_ == 0 ? out_.tokens.back() : out_.tokens[index_ - 1]; }

  void Write(std::string_view text) { out_.sql.append(text) += ' '; }

  // These write `text` for the next `count` tokens: the end of an operand, or what leads to one.
  Status Operand(std::string_view text, size_t count = 1) {
    Write(text);
    index_ += count;
    after_operand_ = true;
    return {};
  }
  Status Lead(std::string_view text, size_t count = 1) {
    Write(text);
    index_ += count;
    after_operand_ = false;
    return {};
  }

  std::unexpected<Error> Invalid(std::string_view cause) const {
    return Fail(ErrorKind::kInvalid, "{} ({})", cause, query_.Position(Peek().offset));
  }
  std::unexpected<Error> Refuse(std::string_view feature) const {
    return Fail(ErrorKind::kUnsupported, "{} is not supported ({})", feature, query_.Position(Peek().offset));
  }

  const QueryText& query_;
  const Parameters* parameters_;
  TranslatedTokens out_;
  std::vector<Scope> scopes_{1};
  size_t index_ = 0;       // Of the next token.
  size_t name_start_ = 0;  // The index of the first token of the latest, perhaps qualified, name.
  size_t conditions_ = 0;
  size_t selects_ = 0;
  bool after_operand_ = false;
};

}  // namespace

bool IsAlwaysName(const Token& token) {
  if (token.kind != TokenKind::kWord) return token.kind == TokenKind::kQuotedName && !token.value.empty();
  using enum duckdb::KeywordCategory;
  const duckdb::KeywordCategory category = duckdb::Parser::IsKeyword(token.value);
  return (category == KEYWORD_NONE || category == KEYWORD_UNRESERVED) && !IsKeyword(token) &&
         !IsAmong(token, kBareFunctions) && !IsAmong(token, kJoinWords) && !IsAmong(token, kTableWords) &&
         !token.Is("dual");
}

size_t TranslatedTokens::IndexAtSqlOffset(size_t offset) const {
  return static_cast<size_t>(std::ranges::upper_bound(sql_offsets, offset) - sql_offsets.begin()) - 1;
}

size_t TranslatedTokens::IndexAtQueryOffset(size_t offset) const {
  return static_cast<size_t>(std::ranges::lower_bound(tokens, offset, {}, &Token::offset) - tokens.begin());
}

Result<TranslatedTokens> TranslateTokens(const QueryText& query, const Parameters* parameters) {
  if (query.sql().size() > kMaxQueryBytes) {
    return Fail(ErrorKind::kInvalid, "the query is longer than {} MiB", kMaxQueryBytes >> 20);
  }
  return TokenTranslator(query, parameters, TRY(Tokenize(query.sql()))).Translate();
}

}  // namespace lechwe
