#include "tablet/replacement.h"

#include <algorithm>

#include "segment/key_cursor.h"
#include "tablet/deletions.h"

namespace lechwe {
namespace {

struct Source {
  const LiveSegment* segment;  // Later segments have higher addresses.
  KeyCursor keys;
  std::vector<uint64_t> replaced;  // A bitmap; empty until the first.

  void MarkReplaced(uint32_t row) {
    replaced.resize(WordsFor(segment->file->ref().rows));
    SetBit(replaced.data(), row);
  }
};

bool Overlap(const Source& a, const Source& b) {
  return &a != &b && a.keys.first_key() <= b.keys.last_key() && b.keys.first_key() <= a.keys.last_key();
}

// Looks ascending keys up in the segments whose range they are passing through.
class OldSegments {
 public:
  explicit OldSegments(std::span<Source> sources) {
    for (Source& source : sources) waiting_.push_back(&source);
    std::ranges::sort(waiting_, std::greater(),
                      [](const Source* source) { return source->keys.first_key(); });
  }

  Status Replace(std::string_view key) {
    for (; !waiting_.empty() && waiting_.back()->keys.first_key() <= key; waiting_.pop_back()) {
      active_.push_back(waiting_.back());
    }
    std::erase_if(active_, [&](const Source* source) { return source->keys.last_key() < key; });
    if (active_.empty()) return {};
    const uint64_t hash = Hash(key);
    for (Source* source : active_) {
      const std::optional<uint32_t> row = TRY(source->keys.Find(key, hash));
      if (!row || !source->segment->IsLive(*row)) continue;
      source->MarkReplaced(*row);
      break;
    }
    return {};
  }

 private:
  std::vector<Source*> waiting_;
  std::vector<Source*> active_;
};

// Goes through the keys of the new segments in order. The latest copy of each replaces the others.
Status Merge(std::vector<Source*> heap, OldSegments old) {
  const auto comes_later = [](const Source* a, const Source* b) {
    const std::strong_ordering order = a->keys.key() <=> b->keys.key();
    return order != 0 ? order > 0 : a->segment < b->segment;
  };
  for (Source* source : heap) TRY(source->keys.Next());
  std::ranges::make_heap(heap, comes_later);
  std::string previous;
  for (bool is_first = true; !heap.empty(); is_first = false) {
    std::ranges::pop_heap(heap, comes_later);
    Source& source = *heap.back();
    if (!is_first && source.keys.key() == previous) {
      source.MarkReplaced(source.keys.row());
    } else {
      previous = source.keys.key();
      TRY(old.Replace(previous));
    }
    if (TRY(source.keys.Next())) {
      std::ranges::push_heap(heap, comes_later);
    } else {
      heap.pop_back();
    }
  }
  return {};
}

}  // namespace

Result<Replacement> FindReplacedRows(const Schema& schema, std::span<const LiveSegment> segments,
                                     size_t first_new) {
  TRY(OpenTogether(segments));
  std::vector<Source> sources;
  for (const LiveSegment& segment : segments) {
    if (segment.live_rows > 0) {
      sources.emplace_back(&segment, TRY(KeyCursor::Open(*TRY(segment.file->Open()), schema)));
    }
  }
  const size_t old_count = sources.size() - (segments.size() - first_new);
  std::vector<Source*> overlapping;
  for (Source& source : std::span(sources).subspan(old_count)) {
    if (std::ranges::any_of(sources, [&](const Source& other) { return Overlap(source, other); })) {
      overlapping.push_back(&source);
    }
  }
  TRY(Merge(std::move(overlapping), OldSegments(std::span(sources).first(old_count))));

  Replacement replacement;
  for (const Source& source : sources) {
    replacement.deleted.push_back(ToDeletedRows(source.segment->file->id(), source.replaced));
    replacement.rows += CountRows(replacement.deleted.back());
  }
  return replacement;
}

}  // namespace lechwe
