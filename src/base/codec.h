#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

#include "base/buffer.h"
#include "base/error.h"

// The byte form of metadata, footers and log records; docs/format.md describes it.
//
// A stored struct lists its members in `Fields()`. Members and variant alternatives are known by position,
// so a later release may add them at the end, and may never remove or reorder them. A string, a string_view
// and a Buffer are stored alike.

namespace lechwe {

// Of every object that this release writes.
inline constexpr uint32_t kFormatVersion = 1;

template <class T>
concept HasFields = requires(T& value) { value.Fields(); };

inline constexpr size_t kMaxVarintBytes = 10;  // Of 64 bits.

// Returns the end of what it wrote.
inline char* WriteVarint(uint64_t value, char* out) {
  for (; value >= 0x80; value >>= 7) *out++ = static_cast<char>(value | 0x80);
  *out++ = static_cast<char>(value);
  return out;
}

class Encoder {
 public:
  template <class T>
  void Put(const T& value) {
    if constexpr (HasFields<T>) {
      PutVarint(std::tuple_size_v<decltype(value.Fields())>);
      std::apply([&](const auto&... fields) { (Put(fields), ...); }, value.Fields());
    } else if constexpr (std::is_enum_v<T>) {
      PutVarint(std::to_underlying(value));
    } else if constexpr (std::is_floating_point_v<T>) {
      bytes_.AppendFixed(value);
    } else if constexpr (std::is_unsigned_v<T>) {
      PutVarint(value);
    } else {
      using Bits = std::conditional_t<(sizeof(T) > sizeof(uint64_t)), UInt128, uint64_t>;
      Put((static_cast<Bits>(value) << 1) ^ (value < 0 ? ~Bits{0} : 0));
    }
  }
  void Put(std::monostate /*nothing*/) {}
  void Put(UInt128 value);
  void Put(std::string_view bytes) {
    PutVarint(bytes.size());
    bytes_.Append(bytes);
  }
  void Put(const std::string& text) { Put(std::string_view(text)); }
  void Put(const Buffer& bytes) { Put(bytes.view()); }
  template <class T>
  void Put(const std::optional<T>& value) {
    Put(value.has_value());
    if (value) Put(*value);
  }
  template <class T>
  void Put(const std::vector<T>& items) {
    PutVarint(items.size());
    for (const T& item : items) Put(item);
  }
  template <class Key, class T>
  void Put(const std::map<Key, T>& items) {
    PutVarint(items.size());
    for (const auto& [key, item] : items) {
      Put(key);
      Put(item);
    }
  }
  template <class... Ts>
  void Put(const std::variant<Ts...>& value) {
    PutVarint(value.index());
    std::visit([&](const auto& alternative) { Put(alternative); }, value);
  }

  void Reserve(size_t bytes) { bytes_.Reserve(bytes); }
  Buffer Finish() && { return std::move(bytes_); }

 private:
  void PutVarint(uint64_t value) {
    bytes_.Reserve(bytes_.size() + kMaxVarintBytes);
    bytes_.Resize(WriteVarint(value, bytes_.data() + bytes_.size()) - bytes_.data());
  }

  Buffer bytes_;
};

// After the first fault every read gives zeros, so callers check only once, at the end.
class Decoder {
 public:
  explicit Decoder(std::string_view bytes) : rest_(bytes) {}

  template <class T>
  void Get(T& value) {
    if constexpr (HasFields<T>) {
      size_t stored = GetAtMost(std::tuple_size_v<decltype(value.Fields())>);
      std::apply([&](auto&... fields) { ((stored > 0 ? (--stored, Get(fields)) : void()), ...); },
                 value.Fields());
    } else if constexpr (std::is_floating_point_v<T>) {
      const std::string_view bytes = GetBytes(sizeof(T));
      value = bytes.empty() ? 0 : LoadUnaligned<T>(bytes.data());
    } else if constexpr (std::is_enum_v<T> || std::is_unsigned_v<T>) {
      value = static_cast<T>(GetVarint());
    } else {
      const UInt128 zigzag = GetVarint();
      value = static_cast<T>((zigzag >> 1) ^ -(zigzag & 1));
    }
  }
  void Get(std::monostate& /*nothing*/) {}
  void Get(std::string& text) { text = GetBytes(GetAtMost(rest_.size())); }
  void Get(Buffer& bytes) { bytes = Buffer(GetBytes(GetAtMost(rest_.size()))); }
  // No copy: it points into what is being decoded.
  void Get(std::string_view& bytes) { bytes = GetBytes(GetAtMost(rest_.size())); }
  template <class T>
  void Get(std::optional<T>& value) {
    if (GetAtMost(1) == 1) Get(value.emplace());
  }
  template <class T>
  void Get(std::vector<T>& items) {
    items.resize(GetAtMost(rest_.size()));
    for (T& item : items) Get(item);
  }
  template <class Key, class T>
  void Get(std::map<Key, T>& items) {
    for (size_t left = GetAtMost(rest_.size()); left > 0; --left) {
      Key key{};
      Get(key);
      Get(items[key]);
    }
  }
  template <class... Ts>
  void Get(std::variant<Ts...>& value) {
    const size_t index = GetAtMost(sizeof...(Ts) - 1);
    size_t position = 0;
    ((position++ == index ? Get(value.template emplace<Ts>()) : void()), ...);
  }

  // kCorrupt unless the bytes were exactly what was read.
  Status Finish() const;

 private:
  UInt128 GetVarint() {
    if (rest_.empty() || static_cast<uint8_t>(rest_.front()) >= 0x80) return GetLongVarint();
    return static_cast<uint8_t>(GetBytes(1).front());
  }
  UInt128 GetLongVarint();
  size_t GetAtMost(size_t limit);
  std::string_view GetBytes(size_t size) {
    if (size > rest_.size()) MarkFailed();
    const std::string_view bytes = rest_.substr(0, size);
    rest_.remove_prefix(bytes.size());
    return bytes;
  }
  void MarkFailed();

  std::string_view rest_;
  bool failed_ = false;
};

template <class T>
Buffer Encode(const T& value) {
  Encoder encoder;
  encoder.Put(value);
  return std::move(encoder).Finish();
}

template <class T>
Result<T> Decode(std::string_view bytes) {
  Decoder decoder(bytes);
  T value{};
  decoder.Get(value);
  TRY(decoder.Finish());
  return value;
}

// A sealed body stands alone: four bytes of magic, the format version, the body and a checksum of them all.
Buffer SealBody(std::string_view magic, std::string_view body);
// Errors do not name the object: the caller does.
Result<std::string_view> UnsealBody(std::string_view magic, std::string_view sealed);
// Whoever refers to a sealed object records this, so that no other whole object can pass for it.
uint32_t ChecksumOfSealed(std::string_view sealed);

template <class T>
Buffer Seal(const T& value) {
  return SealBody(T::kMagic, Encode(value).view());
}

template <class T>
Result<T> Unseal(std::string_view sealed, std::optional<uint32_t> expected_checksum = std::nullopt) {
  const std::string_view body = TRY(UnsealBody(T::kMagic, sealed));
  if (expected_checksum && ChecksumOfSealed(sealed) != *expected_checksum) {
    return Fail(ErrorKind::kCorrupt, "damaged: it is whole, but not the one that was written here");
  }
  return Decode<T>(body);
}

}  // namespace lechwe
