#include "lechwe/value.h"

#include "api/cells.h"
#include "api/errors.h"
#include "base/timestamp.h"
#include "schema/parse_value.h"
#include "sql/statements/store_rows.h"

namespace lechwe::v1 {
namespace {

Date CheckDate(std::chrono::year_month_day date) {
  if (!date.ok()) {
    api::ThrowInvalid("There is no date {:04}-{:02}-{:02}", static_cast<int>(date.year()),
                      static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()));
  }
  return date;
}

// Nothing unless the value is a number, and the type can hold it.
template <class T>
std::optional<T> ConvertNumber(const ValueView& value, lechwe::TypeKind kind) {
  if (value.is_null() || value.kind() > TypeKind::kDecimal) return std::nullopt;
  const Result<Parameter> given = api::ToParameter(value);
  if (!given) return std::nullopt;
  const Result<lechwe::Value> converted = ConvertValue(given->value, given->type, {kind});
  return converted ? std::optional(ValueAs<T>(*converted)) : std::nullopt;
}

}  // namespace

std::string Type::ToString() const { return api::ToEngine(*this).ToString(); }

Timestamp Timestamp::At(DateTime time) { return {TimestampAt(time.time_since_epoch().count())}; }

DateTime Timestamp::time() const { return DateTime(DateTime::duration(MicrosOf(ticks))); }

ValueView::ValueView(std::chrono::year_month_day value) : ValueView(CheckDate(value)) {}

std::string ValueView::ToString() const {
  const Parameter own = api::ToEngine(*this);
  return FormatValue(own.type, own.value);
}

Int128 ValueView::AsWholeNumber() const {
  if (Is(TypeKind::kBigInt) || Is(TypeKind::kLargeInt)) return integer_;
  const std::optional<Int128> whole = ConvertNumber<Int128>(*this, lechwe::TypeKind::kLargeInt);
  if (!whole) Refuse("a whole number");
  return *whole;
}

double ValueView::AsNearestDouble() const {
  if (Is(TypeKind::kFloat)) return real_;
  if (Is(TypeKind::kBigInt)) return static_cast<double>(integer_);
  const std::optional<double> nearest = ConvertNumber<double>(*this, lechwe::TypeKind::kDouble);
  if (!nearest) Refuse("a number");
  return *nearest;
}

void ValueView::Refuse(const char* wanted) const {
  if (is_null_) api::ThrowInvalid("NULL cannot be read as {}: ask for a std::optional", wanted);
  const std::string type = api::ToEngine(*this).type.ToString();
  api::ThrowInvalid("The {} {} cannot be read as {}", type.substr(0, type.find('(')),
                    QuoteForMessage(ToString()), wanted);
}

}  // namespace lechwe::v1
