#include "engine/revise.h"

#include <algorithm>

#include "base/parallel.h"
#include "tablet/flush.h"

namespace lechwe {

Result<std::shared_ptr<const Table>> LatestTable(Journal& journal, const TableCore& core) {
  std::optional<Journal::Turn> turn = TRY(journal.TakeTurn());
  const std::shared_ptr<const Table> table = turn->snapshot().FindAgain(core);
  const Journal::Ticket ticket = turn->last_ticket();
  turn.reset();
  TRY(journal.Await(ticket));
  return table ? table->At(ticket.time) : nullptr;
}

Status Revise(Journal& journal, TableCore& core, const std::function<bool(const TabletState&)>& choose,
              const std::function<Status(NextVersion&)>& change, Timestamp least_horizon) {
  const std::scoped_lock publishing(core.publishing);
  const std::shared_ptr<const Table> table = TRY(LatestTable(journal, core));
  if (!table) return {};
  Table::Tablets chosen;
  std::ranges::copy_if(table->tablets(), std::back_inserter(chosen),
                       [&](const auto& tablet) { return choose(*tablet); });
  if (chosen.empty()) return {};

  const Environment& environment = journal.environment();
  const Id transaction = TRY(journal.NewId());
  const Timestamp horizon = std::max(least_horizon, journal.Horizon(table->definition()));
  std::vector<Publication> publications(chosen.size());
  TRY(RunInParallel(
      ExecutorFor(environment, table->definition().volume), chosen.size(), [&](size_t i) -> Status {
        NextVersion next = TRY(NextVersion::Begin(
            chosen[i], DataWriter(chosen[i]->tablet()->folder(), transaction, horizon, environment.random)));
        TRY(change(next));
        publications[i] = TRY(std::move(next).Write());
        return {};
      }));

  Journal::Turn turn = TRY(journal.TakeTurn());
  const std::shared_ptr<const Table> current = turn.snapshot().FindAgain(core);
  if (!current) return {};
  std::erase_if(publications,
                [&](const Publication& publication) { return !current->FindTablet(publication.tablet); });
  record::Publish publish{core.database, current->definition().name};
  for (const Publication& publication : publications)
    publish.tablets.emplace_back(publication.tablet, publication.ref);
  return turn.Record(std::move(publish), publications);
}

Status FlushTablets(Journal& journal, TableCore& core,
                    const std::function<bool(const TabletState&)>& choose) {
  return Revise(
      journal, core, [&](const TabletState& tablet) { return tablet.memory().size() > 0 && choose(tablet); },
      AddFlush);
}

Status FlushTable(Journal& journal, TableCore& core) {
  return FlushTablets(journal, core, [](const TabletState& /*tablet*/) { return true; });
}

Status ReviewTable(Journal& journal, const Table& table) {
  const auto is_due = [horizon = journal.Horizon(table.definition())](const TabletState& tablet) {
    const Timestamp time = tablet.version_ref().review_time;
    return time != 0 && time <= horizon;
  };
  if (std::ranges::none_of(table.tablets(), [&](const auto& tablet) { return is_due(*tablet); })) return {};
  return Revise(journal, *table.core(), is_due, [](NextVersion& /*next*/) { return Status(); });
}

}  // namespace lechwe
