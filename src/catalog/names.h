#pragma once

#include <cstddef>
#include <string_view>

#include "base/error.h"
#include "base/utf8.h"

namespace lechwe {

// In bytes.
inline constexpr size_t kMaxDatabaseName = 256;
inline constexpr size_t kMaxTableName = 1024;
inline constexpr size_t kMaxColumnName = 1024;
inline constexpr size_t kMaxPartitionName = 64;

// `kind` is what it names, such as "table".
inline Status CheckName(std::string_view kind, std::string_view name, size_t max_bytes) {
  if (name.empty()) return Fail(ErrorKind::kInvalid, "A {} name cannot be empty", kind);
  if (name.size() > max_bytes) {
    return Fail(ErrorKind::kInvalid, "A {} name has {} bytes; the limit is {}", kind, name.size(), max_bytes);
  }
  if (!IsUtf8(name) || name.contains('\0')) {
    return Fail(ErrorKind::kInvalid, "A {} name must be UTF-8 text without NUL characters", kind);
  }
  return {};
}

}  // namespace lechwe
