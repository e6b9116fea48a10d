#include "sql/files/range_fetcher.h"

#include <algorithm>
#include <chrono>

namespace lechwe {
namespace {

constexpr unsigned kRequestsAtOnce = 24;
constexpr uint64_t kMostHeldBytes = 3 * RangeFetcher::kMostAheadBytes;
// A long read holds two such slices at a time.
constexpr uint64_t kSliceBytes = RangeFetcher::kMostAheadBytes / 2;
constexpr std::chrono::milliseconds kPatience{50};

std::unexpected<Error> Cancelled() { return Fail(ErrorKind::kCancelled, "the statement was cancelled"); }

std::unexpected<Error> Shrank(const FoundFile& file) {
  return Fail(ErrorKind::kIo, "{} has changed since it was listed, or is cut short", file.path);
}

}  // namespace

RangeFetcher::RangeFetcher(std::vector<FoundFile> files, const std::atomic<bool>& interrupted)
    : files_(std::move(files)), interrupted_(interrupted), machine_(kRequestsAtOnce) {}

RangeFetcher::~RangeFetcher() { is_closing_ = true; }

RangeFetcher::Piece RangeFetcher::Start(size_t file, uint64_t begin, uint64_t end) {
  std::packaged_task<Result<Buffer>()> task([this, &found = files_[file], begin, end]() -> Result<Buffer> {
    if (is_closing_) return Cancelled();
    Result<Buffer> bytes = found.bucket->ReadRange(found.key, begin, end - begin);
    if (!bytes && bytes.error().kind == ErrorKind::kCorrupt) return Shrank(found);
    return bytes;
  });
  Piece piece{begin, end, task.get_future().share()};
  machine_.get().executor.Submit(std::move(task));
  pieces_.emplace(by_age_.emplace_back(file, end), piece);
  held_bytes_ += end - begin;
  return piece;
}

std::vector<RangeFetcher::Piece> RangeFetcher::Cover(size_t file, uint64_t begin, uint64_t end) {
  std::vector<Piece> cover;
  if (!files_[file].bucket) return cover;
  end = std::min(end, files_[file].size);
  const std::scoped_lock lock(mutex_);
  for (; begin < end; begin = cover.back().end) {
    const auto next = pieces_.upper_bound({file, begin});
    const uint64_t held_from = next != pieces_.end() && next->first.first == file ? next->second.begin : end;
    cover.push_back(held_from <= begin ? next->second
                                       : Start(file, begin, std::min({end, held_from, begin + kPieceBytes})));
  }
  for (; held_bytes_ > kMostHeldBytes; by_age_.pop_front()) {
    const auto oldest = pieces_.extract(by_age_.front());
    held_bytes_ -= oldest.mapped().end - oldest.mapped().begin;
  }
  return cover;
}

Status RangeFetcher::ReadLocal(const FoundFile& file, uint64_t begin, std::span<char> out) {
  const Buffer bytes =
      TRY(TRY(machine_.get().disk.Open(file.path, OpenMode::kRead))->Read(begin, out.size()));
  if (bytes.view().copy(out.data(), out.size()) < out.size()) return Shrank(file);
  return {};
}

Status RangeFetcher::Read(size_t file, uint64_t begin, std::span<char> out) {
  const uint64_t end = begin + out.size();
  if (interrupted_) return Cancelled();
  if (begin > end || end > files_[file].size) return Shrank(files_[file]);
  if (!files_[file].bucket) return ReadLocal(files_[file], begin, out);
  for (uint64_t at = begin; at < end;) {
    const std::vector<Piece> slice = Cover(file, at, std::min(end, at + kSliceBytes));
    Want(file, slice.back().end, std::min(end, slice.back().end + kSliceBytes));
    for (const Piece& piece : slice) {
      while (piece.bytes.wait_for(kPatience) != std::future_status::ready) {
        if (interrupted_) return Cancelled();
      }
      const Result<Buffer>& bytes = piece.bytes.get();
      if (!bytes) return std::unexpected(bytes.error());
      at += bytes->view().copy(&out[at - begin], end - at, at - piece.begin);
    }
  }
  return {};
}

}  // namespace lechwe
