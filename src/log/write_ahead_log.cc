#include "log/write_ahead_log.h"

#include <algorithm>
#include <tuple>

#include "log/log_file.h"

namespace lechwe {
namespace {

constexpr std::string_view kDraftName = "next.tmp";

// The first half of replacing the log in `folder`, if any, with one that holds `first_record` or nothing.
Result<LogEnd> WriteDraft(const Environment& environment, const Path& folder, LogIndex first_index,
                          std::string_view first_record) {
  const Path draft = folder / kDraftName;
  TRY(environment.disk.Remove(draft));
  Result<LogEnd> end =
      LogFileWriter::WriteNew(environment.disk, draft, environment.random.Next(), first_index, first_record);
  if (!end) std::ignore = environment.disk.Remove(draft);
  return end;
}

Result<std::unique_ptr<LogFileWriter>> InstallDraft(Disk& disk, const Path& folder, const LogEnd& end) {
  const Path path = folder / WriteAheadLog::kFileName;
  TRY(disk.Rename(folder / kDraftName, path));
  TRY(disk.SyncDirectory(folder));
  auto file = TRY(disk.Open(path, OpenMode::kOverwrite));
  return std::make_unique<LogFileWriter>(std::move(file), end);
}

Result<std::unique_ptr<LogFileWriter>> RecoverFile(const Environment& environment, const Path& folder,
                                                   const ReplayFn& replay) {
  Disk& disk = environment.disk;
  const Path path = folder / WriteAheadLog::kFileName;
  auto opened = disk.Open(path, OpenMode::kOverwrite);
  if (!opened && opened.error().kind == ErrorKind::kNotFound) {
    const LogEnd end = TRY(WriteDraft(environment, folder, 1, {}));
    return InstallDraft(disk, folder, end);
  }
  auto file = TRY(std::move(opened));
  const LogEnd end = TRY(ReadLogFile(*file, path, replay));
  if (end.offset < TRY(file->Size())) TRY(file->Truncate(end.offset));
  // The last writer may have died before it synced what was just replayed, or the file's name.
  TRY(file->Sync());
  TRY(disk.SyncDirectory(folder));
  auto writer = std::make_unique<LogFileWriter>(std::move(file), end);
  TRY(writer->Seal());
  return writer;
}

}  // namespace

Result<std::unique_ptr<WriteAheadLog>> WriteAheadLog::Open(const Environment& environment, Path folder,
                                                           const ReplayFn& replay) {
  TRY(environment.disk.MakeDirectories(folder));
  TRY(environment.disk.Remove(folder / kDraftName));
  auto file = TRY(RecoverFile(environment, folder, replay));
  return std::unique_ptr<WriteAheadLog>(new WriteAheadLog(environment, std::move(folder), std::move(file)));
}

Status WriteAheadLog::Replay(Disk& disk, const Path& folder, const ReplayFn& replay) {
  const Path path = folder / kFileName;
  auto opened = disk.Open(path, OpenMode::kRead);
  if (!opened && opened.error().kind == ErrorKind::kNotFound) return {};
  const auto file = TRY(std::move(opened));
  TRY(ReadLogFile(*file, path, replay));
  return {};
}

WriteAheadLog::WriteAheadLog(const Environment& environment, Path folder, std::unique_ptr<LogFileWriter> file)
    : environment_(environment),
      folder_(std::move(folder)),
      bytes_(file->bytes()),
      file_(std::move(file)),
      last_enqueued_(file_->next_index() - 1),
      last_durable_(last_enqueued_) {}

WriteAheadLog::~WriteAheadLog() {
  if (!failure_) std::ignore = file_->Close();  // Open would do the same.
}

Status WriteAheadLog::health() const {
  const std::scoped_lock lock(mutex_);
  return CheckHealth();
}

Status WriteAheadLog::CheckHealth() const {
  if (failure_) return FailAt("the database must be opened again after this failure of its log", *failure_);
  return {};
}

Status WriteAheadLog::CheckAcceptable(uint64_t record_bytes) const {
  if (record_bytes == 0 || record_bytes > kMaxRecordBytes) {
    return Fail(ErrorKind::kInvalid, "a log record must hold 1 to {} bytes, not {}", kMaxRecordBytes,
                record_bytes);
  }
  return CheckHealth();
}

Status WriteAheadLog::MakeRoom(uint64_t record_bytes) {
  const std::scoped_lock lock(mutex_);
  TRY(CheckAcceptable(record_bytes));
  return file_->MakeRoom(bytes_ + promised_bytes_ + LogFileWriter::RoomFor(record_bytes));
}

Result<LogIndex> WriteAheadLog::Enqueue(Buffer record) {
  const std::scoped_lock lock(mutex_);
  TRY(CheckAcceptable(record.size()));
  promised_bytes_ += LogFileWriter::RoomFor(record.size());
  queue_.push_back(std::move(record));
  return ++last_enqueued_;
}

// Group commit without a thread of its own: a caller that finds the file idle writes for all who wait.
Status WriteAheadLog::Await(LogIndex index) {
  std::unique_lock lock(mutex_);
  CHECK(index <= last_enqueued_);
  written_.wait(lock, [&] { return index <= last_durable_ || !writing_; });
  if (index > last_durable_ && !failure_) WriteQueue(lock);
  return index <= last_durable_ ? Status() : CheckHealth();
}

Result<LogIndex> WriteAheadLog::Append(std::string_view record) {
  TRY(MakeRoom(record.size()));
  const LogIndex index = TRY(Enqueue(Buffer(record)));
  TRY(Await(index));
  return index;
}

void WriteAheadLog::WriteQueue(std::unique_lock<std::mutex>& lock) {
  const std::vector<Buffer> batch = std::exchange(queue_, {});
  const uint64_t batch_bytes = promised_bytes_;
  writing_ = true;
  lock.unlock();
  // The records are durable whatever becomes of their seal, so its failure concerns only later ones.
  const Status sealed = file_->Append(batch).and_then([&] { return file_->Seal(); });
  lock.lock();
  writing_ = false;
  if (!sealed) failure_ = sealed.error();
  last_durable_ = file_->next_index() - 1;
  bytes_ = file_->bytes();
  promised_bytes_ -= batch_bytes;
  written_.notify_all();
}

Result<LogIndex> WriteAheadLog::Restart(std::string_view first_record) {
  std::unique_lock lock(mutex_);
  written_.wait(lock, [&] { return !writing_; });
  TRY(CheckAcceptable(first_record.size()));
  const LogEnd end = TRY(WriteDraft(environment_, folder_, last_enqueued_ + 1, first_record));
  auto file = InstallDraft(environment_.disk, folder_, end);
  if (!file) {
    failure_ = file.error();
    TRY(CheckHealth());
  }
  file_ = *std::move(file);
  bytes_ = file_->bytes();
  queue_.clear();
  promised_bytes_ = 0;
  return last_durable_ = ++last_enqueued_;
}

}  // namespace lechwe
