#include "store/disk_cache.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <deque>
#include <list>
#include <map>
#include <mutex>
#include <ranges>
#include <vector>

#include "base/bits.h"
#include "base/hash.h"

namespace lechwe {
namespace {

constexpr uint64_t kBlockBytes = 4096;
constexpr uint64_t kTrialShare = 5;  // One part in so many of a full cache is for newcomers.
constexpr size_t kMaxOpenFiles = 128;
constexpr size_t kMaxGhosts = 1 << 16;
constexpr int64_t kFullDiskMicros = 60'000'000;

// In a full cache, data is on trial until it is read again, so one scan or load displaces little but itself.
// Indexes give way only to other indexes.
enum Queue : uint8_t { kTrial, kMain, kIndex };
constexpr std::string_view kQueueLetters = "tmi";

// One file, named <key>@<offset>-<serial><the letter of its first queue>.
struct Entry {
  uint64_t charge() const { return std::max<uint64_t>(CeilDiv(size, kBlockBytes), 1) * kBlockBytes; }
  std::string FileName() const { return std::format("{}@{}-{}{}", key, offset, serial, letter); }

  std::string key;
  uint64_t offset = 0;
  uint64_t size = 0;
  uint64_t serial = 0;
  char letter = 0;

  // The cache's mutex guards the rest.
  Queue queue = kTrial;
  std::list<std::shared_ptr<Entry>>::iterator place;
  uint64_t bytes_read = 0;
  bool is_written = false;
  bool is_removed = false;
  std::shared_ptr<File> file;  // While it is among the latest that were opened.
};
using Entries = std::vector<std::shared_ptr<Entry>>;

std::shared_ptr<Entry> ParseEntry(const DirectoryEntry& file) {
  const size_t at = file.name.rfind('@');
  if (file.is_directory || at == std::string::npos || !kQueueLetters.contains(file.name.back()))
    return nullptr;
  auto entry = std::make_shared<Entry>(Entry{
      .key = file.name.substr(0, at), .size = file.size, .letter = file.name.back(), .is_written = true});
  const char* const end = file.name.data() + file.name.size();
  const char* const dash = std::from_chars(file.name.data() + at + 1, end, entry->offset).ptr;
  std::from_chars(dash + 1, end, entry->serial);
  return entry->FileName() == file.name ? entry : nullptr;
}

// The ranges that have lately failed their trial. One that comes back has been read twice.
class Ghosts {
 public:
  void Add(const Entry& entry, uint64_t most_bytes) {
    const Start start(Hash(entry.key), entry.offset);
    if (!sizes_.emplace(start, entry.size).second) return;
    order_.push_back(start);
    bytes_ += entry.size;
    for (; bytes_ > most_bytes || order_.size() > kMaxGhosts; order_.pop_front()) {
      bytes_ -= sizes_.extract(order_.front()).mapped();
    }
  }

  // Requests are seldom cut alike twice, so it goes by the middle.
  bool Haunt(std::string_view key, ObjectPart part) const {
    const Start middle(Hash(key), part.offset + (part.size / 2));
    const auto after = sizes_.upper_bound(middle);
    if (after == sizes_.begin()) return false;
    const auto& [start, size] = *std::prev(after);
    return start.first == middle.first && start.second + size > middle.second;
  }

 private:
  using Start = std::pair<uint64_t, uint64_t>;  // A key's hash, and an offset.

  std::map<Start, uint64_t> sizes_;
  std::deque<Start> order_;
  uint64_t bytes_ = 0;
};

class FolderCache final : public DiskCache {
 public:
  FolderCache(const Environment& environment, Path folder, uint64_t capacity)
      : disk_(environment.disk), clock_(environment.clock), folder_(std::move(folder)), capacity_(capacity) {
    Entries found;
    for (const DirectoryEntry& file : disk_.List(folder_).value_or(std::vector<DirectoryEntry>())) {
      if (std::shared_ptr<Entry> entry = ParseEntry(file)) found.push_back(std::move(entry));
    }
    std::ranges::sort(found, {}, &Entry::serial);
    for (const auto& entry : found) Link(entry, static_cast<Queue>(kQueueLetters.find(entry->letter)));
    if (!found.empty()) next_serial_ = found.back()->serial + 1;
    RemoveFiles(EvictDownTo(capacity_));
  }

  bool Put(std::string_view key, ObjectPart part, std::string_view bytes, Source source) override {
    const auto entry = std::make_shared<Entry>(std::string(key), part.offset, bytes.size());
    std::unique_lock lock(mutex_);
    if (FindAndRaise(key, part)) return true;
    const uint64_t limit = clock_.SteadyMicros() < full_until_ ? full_limit_ : capacity_;
    if (entry->charge() + (part.worth == Worth::kIndex ? 0 : bytes_[kIndex]) > limit) return false;
    Entries removed = Admit(entry, part, limit);
    if (source == Source::kReader) entry->bytes_read = entry->size;
    lock.unlock();
    RemoveFiles(std::exchange(removed, {}));

    const Result<std::unique_ptr<File>> file = CreateFile(*entry);
    const bool is_written = file && (*file)->Append(bytes);
    lock.lock();
    if (is_written && !entry->is_removed) return entry->is_written = true;
    Unlink(entry);
    if (file && !is_written) removed = GiveRoomBack();
    lock.unlock();
    removed.push_back(entry);
    RemoveFiles(removed);
    return false;
  }

  std::optional<Buffer> Read(std::string_view key, ObjectPart part, const SoundnessTest& is_sound) override {
    std::unique_lock lock(mutex_);
    while (const std::shared_ptr<Entry> entry = FindAndRaise(key, part)) {
      const uint64_t size = part.size == kWhole ? entry->size : part.size;
      // The chunks of one pass are not uses again.
      entry->bytes_read += size;
      Requeue(entry, entry->bytes_read > entry->size ? std::max(entry->queue, kMain) : entry->queue);
      std::shared_ptr<File> file = entry->file;
      lock.unlock();
      if (!file) file = OpenFile(entry);
      if (file) {
        Result<Buffer> bytes = file->Read(part.offset - entry->offset, size);
        if (bytes && bytes->size() == size && is_sound(bytes->view())) return *std::move(bytes);
      }
      RemoveFiles({entry});
      lock.lock();
      Unlink(entry);
    }
    return std::nullopt;
  }

  bool Has(std::string_view key, ObjectPart part) override {
    const std::scoped_lock lock(mutex_);
    return FindAndRaise(key, part) != nullptr;
  }

  void Forget(std::string_view prefix) override {
    Entries removed;
    std::unique_lock lock(mutex_);
    for (auto at = objects_.lower_bound(prefix); at != objects_.end() && at->first.starts_with(prefix);
         ++at) {
      removed.append_range(std::views::values(at->second));
    }
    for (const auto& entry : removed) Unlink(entry);
    lock.unlock();
    RemoveFiles(removed);
  }

  uint64_t bytes() const override {
    const std::scoped_lock lock(mutex_);
    return Total();
  }
  uint64_t capacity() const override { return capacity_; }

 private:
  Result<std::unique_ptr<File>> CreateFile(const Entry& entry) {
    const Path path = folder_ / entry.FileName();
    auto file = disk_.Open(path, OpenMode::kCreate);
    if (file || file.error().kind != ErrorKind::kNotFound) return file;
    TRY(disk_.MakeDirectories(folder_));
    return disk_.Open(path, OpenMode::kCreate);
  }

  // Null on failure.
  std::shared_ptr<File> OpenFile(const std::shared_ptr<Entry>& entry) {
    auto opened = disk_.Open(folder_ / entry->FileName(), OpenMode::kRead);
    if (!opened) return nullptr;
    const std::scoped_lock lock(mutex_);
    if (entry->is_removed || entry->file) return *std::move(opened);
    if (open_.size() == kMaxOpenFiles) {
      open_.front()->file.reset();
      open_.pop_front();
    }
    open_.push_back(entry);
    return entry->file = *std::move(opened);
  }

  // One that stays behind is found by the next Open.
  void RemoveFiles(const Entries& entries) {
    for (const auto& entry : entries) std::ignore = disk_.Remove(folder_ / entry->FileName());
  }

  // The rest require the mutex. Those that return entries leave their files to be removed without it.

  uint64_t Total() const { return bytes_[kTrial] + bytes_[kMain] + bytes_[kIndex]; }

  static Queue QueueFor(Worth worth) {
    if (worth == Worth::kIndex) return kIndex;
    return worth == Worth::kAskedFor ? kMain : kTrial;
  }

  // An entry that has all of the part, raised to its worth. Null if there is none.
  std::shared_ptr<Entry> FindAndRaise(std::string_view key, ObjectPart part) {
    const auto object = objects_.find(key);
    if (object == objects_.end()) return nullptr;
    for (auto at = object->second.upper_bound(part.offset); at != object->second.begin();) {
      const std::shared_ptr<Entry>& entry = (--at)->second;
      const bool is_long_enough =
          part.size == kWhole || entry->offset + entry->size >= part.offset + part.size;
      if (!entry->is_written || !is_long_enough) continue;
      if (part.worth != Worth::kData) Requeue(entry, std::max(entry->queue, QueueFor(part.worth)));
      return entry;
    }
    return nullptr;
  }

  Entries Admit(const std::shared_ptr<Entry>& entry, ObjectPart part, uint64_t limit) {
    const Queue queue = std::max(QueueFor(part.worth), ghosts_.Haunt(entry->key, part) ? kMain : kTrial);
    const bool takes_spare_room =
        queue == kTrial && Total() + entry->charge() <= limit - (limit / kTrialShare);
    Entries removed = EvictDownTo(limit - entry->charge());
    entry->serial = next_serial_++;
    Link(entry, takes_spare_room ? kMain : queue);
    entry->letter = kQueueLetters[entry->queue];
    // It has proved nothing, so it is the first of its queue to go.
    if (takes_spare_room) queues_[kMain].splice(queues_[kMain].begin(), queues_[kMain], entry->place);
    return removed;
  }

  Entries EvictDownTo(uint64_t limit) {
    Entries removed;
    while (Total() > limit) {
      Queue queue = bytes_[kTrial] >= limit / kTrialShare || queues_[kMain].empty() ? kTrial : kMain;
      if (queues_[queue].empty()) queue = queues_[kMain].empty() ? kIndex : kMain;
      const std::shared_ptr<Entry>& victim = removed.emplace_back(queues_[queue].front());
      if (queue == kTrial) ghosts_.Add(*victim, capacity_);
      Unlink(victim);
    }
    return removed;
  }

  // The disk seems full, and the log on it needs room more than a cache does.
  Entries GiveRoomBack() {
    full_limit_ = Total() - (Total() / 8);
    full_until_ = clock_.SteadyMicros() + kFullDiskMicros;
    return EvictDownTo(full_limit_);
  }

  void Link(const std::shared_ptr<Entry>& entry, Queue queue) {
    objects_[entry->key].emplace(entry->offset, entry);
    entry->queue = queue;
    entry->place = queues_[queue].insert(queues_[queue].end(), entry);
    bytes_[queue] += entry->charge();
  }

  void Requeue(const std::shared_ptr<Entry>& entry, Queue queue) {
    bytes_[entry->queue] -= entry->charge();
    bytes_[queue] += entry->charge();
    queues_[queue].splice(queues_[queue].end(), queues_[entry->queue], entry->place);
    entry->queue = queue;
  }

  void Unlink(const std::shared_ptr<Entry>& entry) {
    if (std::exchange(entry->is_removed, true)) return;
    entry->file.reset();
    bytes_[entry->queue] -= entry->charge();
    queues_[entry->queue].erase(entry->place);
    const auto object = objects_.find(entry->key);
    auto at = object->second.lower_bound(entry->offset);
    while (at->second != entry) ++at;
    object->second.erase(at);
    if (object->second.empty()) objects_.erase(object);
  }

  Disk& disk_;
  Clock& clock_;
  const Path folder_;
  const uint64_t capacity_;

  mutable std::mutex mutex_;  // Guards the rest.
  // By key and offset. An object's entries may overlap.
  std::map<std::string, std::multimap<uint64_t, std::shared_ptr<Entry>>, std::less<>> objects_;
  std::array<std::list<std::shared_ptr<Entry>>, 3> queues_;  // The front goes first.
  std::array<uint64_t, 3> bytes_{};
  Ghosts ghosts_;
  std::deque<std::shared_ptr<Entry>> open_;
  uint64_t next_serial_ = 0;
  uint64_t full_limit_ = 0;  // Takes the place of the capacity until `full_until_`.
  int64_t full_until_ = 0;
};

}  // namespace

std::unique_ptr<DiskCache> DiskCache::Open(const Environment& environment, Path folder,
                                           uint64_t capacity_bytes) {
  return std::make_unique<FolderCache>(environment, std::move(folder), capacity_bytes);
}

}  // namespace lechwe
