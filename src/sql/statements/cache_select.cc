#include <chrono>

#include "sql/statements/excerpt.h"
#include "sql/statements/execute.h"
#include "store/remote_store.h"
#include "tablet/cache_fill.h"

namespace lechwe {
namespace {

Result<double> CacheUsage(const Table& table) {
  RemoteStore* const remote = table.folder()->volume().store.remote();
  const std::string place = std::format("Table '{}' cannot be cached", table.definition().name);
  if (remote == nullptr) return Fail(ErrorKind::kInvalid, "{}: it is not in a bucket", place);
  const Result<double> usage = remote->CacheUsageFor(table.folder()->name());
  if (!usage) return FailAt(place, usage.error());
  return usage;
}

}  // namespace

// The query is planned as any other, so it prunes as that would. Its scan then fills the cache and gives no
// rows.
Outcome Execute(const StatementContext& context, const syntax::CacheSelect& cache) {
  StatementReads& reads = context.queries.reads();
  const auto table = TRY(reads.snapshot()->FindTable(cache.table.database, cache.table.table));
  TRY(CacheUsage(*table));
  QueryText query = Excerpt(context.source, cache.select);
  if (!cache.condition.empty())
    query.Write(" WHERE (").Copy(cache.condition.begin, cache.condition.end).Write(")");

  CacheFill fill([&] { return context.queries.CheckCancelled(); });
  reads.FillCacheInstead(table->definition().id, fill);
  const auto start = std::chrono::steady_clock::now();
  Listing no_rows;
  TRY(context.queries.Run(query, no_rows));
  const auto time =
      std::chrono::duration_cast<std::chrono::milliseconds>(std::chrono::steady_clock::now() - start);

  Listing report;
  for (const char* name :
       {"READ_CACHE_SIZE", "WRITE_CACHE_SIZE", "AVG_WRITE_CACHE_TIME", "TOTAL_CACHE_USAGE"}) {
    report.columns.push_back({name, kTextType});
  }
  const double usage = TRY(CacheUsage(*table));
  report.rows.push_back({FormatSize(static_cast<double>(fill.bytes_found())),
                         FormatSize(static_cast<double>(fill.bytes_stored())),
                         std::format("{}ms", fill.bytes_stored() > 0 ? time.count() : 0),
                         std::format("{:.2f}%", 100 * usage)});
  TRY(report.SendTo(context.sink));
  return {};
}

}  // namespace lechwe
