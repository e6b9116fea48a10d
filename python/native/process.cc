#include "process.h"

#include <pthread.h>

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <thread>
#include <vector>

namespace lechwe::python {
namespace {

using namespace std::chrono_literals;

// Does the main thread's work, so that the main thread is free to run signal handlers. One job at a time.
class Deputy {
 public:
  bool is_busy() const { return job_ != nullptr; }

  // `job` must not throw.
  void Start(const std::function<void()>& job) {
    const std::scoped_lock lock(mutex_);
    if (!has_thread_) std::thread([this] { Serve(); }).detach();
    has_thread_ = true;
    job_ = &job;
    changed_.notify_all();
  }

  // False if the job goes on.
  bool WaitBriefly() {
    std::unique_lock lock = SpinUntil(false);
    return changed_.wait_for(lock, 20ms, [&] { return !is_busy(); });
  }

 private:
  // Sleeping and waking would take longer than a small query does.
  std::unique_lock<std::mutex> SpinUntil(bool busy) {
    const auto end = std::chrono::steady_clock::now() + 50us;
    while (is_busy() != busy && std::chrono::steady_clock::now() < end) std::this_thread::yield();
    return std::unique_lock(mutex_);
  }

  void Serve() {
    while (true) {
      std::unique_lock lock = SpinUntil(true);
      has_thread_ = changed_.wait_for(lock, 1s, [&] { return is_busy(); });
      if (!has_thread_) return;
      lock.unlock();
      (*job_)();
      lock.lock();
      job_ = nullptr;
      changed_.notify_all();
    }
  }

  std::mutex mutex_;  // Guards changes to the rest.
  std::condition_variable changed_;
  std::atomic<const std::function<void()>*> job_ = nullptr;
  bool has_thread_ = false;
};

// Never destroyed: daemon threads may outlive static objects. A forked child makes its own.
struct Process {
  Process(pthread_t main_thread, unsigned forks) : main_thread(main_thread), forks(forks) {}

  const pthread_t main_thread;
  const unsigned forks;
  Deputy deputy;
  bool has_delegated = false;  // For the main thread only.
  std::mutex mutex;            // Guards `connections`.
  std::vector<std::weak_ptr<Connection>> connections;
};

Process* process = nullptr;

// Runs after every `atexit` function of Python's, so those can still use their databases.
void CloseAll() {
  const std::scoped_lock lock(process->mutex);
  for (const std::weak_ptr<Connection>& weak : process->connections) {
    const std::shared_ptr<Connection> connection = weak.lock();
    if (!connection || connection->stream_writes > 0) continue;
    try {
      connection->database().Close();
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
      // Nothing that was acknowledged depends on closing.
    }
  }
}

}  // namespace

void WatchProcess() {
  if (process != nullptr) return;
  const Ref threading(PyImport_ImportModule("threading"));
  const Ref main_thread(PyObject_CallMethod(threading.get(), "main_thread", nullptr));
  const Ref identity(PyObject_GetAttrString(main_thread.get(), "ident"));
  process = new Process(Checked(PyLong_AsUnsignedLong(identity.get())), 0);
  pthread_atfork(nullptr, nullptr, [] { process = new Process(pthread_self(), process->forks + 1); });
  Py_AtExit(CloseAll);
}

bool IsMainThread() { return pthread_equal(pthread_self(), process->main_thread) != 0; }

void Interruptibly(const std::function<void()>& work, const std::function<void()>& cancel) {
  // A signal handler may call us while the deputy is at work.
  if (!IsMainThread() || process->has_delegated) return Blocking(work);
  std::exception_ptr failure;
  const std::function<void()> job = [&] {
    try {
      work();
    } catch (...) {
      failure = std::current_exception();
    }
  };
  Process& self = *process;
  bool is_done = Blocking([&] {
    self.deputy.Start(job);
    return self.deputy.WaitBriefly();
  });
  bool is_interrupted = false;
  self.has_delegated = true;
  while (!is_done) {
    is_interrupted = is_interrupted || PyErr_CheckSignals() != 0;
    is_done = Blocking([&] {
      if (is_interrupted) cancel();
      return self.deputy.WaitBriefly();
    });
  }
  self.has_delegated = false;
  if (is_interrupted) throw Raised{};
  if (failure) std::rethrow_exception(failure);
}

Connection::Connection(Database database) : database_(std::move(database)), forks_(process->forks) {}

std::shared_ptr<Connection> Connection::Open(const std::filesystem::path& directory, const Options& options) {
  std::shared_ptr<Connection> connection(new Connection(Database::Open(directory, options)));
  const std::scoped_lock lock(process->mutex);
  std::erase_if(process->connections, [](const auto& weak) { return weak.expired(); });
  process->connections.push_back(connection);
  return connection;
}

bool Connection::is_inherited() const { return forks_ != process->forks; }

void Connection::RefuseIfInherited() const {
  if (!is_inherited()) return;
  throw Error(ErrorKind::kInvalid,
              "the database was opened before this process forked: open it again here, with read_only=True "
              "if the parent still has it");
}

}  // namespace lechwe::python
