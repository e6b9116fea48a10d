#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "schema/type.h"
#include "text/records.h"
#include "text/spelling.h"

namespace lechwe {

// What the fields of one column have in common, and so the type that holds each of them unchanged.
class ColumnProfile {
 public:
  void Add(std::span<const Field> fields, const Spelling& spelling);
  // Adds fields that follow these.
  void Merge(const ColumnProfile& later);

  // Text if nothing else will do, or if every field is NULL. Keys are never DOUBLE.
  Type BestType(bool is_key = false) const;

  // The first field that made the column text, cut short.
  const std::string& first_text() const { return first_text_; }
  // Whether some fields are text and others numbers, dates or Booleans.
  bool is_mixed() const { return (forms_ & kText) != 0 && (forms_ & ~(kText | kNonFinite)) != 0; }

 private:
  enum Form : uint16_t {
    kBoolean = 1 << 0,
    kBigInt = 1 << 1,
    kLargeInt = 1 << 2,
    kFraction = 1 << 3,   // A number with a point or an exponent.
    kInexact = 1 << 4,    // A number whose digits DOUBLE does not keep.
    kNonFinite = 1 << 5,  // NaN or infinity.
    kDate = 1 << 6,
    kDateTime = 1 << 7,
    kText = 1 << 8,
  };

  int Classify(const Field& field, const Spelling& spelling, std::string& scratch);
  int ClassifyNumber(std::string_view text);

  int forms_ = 0;
  int64_t whole_digits_ = 0;  // The most in any number.
  int64_t scale_ = 0;
  size_t longest_ = 0;
  std::string first_text_;
  std::string digits_;  // Scratch.
};

// Whether a CSV field is a number, date or Boolean, as no column's name is.
bool LooksLikeValue(std::string_view text, const Spelling& spelling);

}  // namespace lechwe
