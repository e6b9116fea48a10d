#pragma once

#include <algorithm>
#include <span>
#include <streambuf>
#include <string>

namespace lechwe::s3 {

// Takes the body of a reply straight into the caller's memory, or into its own if that is too small. It can
// be read as well, since the SDK parses an error from the same stream.
class ReplyBuffer final : public std::streambuf {
 public:
  explicit ReplyBuffer(std::span<char> into) : into_(into) {}

  size_t size() const { return size_; }
  std::string TakeOverflow() { return std::move(overflow_); }

 private:
  std::streamsize xsputn(const char* bytes, std::streamsize count) override {
    if (size_ + count <= into_.size()) {
      std::copy_n(bytes, count, into_.data() + size_);
    } else {
      if (overflow_.empty()) overflow_.assign(into_.begin(), into_.begin() + size_);
      overflow_.append(bytes, count);
    }
    size_ += count;
    ReadFrom(gptr() - eback());
    return count;
  }

  int_type overflow(int_type next) override {
    const char byte = traits_type::to_char_type(next);
    if (next != traits_type::eof()) xsputn(&byte, 1);
    return traits_type::not_eof(next);
  }

  pos_type seekoff(off_type offset, std::ios::seekdir origin, std::ios::openmode which) override {
    const auto end = static_cast<off_type>(size_);
    const bool is_reading = (which & std::ios::in) != 0;
    if (origin == std::ios::cur) offset += is_reading ? gptr() - eback() : end;
    if (origin == std::ios::end) offset += end;
    if (offset < (is_reading ? 0 : end) || offset > end) return -1;
    if (is_reading) ReadFrom(offset);
    return offset;
  }

  pos_type seekpos(pos_type position, std::ios::openmode which) override {
    return seekoff(position, std::ios::beg, which);
  }

  void ReadFrom(off_type offset) {
    char* first = overflow_.empty() ? into_.data() : overflow_.data();
    setg(first, first + offset, first + size_);
  }

  std::span<char> into_;
  std::string overflow_;
  size_t size_ = 0;
};

}  // namespace lechwe::s3
