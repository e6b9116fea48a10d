#include "log/write_ahead_log.h"

#include <algorithm>
#include <tuple>

#include "log/log_file.h"

namespace lechwe {
namespace {

constexpr std::string_view kDraftName = "next.tmp";

// Atomically replaces the log in `folder`, if any, with one that holds `first_record` or nothing.
Result<std::unique_ptr<LogFileWriter>> InstallFile(const Environment& environment, const Path& folder,
                                                   LogIndex first_index, std::string_view first_record) {
  Disk& disk = environment.disk;
  const Path path = folder / WriteAheadLog::kFileName;
  const Path draft = folder / kDraftName;
  const LogEnd end =
      TRY(LogFileWriter::WriteNew(disk, draft, environment.random.Next(), first_index, first_record));
  TRY(disk.Rename(draft, path));
  TRY(disk.SyncDirectory(folder));
  auto file = TRY(disk.Open(path, OpenMode::kAppend));
  return std::make_unique<LogFileWriter>(std::move(file), end);
}

Result<std::unique_ptr<LogFileWriter>> RecoverFile(const Environment& environment, const Path& folder,
                                                   const ReplayFn& replay) {
  Disk& disk = environment.disk;
  const Path path = folder / WriteAheadLog::kFileName;
  auto opened = disk.Open(path, OpenMode::kAppend);
  if (!opened && opened.error().kind == ErrorKind::kNotFound) return InstallFile(environment, folder, 1, {});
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

struct WriteAheadLog::Request {
  std::string_view record;
  bool restarts;
  std::optional<Result<LogIndex>> result;  // Set, under the mutex, by whichever thread serves it.
};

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
  bool refused = false;
  const Result<LogEnd> end = ReadLogFile(*file, path, [&](LogIndex index, std::string_view record) {
    Status replayed = replay(index, record);
    refused = !replayed;
    return replayed;
  });
  if (end) return {};
  // A writer that drops a torn tail and appends between two of our reads makes a sound file look damaged.
  if (!refused && end.error().kind == ErrorKind::kCorrupt &&
      ReadLogFile(*file, path, [](LogIndex, std::string_view) { return Status(); })) {
    return Fail(ErrorKind::kBusy, "{} was recovered by a writer while it was being read", path.native());
  }
  return std::unexpected(end.error());
}

WriteAheadLog::WriteAheadLog(const Environment& environment, Path folder, std::unique_ptr<LogFileWriter> file)
    : environment_(environment), folder_(std::move(folder)), file_(std::move(file)), bytes_(file_->bytes()) {}

WriteAheadLog::~WriteAheadLog() {
  if (!failure_) std::ignore = file_->Close();  // Only the last seal is at stake, and Open writes it again.
}

Result<LogIndex> WriteAheadLog::Append(std::string_view record) {
  return Submit({.record = record, .restarts = false});
}

Result<LogIndex> WriteAheadLog::Restart(std::string_view first_record) {
  return Submit({.record = first_record, .restarts = true});
}

// Group commit without a thread of its own: a caller that finds the file idle writes for all who wait.
Result<LogIndex> WriteAheadLog::Submit(Request request) {
  if (request.record.empty() || request.record.size() > kMaxRecordBytes) {
    return Fail(ErrorKind::kInvalid, "a log record must hold 1 to {} bytes, not {}", kMaxRecordBytes,
                request.record.size());
  }
  std::unique_lock lock(mutex_);
  queue_.push_back(&request);
  served_.wait(lock, [&] { return request.result || !writing_; });
  if (!request.result) ServeQueue(lock);
  return *std::move(request.result);
}

void WriteAheadLog::ServeQueue(std::unique_lock<std::mutex>& lock) {
  const std::vector<Request*> batch = std::exchange(queue_, {});
  LogIndex index = file_->next_index();
  Status written;
  if (failure_) {
    written = FailAt("the database must be opened again after this failure of its log", *failure_);
  } else {
    writing_ = true;
    lock.unlock();
    written = Write(batch);
    // The records are durable whatever becomes of their seal, so its failure concerns only later calls.
    const Status sealed = written.and_then([&] { return file_->Seal(); });
    bytes_ = file_->bytes();
    lock.lock();
    writing_ = false;
    if (!sealed) failure_ = sealed.error();
  }
  for (Request* request : batch) request->result = written.transform([&] { return index++; });
  served_.notify_all();
}

Status WriteAheadLog::Write(const std::vector<Request*>& batch) {
  // Only the last restart matters: it drops all that comes before it.
  const auto appends = std::find_if(batch.rbegin(), batch.rend(), std::mem_fn(&Request::restarts)).base();
  if (appends != batch.begin()) {
    const auto restart = appends - 1;
    const LogIndex index = file_->next_index() + (restart - batch.begin());
    file_ = TRY(InstallFile(environment_, folder_, index, (*restart)->record));
  }
  std::vector<std::string_view> records(batch.end() - appends);
  std::transform(appends, batch.end(), records.begin(), std::mem_fn(&Request::record));
  return records.empty() ? Status() : file_->Append(records);
}

}  // namespace lechwe
