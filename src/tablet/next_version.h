#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "tablet/data_writer.h"
#include "tablet/tablet_state.h"

namespace lechwe {

// A version that is written, and does not count until the log names it.
struct Publication {
  Id tablet = 0;
  VersionRef ref;
  std::shared_ptr<const TabletVersion> version;
  std::vector<std::shared_ptr<HeldObject>> superseded;  // What nothing needs once it does.
};

// Builds the version that follows from a flush, a load or a compaction. Only one may be built on a version at
// a time.
class NextVersion {
 public:
  // The history that is behind the writer's horizon is left out, and so are REDO files that have done their
  // work. Small REDO and UNDO files are merged.
  static Result<NextVersion> Begin(std::shared_ptr<const TabletState> base, DataWriter writer);

  const TabletState& base() const { return *base_; }
  const Schema& schema() const { return base_->layout()->schema(); }
  const DataWriter& writer() const { return writer_; }
  // So far. Its metadata does not list its files yet.
  const TabletVersion& version() const { return version_; }

  // These two return the id that the segment gets. Rows without a time get that of Write.
  uint64_t Append(const NewSegment& segment) { return Insert(version_.segments.size(), segment); }
  uint64_t Insert(size_t position, const NewSegment& segment);
  void AddUndo(std::shared_ptr<const SegmentFile> file) { version_.undos.push_back(std::move(file)); }
  // Takes live rows. Those without a time get that of Write.
  void Delete(std::vector<DeletedRows> deleted);
  // For a compaction, whose outputs have their rows. Returns where the first was.
  size_t RemoveSegments(std::span<const uint64_t> ids);
  // For a file that only this change needs.
  void Consume(std::shared_ptr<HeldObject> object) { superseded_.push_back(std::move(object)); }

  // The version has every change up to this time.
  void CoverThrough(Timestamp time) { version_.metadata.commit_time = time; }
  void NoteLoad(uint64_t log_index) { version_.metadata.log_index = log_index; }

  Result<Publication> Write() &&;

 private:
  NextVersion(std::shared_ptr<const TabletState> base, TabletVersion version, DataWriter writer);

  void ForgetThrough(Timestamp horizon);
  Status MergeDeltas();
  Status MergeUndos();

  std::shared_ptr<const TabletState> base_;
  TabletVersion version_;
  DataWriter writer_;
  std::vector<DeletedRows> deleted_;
  std::vector<std::shared_ptr<HeldObject>> superseded_;
  bool is_compaction_ = false;
};

}  // namespace lechwe
