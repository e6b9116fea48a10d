#include "tablet/cache_fill.h"

#include <algorithm>
#include <set>

#include "base/parallel.h"
#include "segment/key_page.h"
#include "store/remote_store.h"
#include "tablet/scan_needs.h"

namespace lechwe {
namespace {

Status ListKeyIndex(const SegmentReader& segment, const Schema& schema, SegmentChunks& chunks) {
  const std::optional<KeyIndex>& index = segment.footer().key_index;
  if (!index || segment.remote() == nullptr) return {};
  chunks.emplace_back(&segment, &index->bloom);
  std::vector<const StoredColumn*> columns = TRY(KeyColumns::Find(segment, schema)).stored;
  if (index->rows) columns.push_back(&*index->rows);
  for (const StoredColumn* column : columns) {
    for (size_t page = 0; page < column->pages.size(); ++page) ListChunkOf(segment, *column, page, chunks);
  }
  return {};
}

ObjectPart AskedFor(ObjectPart part) {
  part.worth = std::max(part.worth, Worth::kAskedFor);
  return part;
}

}  // namespace

Status CacheFill::Add(const Schema& schema, const std::vector<ColumnId>& columns,
                      std::vector<Predicate> predicates, const std::vector<Morsel>& segments) {
  const ScanNeeds::Lists lists = TRY(ScanNeeds(schema, columns, std::move(predicates)).List(segments));
  SegmentChunks wanted;
  for (const SegmentChunks& list : lists.pages) wanted.append_range(list);
  for (const SegmentChunks& list : lists.filters) wanted.append_range(list);
  for (const Morsel& segment : segments) TRY(ListKeyIndex(*segment.reader, schema, wanted));

  SegmentChunks missing;
  std::set<std::pair<const SegmentReader*, uint32_t>> seen;
  for (const auto& [segment, chunk] : wanted) {
    if (!seen.emplace(segment, chunk->number).second) continue;
    if (segment->remote()->IsLocal(segment->name(), AskedFor(segment->PartOf(*chunk)))) {
      bytes_found_ += chunk->size;
    } else {
      missing.emplace_back(segment, chunk);
    }
  }
  if (missing.empty()) return {};
  const std::vector<ChunkRun> runs = MergeChunks(missing);
  RemoteStore& store = *missing.front().segment->remote();
  return RunInParallel(store.waiters(), runs.size(), [&](size_t i) -> Status {
    TRY(check_cancelled_());
    const std::string& name = runs[i].segment->name();
    const ObjectPart part = AskedFor(runs[i].part);
    TRY(MustExist(store.Fetch(name, part)));
    if (store.IsLocal(name, part)) bytes_stored_ += part.size;
    return {};
  });
}

}  // namespace lechwe
