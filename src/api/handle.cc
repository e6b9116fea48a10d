#include "api/handle.h"

#include <pthread.h>
#include <unistd.h>

#include "api/errors.h"
#include "base/hash.h"
#include "sql/session.h"
#include "sql/statements/durability.h"

namespace lechwe::api {
namespace {

constexpr size_t kMaxIdleSessions = 16;

}  // namespace

Handle::Call::Call(Handle& handle, InAnyProcess /*tag*/) : handle_(handle), count_(handle.Enter()) {
  if (!handle.is_closed_) return;
  handle.Leave(count_);
  Throw(Closed().error());
}

Status Handle::Call::AwaitDurability() const {
  return handle_.waits_for_bucket_ ? AwaitBuckets(database()) : Status();
}

Handle::Handle(std::unique_ptr<Directory> directory)
    : process_(getpid()), owned_(std::make_unique<Owned>(std::move(directory))) {}

Handle::~Handle() {
  // The parent's threads are not here to be joined, and its files are not ours to change.
  if (IsForked()) std::ignore = owned_.release();
}

Status Handle::Closed() { return Fail(ErrorKind::kInvalid, "The database is closed"); }

bool Handle::IsForked() const { return getpid() != process_; }

Handle& Handle::InOwnProcess() {
  if (IsForked()) ThrowInvalid("The database was opened before a fork: open it again in this process");
  return *this;
}

std::atomic<uint32_t>& Handle::Enter() {
  std::atomic<uint32_t>& count = calls_[Hash(static_cast<int64_t>(pthread_self())) % calls_.size()].count;
  ++count;
  return count;
}

void Handle::Leave(std::atomic<uint32_t>& count) {
  --count;
  if (is_closed_) count.notify_all();
}

// A call counts itself and then looks at is_closed_; this sets it and then looks at the counts.
Status Handle::Close() {
  is_closed_ = true;
  if (IsForked()) return {};
  const std::scoped_lock closing(closing_);
  if (!owned_) return {};
  CancelIf([](SourceId /*id*/, const void* /*group*/) { return true; });
  for (CallCount& calls : calls_) {
    while (const uint32_t count = calls.count) calls.count.wait(count);
  }
  std::unique_lock lock(mutex_);
  std::unique_ptr<Owned> owned = std::move(owned_);
  lock.unlock();
  owned->sources.clear();
  owned->idle_sessions.clear();
  return owned->directory->Close();
}

Handle::SourceId Handle::Adopt(std::unique_ptr<Source> source, const void* group) {
  const std::scoped_lock lock(mutex_);
  if (is_closed_) source->Cancel();
  owned_->sources.try_emplace(++last_source_, std::move(source), group);
  return last_source_;
}

void Handle::Drop(SourceId id) {
  if (IsForked()) return;
  std::atomic<uint32_t>& count = Enter();
  if (!is_closed_) {
    std::unique_lock lock(mutex_);
    const auto dropped = owned_->sources.extract(id);
    lock.unlock();  // Ending a source may take long.
  }
  Leave(count);
}

void Handle::CancelIf(auto is_meant) {
  if (IsForked()) return;
  const std::scoped_lock lock(mutex_);
  if (!owned_) return;
  for (const auto& [id, adopted] : owned_->sources) {
    if (is_meant(id, adopted.group)) adopted.source->Cancel();
  }
}

void Handle::Cancel(SourceId id) {
  CancelIf([id](SourceId other, const void* /*group*/) { return other == id; });
}

void Handle::CancelGroup(const void* group) {
  CancelIf([group](SourceId /*id*/, const void* other) { return other == group; });
}

Result<std::unique_ptr<Session>> Handle::BorrowSession() {
  SqlEngine* engine = TRY(owned_->directory->Sql());
  const std::scoped_lock lock(mutex_);
  if (owned_->idle_sessions.empty()) return std::make_unique<Session>(*engine);
  std::unique_ptr<Session> session = std::move(owned_->idle_sessions.back());
  owned_->idle_sessions.pop_back();
  return session;
}

void Handle::ReturnSession(std::unique_ptr<Session> session) {
  const std::scoped_lock lock(mutex_);
  if (owned_ && owned_->idle_sessions.size() < kMaxIdleSessions) {
    owned_->idle_sessions.push_back(std::move(session));
  }
}

}  // namespace lechwe::api
