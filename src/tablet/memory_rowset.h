#pragma once

#include <array>
#include <atomic>
#include <bit>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/buffer.h"
#include "base/timestamp.h"

namespace lechwe {

// What a write made of one key. In the log and in memory it is the two lengths, in 32 bits each, and then the
// two strings.
struct Outcome {
  static constexpr size_t kHeaderBytes = 2 * sizeof(uint32_t);

  std::string_view key;  // Encoded. Empty in a DUPLICATE KEY table.
  std::string_view row;  // Packed. Empty if the row was deleted.

  static Outcome At(const char* bytes) {
    const std::string_view key(bytes + kHeaderBytes, LoadUnaligned<uint32_t>(bytes));
    return {key, {key.end(), LoadUnaligned<uint32_t>(bytes + sizeof(uint32_t))}};
  }
  void AppendTo(std::string& outcomes) const;
};

// The writes to a tablet that its version does not have, in the order of their times, with a hash index by
// key. It only grows, so a reader of an earlier time needs no lock: one thread adds while any number read.
class MemoryRowset {
 public:
  static constexpr uint32_t kNone = UINT32_MAX;

  struct Commit {
    Timestamp time;
    std::shared_ptr<const std::string> outcomes;
  };

  struct Entry {
    const char* bytes;
    Timestamp time;
    uint32_t older;  // The entry before this one with its key, or kNone.

    Outcome outcome() const { return Outcome::At(bytes); }
  };

  explicit MemoryRowset(bool has_keys) : has_keys_(has_keys) {}

  // These are for the adding thread. Times ascend.
  void Add(Commit commit);
  const std::vector<Commit>& commits() const { return commits_; }
  // A rowset of the commits with after < time <= through. It shares their bytes.
  std::shared_ptr<MemoryRowset> Between(Timestamp after, Timestamp through) const;

  bool has_keys() const { return has_keys_; }
  uint64_t bytes() const { return bytes_.load(std::memory_order_relaxed); }
  uint32_t size() const { return size_.load(std::memory_order_acquire); }
  const Entry& operator[](uint32_t number) const { return EntryAt(number); }
  // How many entries there are up to that time.
  uint32_t CountThrough(Timestamp time) const;

  // The key's latest entry up to that time, or null. `hash` is Hash(key).
  const Entry* Find(std::string_view key, uint64_t hash, Timestamp time) const;

  // For each entry of [begin, end), the time of the next one in that range with its key, or zero.
  std::vector<Timestamp> DeathsWithin(uint32_t begin, uint32_t end) const;

 private:
  static constexpr int kFirstBlockBits = 4;

  // Open addressing. A slot holds 32 bits of a key's hash above its latest entry's number plus one.
  using Index = std::vector<std::atomic<uint64_t>>;

  // Each block is twice the one before, so entries never move.
  static int BlockOf(uint32_t number) { return std::bit_width((number >> kFirstBlockBits) + 1) - 1; }
  Entry& EntryAt(uint32_t number) const {
    const int block = BlockOf(number);
    return blocks_[block][number - (((1U << block) - 1) << kFirstBlockBits)];
  }

  // The slot that has the key, or the empty one where it would go; and what that slot held.
  std::pair<size_t, uint64_t> Probe(const Index& index, std::string_view key, uint32_t hash) const;
  Index& IndexWithRoomFor(size_t more_keys);
  void IndexEntries(uint32_t begin, uint32_t end);

  const bool has_keys_;
  std::vector<Commit> commits_;
  std::array<std::unique_ptr<Entry[]>, 32 - kFirstBlockBits> blocks_;
  std::atomic<uint32_t> size_ = 0;
  std::atomic<uint64_t> bytes_ = 0;
  size_t keys_ = 0;
  std::vector<std::unique_ptr<Index>> indexes_;  // Outgrown ones stay, for readers that are still in them.
  std::atomic<const Index*> index_ = nullptr;
};

}  // namespace lechwe
