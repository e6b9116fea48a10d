#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/error.h"
#include "schema/type.h"
#include "schema/value.h"

namespace lechwe {

// Reads text as a value of `type`, or says why it is not one. Never gives NULL. Spaces around anything but
// text are ignored.
//
//   BOOLEAN        true, false, 1, 0, in any case
//   integers       any number that is whole: 12, +12, 12.0, 1.2e1; not 2.7
//   DECIMAL        any number, rounded half away from zero to the scale
//   FLOAT, DOUBLE  the nearest value, unless that is infinity or zero and the number is not; nan, inf
//   DATETIME       year first: 2024-01-02, 2024/1/2, 20240102; then perhaps a space or T and 03:04,
//                  03:04:05.678901 or 030405; then perhaps Z, UTC or +01:00, which gives the time in UTC
//   DATE           the same, if the time is midnight
//   the rest       the bytes as they are, if they fit
Result<Value> ParseValue(const Type& type, std::string_view text);

enum class ParseFault : uint8_t {
  kNone,
  kMalformed,
  kOutOfRange,
  kTooPrecise,  // The type would drop a fraction or a time of day.
  kNoSuchDate,
};

// "'2.7' is not a valid int: it has a fraction".
std::string DescribeFault(ParseFault fault, const Type& type, std::string_view text);

// Users' text for a message: in quotes, cut short, and printable.
std::string QuoteForMessage(std::string_view text);

// ParseValue for many values of one type that is not text, with no allocation.
class ValueParser {
 public:
  explicit ValueParser(const Type& type);

  // T is the C++ type of the layout. `out` is meaningless after a fault.
  template <class T>
  ParseFault Parse(std::string_view text, T& out) const {
    if constexpr (std::is_floating_point_v<T>) {
      return ParseFloat(text, out);
    } else {
      Int128 wide = 0;
      const ParseFault fault = ParseIntegerLayout(text, wide);
      out = static_cast<T>(wide);
      return fault;
    }
  }

 private:
  static ParseFault ParseFloat(std::string_view text, float& out);
  static ParseFault ParseFloat(std::string_view text, double& out);
  ParseFault ParseIntegerLayout(std::string_view text, Int128& out) const;

  Type type_;
  Int128 least_ = 0;
  Int128 greatest_ = 0;
};

// The parts of a number such as -12.50e3. At least one of `whole` and `fraction` has digits.
struct NumberText {
  bool negative = false;
  std::string_view whole;
  std::string_view fraction;
  std::optional<int64_t> exponent;
};
std::optional<NumberText> SplitNumber(std::string_view text);

struct CivilTime {
  int year = 1970;
  int month = 1;
  int day = 1;
  int hour = 0;
  int minute = 0;
  int second = 0;
  int microsecond = 0;
};
// Microseconds since 1970, or nothing if the calendar has no such moment.
std::optional<int64_t> MicrosecondsOf(const CivilTime& time);

constexpr bool IsDigit(char c) { return c >= '0' && c <= '9'; }

constexpr std::string_view TrimSpaces(std::string_view text) {
  while (!text.empty() && (text.front() == ' ' || text.front() == '\t')) text.remove_prefix(1);
  while (!text.empty() && (text.back() == ' ' || text.back() == '\t')) text.remove_suffix(1);
  return text;
}

}  // namespace lechwe
