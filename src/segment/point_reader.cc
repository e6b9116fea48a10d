#include "segment/point_reader.h"

#include "base/bloom_filter.h"
#include "base/lazy.h"
#include "segment/key_page.h"

namespace lechwe {

namespace {

template <class Plan>
void PrefetchIfMade(const Lazy<Plan>& plan) {
  if (plan.has_value()) (*plan.Get([]() -> Result<Plan> { std::unreachable(); }))->Prefetch();
}

class RowFetcher final : public LookUpFetcher {
 public:
  RowFetcher(const SegmentReader& segment, const std::vector<const StoredColumn*>& columns, size_t page)
      : segment_(segment), columns_(columns), page_(page) {}

 private:
  void ListGroup(SegmentChunks& group) const override {
    for (const StoredColumn* column : columns_) ListChunkOf(segment_, *column, page_, group);
  }

  const SegmentReader& segment_;
  const std::vector<const StoredColumn*>& columns_;
  const size_t page_;
};

}  // namespace

struct PointReader::State {
  // What has been worked out about a page, when it was first needed.
  struct Plans {
    void Prefetch() const {
      PrefetchBytes(this, sizeof(*this));
      PrefetchIfMade(keys);
      // The row is most likely read next, and in this page.
      PrefetchIfMade(values);
    }

    Lazy<KeyPage> keys;
    Lazy<RowPlan> values;
    Lazy<RowPlan> rows;  // Of its keys, where rows are not in key order.
  };

  Extent BloomWord(uint64_t hash) const { return Extent(8 * BloomFilter::WordOf(hash, bloom_bytes), 8); }
  Result<const RowPlan*> PlanValues(PieceReader& reader, size_t page) const {
    return pages[page].values.Get([&] { return RowPlan::Make(reader, columns, page); });
  }

  const SegmentReader& segment;
  uint32_t page_rows;
  uint32_t bloom_chunk;
  uint32_t bloom_bytes;
  std::vector<std::string_view> first_keys;
  KeyDigests first_digests;
  std::vector<Plans> pages;
  const StoredColumn* key_rows;  // Null where rows are in key order.
  std::shared_ptr<const RowLayout> layout;
  std::vector<const StoredColumn*> columns;
  KeyColumns key_columns;
  std::string_view last_key;
};

PointReader::PointReader(std::unique_ptr<const State> state) : state_(std::move(state)) {}
PointReader::PointReader(PointReader&&) noexcept = default;
PointReader& PointReader::operator=(PointReader&&) noexcept = default;
PointReader::~PointReader() = default;

Result<PointReader> PointReader::Open(const SegmentReader& segment, std::shared_ptr<const RowLayout> layout) {
  const Footer& footer = segment.footer();
  CHECK(footer.key_index.has_value());
  const KeyIndex& index = *footer.key_index;
  std::vector<const StoredColumn*> columns;
  for (const ColumnSchema& column : layout->schema().columns) {
    columns.push_back(TRY(segment.FindColumn(column)));
  }
  KeyColumns key_columns = TRY(KeyColumns::Find(segment, layout->schema()));
  const std::vector<std::string_view> first_keys(index.first_keys.begin(), index.first_keys.end());
  return PointReader(std::make_unique<State>(segment, footer.page_rows, index.bloom.number, index.bloom.size,
                                             first_keys, KeyDigests(first_keys, index.last_key),
                                             std::vector<State::Plans>(footer.page_count()),
                                             index.rows ? &*index.rows : nullptr, std::move(layout),
                                             std::move(columns), std::move(key_columns), index.last_key));
}

void PointReader::Prefetch(uint64_t hash) const {
  PieceReader::Prefetch(state_->segment, state_->bloom_chunk, state_->BloomWord(hash));
}

Result<std::optional<uint32_t>> PointReader::Find(std::string_view key, uint64_t hash, bool is_likely,
                                                  ChunkFetcher* fetcher) const {
  const State& state = *state_;
  PieceReader reader(state.segment, fetcher);
  const auto find_page = [&] { return state.first_digests.Floor(state.first_keys, key); };
  size_t page = 0;
  if (is_likely) {
    Prefetch(hash);
    page = find_page();
    state.pages[page].Prefetch();
  }
  const char* word = reader.Read(state.bloom_chunk, state.BloomWord(hash));
  if (word == nullptr) return reader.Failure();
  if (!BloomFilter::Admits(LoadUnaligned<uint64_t>(word), hash)) return std::nullopt;

  if (!is_likely) {
    page = find_page();
    state.pages[page].Prefetch();
  }
  const State::Plans& plans = state.pages[page];
  const KeyPage& keys = *TRY(plans.keys.Get([&] {
    const bool is_last = page + 1 == state.pages.size();
    return KeyPage::Make(reader, state.key_columns, page,
                         is_last ? state.last_key : state.first_keys[page + 1]);
  }));

  const std::optional<uint32_t> slot = TRY(keys.Find(reader, key));
  if (!slot) return std::nullopt;
  if (state.key_rows == nullptr) return (page * state.page_rows) + *slot;

  const RowPlan& rows =
      *TRY(plans.rows.Get([&] { return RowPlan::Make(reader, {&state.key_rows, 1}, page); }));
  Evaluation row = rows.StartInteger(0, *slot);
  if (!row.Finish(reader)) return reader.Failure();
  return static_cast<uint32_t>(row.number);
}

void PointReader::ListChunksFor(std::string_view key, SegmentChunks& chunks) const {
  const State& state = *state_;
  const std::optional<KeyIndex>& index = state.segment.footer().key_index;
  CHECK(index.has_value());
  chunks.emplace_back(&state.segment, &index->bloom);
  const size_t page = state.first_digests.Floor(state.first_keys, key);
  for (const StoredColumn* column : state.key_columns.stored)
    ListChunkOf(state.segment, *column, page, chunks);
  if (state.key_rows != nullptr) ListChunkOf(state.segment, *state.key_rows, page, chunks);
}

Status PointReader::ReadRow(uint32_t row, Buffer& out) const {
  const State& state = *state_;
  const uint32_t page = row / state.page_rows;
  RowFetcher fetcher(state.segment, state.columns, page);
  return fetcher.Run([&]() -> Status {
    PieceReader reader(state.segment, &fetcher);
    const RowPlan& plan = *TRY(state.PlanValues(reader, page));
    return plan.Read(reader, row % state.page_rows, *state.layout, out);
  });
}

}  // namespace lechwe
