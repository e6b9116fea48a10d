#include "text/options.h"

#include "schema/parse_value.h"

namespace lechwe {

Status CheckFileOptions(const FileOptions& options) {
  for (const std::optional<char> mark : {options.separator, options.quote}) {
    if (mark == '\n' || mark == '\r') {
      return Fail(ErrorKind::kInvalid, "A line end cannot separate or quote fields");
    }
  }
  if (options.quote == ' ' || (options.quote && options.quote == options.separator)) {
    return Fail(ErrorKind::kInvalid, "The quote cannot be the separator or a space");
  }
  for (const std::string& format : options.date_formats) {
    if (format.contains('%')) continue;
    return Fail(ErrorKind::kInvalid, "Write the date format {} as strptime does, as in %d/%m/%Y",
                QuoteForMessage(format));
  }
  return {};
}

}  // namespace lechwe
