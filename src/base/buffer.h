#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <string_view>
#include <utility>

namespace lechwe {

static_assert(std::endian::native == std::endian::little, "Stored formats are little-endian.");

using Int128 = __int128;
using UInt128 = unsigned __int128;

// Bytes are `char` and views of them are std::string_view throughout.
template <class T>
T LoadUnaligned(const char* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof(T));
  return value;
}

template <class T>
void StoreUnaligned(char* bytes, T value) {
  std::memcpy(bytes, &value, sizeof(T));
}

// Growable bytes. Unlike std::string it does not zero what it adds, and once it has held anything,
// kSlack bytes past size() may be read or overwritten, so that kernels can work in whole vectors.
class Buffer {
 public:
  static constexpr size_t kSlack = 64;

  Buffer() = default;
  explicit Buffer(std::string_view bytes) { Append(bytes); }
  Buffer(Buffer&& other) noexcept { *this = std::move(other); }
  Buffer& operator=(Buffer&& other) noexcept {
    std::swap(bytes_, other.bytes_);
    std::swap(size_, other.size_);
    std::swap(capacity_, other.capacity_);
    return *this;
  }

  // Over `size` bytes and their slack that belong to another. It must not grow, and must end with Disown.
  static Buffer Borrow(char* bytes, size_t size) {
    Buffer buffer;
    buffer.bytes_.reset(bytes);
    buffer.size_ = buffer.capacity_ = size;
    return buffer;
  }
  char* Disown() { return bytes_.release(); }

  char* data() { return bytes_.get(); }
  const char* data() const { return bytes_.get(); }
  size_t size() const { return size_; }
  size_t capacity() const { return capacity_; }
  bool empty() const { return size_ == 0; }
  std::string_view view() const { return {data(), size_}; }

  // The contents as an array. The start is aligned for every scalar type.
  template <class T>
  T* As() {
    return reinterpret_cast<T*>(data());
  }
  template <class T>
  const T* As() const {
    return reinterpret_cast<const T*>(data());
  }

  void Reserve(size_t size) {
    if (size > capacity_ || !bytes_) [[unlikely]] {
      Grow(size);
    }
  }
  void Resize(size_t size) {
    Reserve(size);
    size_ = size;
  }
  void Clear() { size_ = 0; }

  // Adds `count` uninitialised bytes and returns the first.
  char* Extend(size_t count) {
    Resize(size_ + count);
    return data() + size_ - count;
  }
  void Append(std::string_view bytes) {
    char* out = Extend(bytes.size());
    if (!bytes.empty()) std::memcpy(out, bytes.data(), bytes.size());
  }
  void AppendZeros(size_t count) { std::memset(Extend(count), 0, count); }
  template <class T>
  void AppendFixed(T value) {
    StoreUnaligned(Extend(sizeof(T)), value);
  }

 private:
  void Grow(size_t size);

  std::unique_ptr<char[]> bytes_;
  size_t size_ = 0;
  size_t capacity_ = 0;  // Without the slack.
};

// Copies between Buffers and returns the end of the copy. It uses their slack, so that short values need no
// call.
inline char* CopyWithSlack(std::string_view bytes, char* out) {
  constexpr size_t kShort = 32;
  if (bytes.size() <= kShort) {
    std::memcpy(out, bytes.data(), kShort);  // NOLINT(bugprone-suspicious-stringview-data-usage)
  } else {
    std::memcpy(out, bytes.data(), bytes.size());
  }
  return out + bytes.size();
}

}  // namespace lechwe
