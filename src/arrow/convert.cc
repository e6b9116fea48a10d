#include "arrow/convert.h"

#include <cmath>

#include "schema/parse_value.h"

namespace lechwe {
namespace {

bool IsTime(const Type& type) { return type.kind == TypeKind::kDate || type.kind == TypeKind::kDateTime; }

// Whether a stored number means the same in both types.
bool CountAlike(const Type& a, const Type& b) {
  return IsTime(a) || IsTime(b) ? a.kind == b.kind : a.scale == b.scale;
}

// False where a plain cast might not give what the text would.
template <class From, class To>
bool Cast(From value, Int128 least, Int128 greatest, To& out) {
  if constexpr (std::is_floating_point_v<To>) {
    out = static_cast<To>(value);
    return std::isnormal(out) || value == 0;
  } else if constexpr (std::is_floating_point_v<From>) {
    constexpr From kExactBelow = uint64_t{1} << std::numeric_limits<From>::digits;
    if (!(std::abs(value) < kExactBelow)) return false;
    const auto whole = static_cast<int64_t>(value);
    return static_cast<From>(whole) == value && Cast(whole, least, greatest, out);
  } else {
    out = static_cast<To>(value);  // NOLINT(bugprone-signed-char-misuse)
    return value >= least && value <= greatest;
  }
}

// Returns the rows that it could not fill.
template <class To>
std::vector<uint32_t> CastAll(const Column& values, const Type& from, const Type& to, To* out) {
  std::vector<uint32_t> left;
  const bool can_cast = CountAlike(from, to);
  const auto [least, greatest] = IsIntegerLayout(to.layout()) ? to.Limits() : std::pair<Int128, Int128>{};
  VisitLayout(values.layout(), [&]<class From>() {
    for (uint32_t row = 0; row < values.size(); ++row) {
      if constexpr (!kIsBytes<From>) {
        if (can_cast && Cast(values.At<From>(row), least, greatest, out[row])) continue;
      }
      out[row] = {};
      if (!values.IsNull(row)) left.push_back(row);
    }
  });
  return left;
}

template <class To>
void ConvertToFixed(const Column& values, const Type& from, const Type& to, const RejectCell& reject,
                    Column& out) {
  To* slots = out.Extend<To>(values.size());
  const ValueParser parser(to);
  std::string text;
  for (const uint32_t row : CastAll(values, from, to, slots)) {
    text.clear();
    AppendValueText(from, values.ValueAt(row), text);
    if (const ParseFault fault = parser.Parse(text, slots[row]); fault != ParseFault::kNone) {
      slots[row] = {};
      out.MarkNull(row);
      reject(row, DescribeFault(fault, to, text));
    }
  }
}

}  // namespace

Column ConvertColumn(Column values, const Type& from, const Type& to, const RejectCell& reject) {
  const bool are_bytes = from.layout() == Layout::kBytes && to.layout() == Layout::kBytes;
  // Only a decimal may hold more than its type allows.
  if (are_bytes || (from == to && to.kind != TypeKind::kDecimal)) return values;
  Column out(to.layout());
  VisitLayout(to.layout(), [&]<class To>() {
    if constexpr (kIsBytes<To>) {
      for (size_t row = 0; row < values.size(); ++row) {
        out.Append<To>(values.IsNull(row) ? std::string() : FormatValue(from, values.ValueAt(row)));
      }
    } else {
      ConvertToFixed<To>(values, from, to, reject, out);
    }
  });
  for (size_t row = 0; row < values.nulls().size(); ++row) {
    if (values.IsNull(row)) out.MarkNull(row);
  }
  return out;
}

}  // namespace lechwe
