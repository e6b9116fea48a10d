#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

namespace lechwe::v1 {

// Kinds are split by what the caller can do next.
enum class ErrorKind : uint8_t {
  kInvalid,        // The request or its data is wrong, or the database is closed.
  kNotFound,       // The thing named, or the key, does not exist.
  kAlreadyExists,  // The name or the key is taken.
  kUnsupported,    // Valid elsewhere, but not built here.
  kBusy,           // Somebody else holds or changed it: try again.
  kCancelled,      // The statement was stopped.
  kIo,             // The disk failed or is full, or a bucket cannot be reached.
  kCorrupt,        // Stored bytes are damaged or missing.
};

// What the library throws.
class Error : public std::runtime_error {
 public:
  Error(ErrorKind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}

  ErrorKind kind() const noexcept { return kind_; }

 private:
  ErrorKind kind_;
};

}  // namespace lechwe::v1

// Users write lechwe::Database. Lechwe's own sources have a Database of their own, and say v1::Database.
#ifndef LECHWE_INTERNAL
namespace lechwe {
using namespace v1;
}
#endif
