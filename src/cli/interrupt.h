#pragma once

#include <atomic>
#include <csignal>

namespace lechwe {

class Session;

// While one lives, Ctrl-C cancels the session's statement instead of ending the process. They may nest;
// the innermost gets the signal.
class InterruptScope {
 public:
  explicit InterruptScope(Session& session);
  InterruptScope(const InterruptScope&) = delete;
  InterruptScope& operator=(const InterruptScope&) = delete;
  ~InterruptScope();

  bool interrupted() const { return interrupted_; }

 private:
  static void Handle(int signal);

  Session& session_;
  std::atomic<bool> interrupted_ = false;
  InterruptScope* outer_;
  struct sigaction outer_action_{};
};

}  // namespace lechwe
