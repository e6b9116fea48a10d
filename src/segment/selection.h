#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include <span>

#include "base/bits.h"
#include "segment/kernels.h"

namespace lechwe {

// Part of the format: a page's work fits in fixed arrays on the stack.
inline constexpr size_t kMaxPageRows = 8192;

// One item for each row of a page, and room for the kernels' overrun and for a string page's last offset.
template <class T>
using PageArray = std::array<T, kMaxPageRows + (2 * kernels::kLanes)>;
using PageBits = std::array<uint64_t, WordsFor(kMaxPageRows) + 2>;

// The rows of one page that a scan still wants.
class Selection {
 public:
  explicit Selection(size_t size = 0) { SelectAll(size); }

  void SelectAll(size_t size) {
    size_ = count_ = size;
    is_listed_ = false;
    std::fill_n(bits_.begin(), size / 64, ~uint64_t{0});
    bits_[size / 64] = LowBits(size % 64);
  }

  void Clear() {
    std::fill_n(bits_.begin(), words(), 0);
    SetCount(0);
  }
  // Keeps the rows whose bit is set.
  void Intersect(const uint64_t* bits) { SetCount(kernels::Intersect(bits_.data(), bits, words())); }
  // Keeps the n-th selected row if bit n is set.
  void Refine(const PageBits& verdicts) { SetCount(kernels::Refine(bits_.data(), verdicts.data(), words())); }

  size_t size() const { return size_; }
  size_t words() const { return WordsFor(size_); }
  size_t count() const { return count_; }
  const uint64_t* bits() const { return bits_.data(); }

  // Ascending.
  std::span<const uint32_t> rows() const {
    if (!is_listed_) kernels::ListBits(bits_.data(), words(), count_, rows_.data());
    is_listed_ = true;
    return {rows_.data(), count_};
  }

 private:
  void SetCount(size_t count) {
    is_listed_ = is_listed_ && count == count_;
    count_ = count;
  }

  size_t size_ = 0;
  size_t count_ = 0;
  PageBits bits_{};
  mutable bool is_listed_ = false;
  mutable PageArray<uint32_t> rows_;
};

// Which values of a block to read: a view of a Selection or of a list, or all up to some count.
class Picks {
 public:
  static Picks All(size_t count) { return Picks(count); }
  // NOLINTNEXTLINE(google-explicit-constructor)
  Picks(const Selection& selection)
      : count_(selection.count()), is_all_(count_ == selection.size()), selection_(&selection) {}
  // In any order, and with repeats.
  explicit Picks(std::span<const uint32_t> rows) : count_(rows.size()), list_(rows.data()) {}

  size_t count() const { return count_; }
  bool is_all() const { return is_all_; }
  // Null for a list.
  const Selection* selection() const { return selection_; }
  // Requires: not is_all().
  std::span<const uint32_t> rows() const {
    return selection_ != nullptr ? selection_->rows() : std::span(list_, count_);
  }

 private:
  explicit Picks(size_t count) : count_(count), is_all_(true) {}

  size_t count_;
  bool is_all_ = false;
  const Selection* selection_ = nullptr;
  const uint32_t* list_ = nullptr;
};

}  // namespace lechwe
