#include "engine/commit_builder.h"

#include "tablet/row_merge.h"
#include "tablet/tablet_state.h"

namespace lechwe {

void CommitBuilder::Put(const Row& row) {
  std::string& outcomes = outcomes_[row.tablet];
  unindexed_.emplace_back(row.key, &outcomes, outcomes.size());
  Outcome{row.key, row.bytes}.AppendTo(outcomes);
  bytes_ += row.key.size() + row.bytes.size();
}

Result<bool> CommitBuilder::Find(const Row& row, Buffer* found) {
  for (const Change& change : unindexed_) latest_.insert_or_assign(change.key, change);
  unindexed_.clear();
  const auto own = latest_.find(row.key);
  if (own == latest_.end()) return table_.tablets()[row.tablet]->Get(row.key, kEndOfTime, found);
  const std::string_view bytes = Outcome::At(own->second.outcomes->data() + own->second.offset).row;
  if (found != nullptr) found->Append(bytes);
  return !bytes.empty();
}

Result<bool> CommitBuilder::Insert(const Row& row) {
  if (table_.definition().schema.has_unique_key() && TRY(Find(row, nullptr))) return true;
  Put(row);
  return false;
}

Result<bool> CommitBuilder::Delete(const Row& row) {
  if (!TRY(Find(row, nullptr))) return false;
  Put({row.tablet, row.key});
  return true;
}

Result<bool> CommitBuilder::Merge(const Row& row, std::span<const MergeRule> rules) {
  old_row_.Clear();
  if (!TRY(Find(row, &old_row_))) return false;
  TRY(MergeRow(*table_.shape().layout, rules, old_row_.data(), row.bytes.data(), new_row_));
  Put({row.tablet, row.key, new_row_.view()});
  return true;
}

Result<std::optional<Journal::Ticket>> CommitBuilder::Enqueue(Journal& journal) && {
  record::Write write{table_.core()->database, table_.definition().name, {}, table_.core()->last_serial};
  for (auto& [number, outcomes] : outcomes_) {
    // The memory rowset keeps these very strings.
    outcomes.shrink_to_fit();
    write.tablets.emplace_back(table_.tablets()[number]->tablet()->id(), std::move(outcomes));
  }
  Journal::Turn turn = TRY(journal.TakeTurn());
  const auto current = turn.snapshot().Locate(write.database, write.table);
  if (!current || &(**current)->shape() != &table_.shape()) return std::nullopt;
  if (write.tablets.empty()) return turn.last_ticket();
  return TRY(turn.Enqueue(std::move(write)));
}

}  // namespace lechwe
