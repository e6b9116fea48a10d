#include "api/statement.h"

#include <chrono>

namespace lechwe::api {
namespace {

constexpr size_t kQueueBytes = 4 << 20;
// A Session forgets a Cancel that came before its statement began, so it is repeated.
constexpr std::chrono::milliseconds kCancelInterval(1);

std::unexpected<Error> Cancelled() { return Fail(ErrorKind::kCancelled, "the statement was cancelled"); }

}  // namespace

Statement::Statement(Handle& handle, std::unique_ptr<Session> session, std::string text,
                     std::vector<Parameter> parameters)
    : handle_(handle),
      session_(std::move(session)),
      text_(std::move(text)),
      parameters_(std::move(parameters)),
      thread_([this] {
        Result<StatementSummary> outcome = Execute();
        const std::scoped_lock lock(mutex_);
        outcome_ = std::move(outcome);
        changed_.notify_all();
      }) {}

Statement::~Statement() {
  Cancel();
  Await();
  thread_.join();
  handle_.ReturnSession(std::move(session_));
}

Result<StatementSummary> Statement::Execute() {
  try {
    return session_->Execute(text_, *this, parameters_);
  } catch (const std::bad_alloc&) {
    return Fail(ErrorKind::kInvalid, "the statement ran out of memory");
  }
}

Status Statement::Begin(std::span<const ResultColumn> columns) {
  const std::scoped_lock lock(mutex_);
  for (const ResultColumn& column : columns) heading_.emplace_back(column.name, ToPublic(column.type));
  return {};
}

Status Statement::Write(const RowBatch& rows) {
  RowBatch copy;
  for (const Column& column : rows) copy.emplace_back(column.layout()).AppendColumn(column);
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return is_cancelled_ || queued_bytes_ < kQueueBytes; });
  if (is_cancelled_) return Cancelled();
  queued_bytes_ += MemoryBytes(copy);
  batches_.push_back(std::move(copy));
  changed_.notify_all();
  return {};
}

void Statement::Cancel() {
  const std::scoped_lock lock(mutex_);
  is_cancelled_ = true;
  if (!outcome_) session_->Cancel();
  changed_.notify_all();
}

std::unique_lock<std::mutex> Statement::Await() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return outcome_ || is_cancelled_ || !batches_.empty(); });
  while (is_cancelled_ && !outcome_) {
    session_->Cancel();
    changed_.wait_for(lock, kCancelInterval);
  }
  return lock;
}

// A change that was committed all the same is reported as done.
Result<Statement::Start> Statement::AwaitStart() {
  const auto lock = Await();
  if (!batches_.empty() && !is_cancelled_) return Start{heading_};
  const StatementSummary summary = TRY(auto(*outcome_));
  return Start{heading_, summary.affected_rows, session_->current_database(), session_->waits_for_bucket()};
}

Result<std::optional<RowBatch>> Statement::Next() {
  const auto lock = Await();
  if (is_cancelled_) return Cancelled();
  if (batches_.empty()) {
    TRY(auto(*outcome_));
    return std::nullopt;
  }
  RowBatch rows = std::move(batches_.front());
  batches_.pop_front();
  queued_bytes_ -= MemoryBytes(rows);
  changed_.notify_all();
  return rows;
}

}  // namespace lechwe::api
