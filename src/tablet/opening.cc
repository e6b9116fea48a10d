#include "tablet/opening.h"

#include <algorithm>

#include "store/remote_store.h"

namespace lechwe {
namespace {

ObjectStore& StoreOf(const TabletState& tablet) { return tablet.tablet()->folder()->volume().store; }

bool MustWait(const TabletState& tablet, Opening depth) {
  if (StoreOf(tablet).remote() == nullptr) return false;
  if (!tablet.has_read_version()) return true;
  const auto is_closed = [](const LiveSegment& segment) {
    return segment.live_rows > 0 && !segment.file->is_open();
  };
  return depth == Opening::kFooters && std::ranges::any_of((*tablet.version())->segments, is_closed);
}

template <class Pointer>
Status Open(std::span<const Pointer> tablets, Opening depth) {
  std::vector<const TabletState*> closed;
  for (const Pointer& tablet : tablets) {
    if (MustWait(*tablet, depth)) closed.push_back(&*tablet);
  }
  if (closed.empty()) return {};
  return RunOverlapped(StoreOf(*closed.front()), closed.size(), [&](size_t i) -> Status {
    const TabletVersion& version = *TRY(closed[i]->version());
    return depth == Opening::kFooters ? OpenTogether(version.segments) : Status();
  });
}

}  // namespace

Status OpenTogether(std::span<const TabletState* const> tablets, Opening depth) {
  return Open(tablets, depth);
}

Status OpenTogether(std::span<const std::shared_ptr<const TabletState>> tablets, Opening depth) {
  return Open(tablets, depth);
}

}  // namespace lechwe
