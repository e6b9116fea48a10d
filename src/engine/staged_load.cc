#include "engine/staged_load.h"

#include <atomic>

#include "base/parallel.h"
#include "engine/volumes.h"
#include "lake/object_names.h"
#include "tablet/add_load.h"
#include "tablet/opening.h"

namespace lechwe {

Result<StagedLoad> StagedLoad::Prepare(const Environment& environment, const Table& table,
                                       const record::CommitLoad& commit, Timestamp horizon) {
  StagedLoad staged(ExecutorFor(environment, table.definition().volume));
  Table::Tablets bases;
  for (const record::LoadedTablet& loaded : commit.tablets)
    bases.push_back(table.tablets().at(loaded.number));
  TRY(OpenTogether(bases, Opening::kVersions));
  staged.versions_.resize(commit.tablets.size());
  std::atomic<uint64_t> replaced = 0;
  const auto prepare = [&](size_t i) -> Status {
    const std::shared_ptr<const TabletState>& base = bases[i];
    const std::shared_ptr<Folder>& folder = base->tablet()->folder();
    const std::string name = TransactionLogName(base->tablet()->id(), commit.transaction);
    const auto log = TRY(folder->ReadSealed<TransactionLog>(name, commit.tablets[i].log_checksum));
    auto next = std::make_unique<NextVersion>(
        TRY(NextVersion::Begin(base, DataWriter(folder, commit.transaction, horizon, environment.random))));
    next->Consume(std::make_shared<HeldObject>(folder, name));
    replaced += TRY(AddLoad(*next, log));
    staged.versions_[i] = std::move(next);
    return {};
  };
  TRY(RunInParallel(environment.executor, commit.tablets.size(), prepare));
  staged.replaced_ = replaced;
  return staged;
}

Result<std::vector<Publication>> StagedLoad::Write(Timestamp time, LogIndex index) && {
  std::vector<Publication> publications(versions_.size());
  const auto write = [&](size_t i) -> Status {
    versions_[i]->CoverThrough(time);
    versions_[i]->NoteLoad(index);
    publications[i] = TRY(std::move(*versions_[i]).Write());
    return {};
  };
  TRY(RunInParallel(*executor_, versions_.size(), write));
  return publications;
}

}  // namespace lechwe
