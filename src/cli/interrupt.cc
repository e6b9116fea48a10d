#include "cli/interrupt.h"

#include "sql/session.h"

namespace lechwe {
namespace {

// A signal belongs to the whole process, and its handler takes no argument.
std::atomic<InterruptScope*> innermost = nullptr;  // NOLINT(*-avoid-non-const-global-variables)

}  // namespace

InterruptScope::InterruptScope(Session& session) : session_(session), outer_(innermost.exchange(this)) {
  struct sigaction action{};
  action.sa_handler = Handle;
  action.sa_flags = SA_RESTART;
  sigaction(SIGINT, &action, &outer_action_);
}

InterruptScope::~InterruptScope() {
  sigaction(SIGINT, &outer_action_, nullptr);
  innermost = outer_;
}

void InterruptScope::Handle(int /*signal*/) {
  if (InterruptScope* scope = innermost) {
    scope->interrupted_ = true;
    scope->session_.Cancel();
  }
}

}  // namespace lechwe
