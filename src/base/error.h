#pragma once

#include <cstdint>
#include <expected>
#include <format>
#include <source_location>
#include <string>
#include <string_view>
#include <utility>

namespace lechwe {

// Kinds are split by what the caller can do next.
enum class ErrorKind : uint8_t {
  kInvalid,        // The request or its data is wrong: fix it.
  kNotFound,       // The thing named does not exist.
  kAlreadyExists,  // The name is taken.
  kUnsupported,    // Valid elsewhere, but not built here.
  kBusy,           // Somebody else holds or changed it: try again.
  kCancelled,      // The user stopped it.
  kIo,             // The disk or store failed.
  kCorrupt,        // Stored bytes are damaged or missing: restore them.
};

struct Error {
  ErrorKind kind;
  std::string message;  // For the user: names the cause and the place.
};

template <class T>
using Result = std::expected<T, Error>;
using Status = Result<void>;

// Out of line, so that each caller compiles a call and not a formatter.
[[gnu::cold]] std::string FormatMessage(std::string_view format, std::format_args args);

template <class... Args>
[[nodiscard]] std::unexpected<Error> Fail(ErrorKind kind, std::format_string<Args...> format,
                                          Args&&... args) {
  return std::unexpected(Error{kind, FormatMessage(format.get(), std::make_format_args(args...))});
}

// The same error, with "place: " before its message.
[[nodiscard]] std::unexpected<Error> FailAt(std::string_view place, const Error& error);

[[noreturn]] void CheckFailed(const char* condition,
                              std::source_location where = std::source_location::current());

}  // namespace lechwe

// Yields the value of a Result, or returns its error from the enclosing function.
#define TRY(...)                                             \
  ({                                                         \
    auto&& try_result = (__VA_ARGS__);                       \
    if (!try_result) [[unlikely]]                            \
      return std::unexpected(std::move(try_result).error()); \
    *std::move(try_result);                                  \
  })

// For bugs, never for input. On in release builds: going on could damage stored data.
#define CHECK(condition) ((condition) ? void() : ::lechwe::CheckFailed(#condition))
