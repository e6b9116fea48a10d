#pragma once

#include <utility>

#include "base/error.h"
#include "lechwe/error.h"

// The edge between the layers' Results and the library's exceptions.
namespace lechwe::api {

static_assert(std::to_underlying(v1::ErrorKind::kCorrupt) == std::to_underlying(ErrorKind::kCorrupt));

inline v1::ErrorKind ToPublic(ErrorKind kind) { return static_cast<v1::ErrorKind>(kind); }

[[noreturn, gnu::cold, gnu::noinline]] inline void Throw(const Error& error) {
  throw v1::Error(ToPublic(error.kind), error.message);
}

template <class... Args>
[[noreturn]] void ThrowInvalid(std::format_string<Args...> format, Args&&... args) {
  Throw(Fail(ErrorKind::kInvalid, format, std::forward<Args>(args)...).error());
}

template <class T>
T OrThrow(Result<T>&& result) {
  if (!result) [[unlikely]] {
    Throw(result.error());
  }
  return *std::move(result);
}

}  // namespace lechwe::api
