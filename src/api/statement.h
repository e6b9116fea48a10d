#pragma once

#include <condition_variable>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "api/handle.h"
#include "api/heading.h"
#include "sql/session.h"

namespace lechwe::api {

// One SQL statement. A Session pushes rows and a reader pulls them, so it runs on a thread of its own, a few
// megabytes ahead of the reader.
class Statement final : public Source, private ResultSink {
 public:
  struct Start {
    Heading heading;  // Empty if there are no rows. Then the statement has ended, and the rest is known.
    std::optional<uint64_t> affected_rows;
    std::string database;  // The current one.
    bool waits_for_bucket = false;
  };

  // Gives the session back to `handle` in the end.
  Statement(Handle& handle, std::unique_ptr<Session> session, std::string text,
            std::vector<Parameter> parameters);
  ~Statement() override;

  // Waits for the first rows or the end.
  Result<Start> AwaitStart();
  Result<std::optional<RowBatch>> Next() override;
  void Cancel() override;

 private:
  Status Begin(std::span<const ResultColumn> columns) override;
  Status Write(const RowBatch& rows) override;

  Result<StatementSummary> Execute();
  // Until there are rows or the end. Once cancelled, until the end.
  std::unique_lock<std::mutex> Await();

  Handle& handle_;
  std::unique_ptr<Session> session_;
  const std::string text_;
  const std::vector<Parameter> parameters_;

  std::mutex mutex_;  // Guards the rest.
  std::condition_variable changed_;
  Heading heading_;
  std::deque<RowBatch> batches_;
  size_t queued_bytes_ = 0;
  bool is_cancelled_ = false;
  std::optional<Result<StatementSummary>> outcome_;
  std::thread thread_;
};

}  // namespace lechwe::api
