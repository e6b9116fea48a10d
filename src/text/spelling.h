#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "schema/type.h"
#include "schema/value.h"
#include "text/options.h"
#include "text/records.h"

namespace lechwe {

// How the files of one load spell values that are not text: ParseValue's forms, and those that the options
// add. Thread-safe.
class Spelling {
 public:
  // `options` must outlive this.
  explicit Spelling(const FileOptions& options);

  // Whether ValueParser alone gives the right value for every text that it accepts.
  bool IsStandardFor(const Type& type) const;
  char decimal_mark() const { return options_.decimal_comma ? ',' : '.'; }
  bool has_date_formats() const { return !date_formats_.empty(); }
  // False where the standard form could read a text of the user's format with day and month swapped.
  bool accepts_standard_dates() const { return accepts_standard_dates_; }

  // Whether `text` stands for NULL in a column that is not text.
  bool SpellsNull(std::string_view text) const;

  // The field as ValueParser reads numbers, perhaps in `scratch`. Empty if its marks are out of place.
  std::string_view StandardNumber(const Field& field, std::string& scratch) const;

  // Microseconds since 1970, if one of the date formats matches.
  std::optional<int64_t> ParseByDateFormats(std::string_view text) const;

  // `type` is not text. The error names the option that would help, if one would.
  Result<Value> Parse(const Type& type, const Field& field) const;

  // The option that would make a number or date of `text`, or nothing.
  std::string SuggestOption(std::string_view text) const;

 private:
  const FileOptions& options_;
  std::vector<std::string> date_formats_;  // In Abseil's notation.
  bool accepts_standard_dates_ = true;
};

}  // namespace lechwe
