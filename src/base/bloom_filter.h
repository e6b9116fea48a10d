#pragma once

#include <cstdint>
#include <memory>
#include <utility>

#include "base/bits.h"
#include "base/buffer.h"

namespace lechwe {

// A Bloom filter that keeps all of a key's bits in one word, so that a look-up is one memory access.
// At 12 bits a key, about 1% of absent keys pass.
class BloomFilter {
 public:
  class Builder {
   public:
    Builder(size_t keys, size_t bits_per_key) { words_.AppendZeros(8 * (WordsFor(keys * bits_per_key) + 1)); }
    void Add(uint64_t hash) { words_.As<uint64_t>()[WordOf(hash, words_)] |= BitsOf(hash); }
    Buffer Finish() && { return std::move(words_); }

   private:
    Buffer words_;
  };

  explicit BloomFilter(std::shared_ptr<const Buffer> words) : words_(std::move(words)) {}

  bool MayContain(uint64_t hash) const {
    return (BitsOf(hash) & ~words_->As<uint64_t>()[WordOf(hash, *words_)]) == 0;
  }

 private:
  static size_t WordOf(uint64_t hash, const Buffer& words) {
    return ((hash >> 32) * (words.size() / 8)) >> 32;
  }
  static uint64_t BitsOf(uint64_t hash) {
    const auto bit = [hash](int field) { return uint64_t{1} << ((hash >> (6 * field)) & 63); };
    return bit(0) | bit(1) | bit(2) | bit(3);
  }

  std::shared_ptr<const Buffer> words_;
};

}  // namespace lechwe
