#include "tablet/memory_rowset.h"

#include <algorithm>
#include <ranges>

#include "base/hash.h"

namespace lechwe {
namespace {

constexpr uint64_t kBytesPerCommit = 128;
constexpr uint64_t kIndexBytesPerEntry = 40;  // With the empty slots and the outgrown indexes.
constexpr size_t kMinSlots = 16;
constexpr size_t kPrefetchDistance = 16;

uint32_t HashIn(uint64_t slot) { return slot >> 32; }
uint32_t NumberIn(uint64_t slot) { return static_cast<uint32_t>(slot) - 1; }  // kNone for an empty one.

}  // namespace

void Outcome::AppendTo(std::string& outcomes) const {
  const std::array lengths{static_cast<uint32_t>(key.size()), static_cast<uint32_t>(row.size())};
  outcomes.append(reinterpret_cast<const char*>(lengths.data()), kHeaderBytes).append(key).append(row);
}

void MemoryRowset::Add(Commit commit) {
  const uint32_t begin = size();
  uint32_t end = begin;
  const std::string_view outcomes = *commit.outcomes;
  for (const char* bytes = outcomes.begin(); bytes < outcomes.end(); bytes = Outcome::At(bytes).row.end()) {
    const int block = BlockOf(end);
    if (!blocks_[block]) {
      blocks_[block] = std::make_unique_for_overwrite<Entry[]>(size_t{1} << (block + kFirstBlockBits));
    }
    EntryAt(end++) = {bytes, commit.time, kNone};
  }
  if (has_keys_) IndexEntries(begin, end);
  bytes_ += outcomes.size() + kBytesPerCommit +
            ((end - begin) * (sizeof(Entry) + (has_keys_ ? kIndexBytesPerEntry : 0)));
  commits_.push_back(std::move(commit));
  size_.store(end, std::memory_order_release);
}

void MemoryRowset::IndexEntries(uint32_t begin, uint32_t end) {
  Index& index = IndexWithRoomFor(end - begin);
  std::array<uint32_t, kPrefetchDistance> hashes{};
  for (uint32_t number = begin; number < end + kPrefetchDistance; ++number) {
    uint32_t& hash = hashes[number % kPrefetchDistance];
    if (number >= begin + kPrefetchDistance) {
      const uint32_t due = number - kPrefetchDistance;
      Entry& entry = EntryAt(due);
      const auto [position, slot] = Probe(index, entry.outcome().key, hash);
      entry.older = NumberIn(slot);
      keys_ += slot == 0 ? 1 : 0;
      index[position].store((uint64_t{hash} << 32) | (due + 1), std::memory_order_release);
    }
    if (number < end) {
      hash = Hash(EntryAt(number).outcome().key);
      __builtin_prefetch(&index[hash & (index.size() - 1)], 1);
    }
  }
}

MemoryRowset::Index& MemoryRowset::IndexWithRoomFor(size_t more_keys) {
  const size_t slots = std::bit_ceil(std::max(kMinSlots, 2 * (keys_ + more_keys)));
  if (!indexes_.empty() && indexes_.back()->size() >= slots) return *indexes_.back();
  auto grown = std::make_unique<Index>(slots);
  if (!indexes_.empty()) {
    for (const std::atomic<uint64_t>& old : *indexes_.back()) {
      const uint64_t slot = old.load(std::memory_order_relaxed);
      if (slot == 0) continue;
      size_t position = HashIn(slot) & (slots - 1);
      while ((*grown)[position].load(std::memory_order_relaxed) != 0) position = (position + 1) & (slots - 1);
      (*grown)[position].store(slot, std::memory_order_relaxed);
    }
  }
  index_.store(grown.get(), std::memory_order_release);
  return *indexes_.emplace_back(std::move(grown));
}

std::pair<size_t, uint64_t> MemoryRowset::Probe(const Index& index, std::string_view key,
                                                uint32_t hash) const {
  const size_t mask = index.size() - 1;
  for (size_t position = hash & mask;; position = (position + 1) & mask) {
    const uint64_t slot = index[position].load(std::memory_order_acquire);
    if (slot == 0 || (HashIn(slot) == hash && EntryAt(NumberIn(slot)).outcome().key == key))
      return {position, slot};
  }
}

const MemoryRowset::Entry* MemoryRowset::Find(std::string_view key, uint64_t hash, Timestamp time) const {
  const Index* index = index_.load(std::memory_order_acquire);
  if (index == nullptr) return nullptr;
  for (uint32_t number = NumberIn(Probe(*index, key, hash).second); number != kNone;) {
    const Entry& entry = EntryAt(number);
    if (entry.time <= time) return &entry;
    number = entry.older;
  }
  return nullptr;
}

std::shared_ptr<MemoryRowset> MemoryRowset::Between(Timestamp after, Timestamp through) const {
  auto kept = std::make_shared<MemoryRowset>(has_keys_);
  const uint32_t entries = std::max(CountThrough(through), CountThrough(after)) - CountThrough(after);
  if (has_keys_ && entries > 0) kept->IndexWithRoomFor(entries);
  for (const Commit& commit : commits_) {
    if (after < commit.time && commit.time <= through) kept->Add(commit);
  }
  return kept;
}

uint32_t MemoryRowset::CountThrough(Timestamp time) const {
  const auto numbers = std::views::iota(0U, size());
  return std::ranges::upper_bound(numbers, time, {},
                                  [this](uint32_t number) { return EntryAt(number).time; }) -
         numbers.begin();
}

std::vector<Timestamp> MemoryRowset::DeathsWithin(uint32_t begin, uint32_t end) const {
  std::vector<Timestamp> deaths(end - begin);
  for (uint32_t number = begin; number < end; ++number) {
    const Entry& entry = EntryAt(number);
    if (entry.older != kNone && entry.older >= begin) deaths[entry.older - begin] = entry.time;
  }
  return deaths;
}

}  // namespace lechwe
