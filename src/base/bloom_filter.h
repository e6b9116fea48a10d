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
    void Add(uint64_t hash) { words_.As<uint64_t>()[WordOf(hash, words_.size())] |= BitsOf(hash); }
    Buffer Finish() && { return std::move(words_); }

   private:
    Buffer words_;
  };

  explicit BloomFilter(std::shared_ptr<const Buffer> words) : words_(std::move(words)) {}

  bool MayContain(uint64_t hash) const { return Admits(WordFor(hash), hash); }
  void Prefetch(uint64_t hash) const { __builtin_prefetch(&WordFor(hash)); }

  // For filters that lie elsewhere: which word of a filter of `bytes` bytes to read, and its verdict.
  static size_t WordOf(uint64_t hash, size_t bytes) { return ((hash >> 32) * (bytes / 8)) >> 32; }
  static bool Admits(uint64_t word, uint64_t hash) { return (BitsOf(hash) & ~word) == 0; }

 private:
  const uint64_t& WordFor(uint64_t hash) const {
    return words_->As<uint64_t>()[WordOf(hash, words_->size())];
  }
  static uint64_t BitsOf(uint64_t hash) {
    const auto bit = [hash](int field) { return uint64_t{1} << ((hash >> (6 * field)) & 63); };
    return bit(0) | bit(1) | bit(2) | bit(3);
  }

  std::shared_ptr<const Buffer> words_;
};

}  // namespace lechwe
