#include "segment/segment_writer.h"

#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <bit>
#include <numeric>
#include <ranges>

#include "base/bloom_filter.h"
#include "base/checksum.h"
#include "base/codec.h"
#include "schema/key_encoding.h"
#include "segment/page_writer.h"

namespace lechwe {
namespace {

constexpr size_t kChunkBytes = 128 << 10;     // A chunk ends with the page that takes it past this.
constexpr size_t kPageBytes = 1 << 20;        // Before encoding, for the widest column.
constexpr size_t kWholeChunkBytes = 4 << 10;  // Reading a piece of one this small would save nothing.
constexpr size_t kPartBytes = 2 << 20;        // The most that a cache keeps or drops as one.
constexpr size_t kMinPageRows = 64;
constexpr size_t kBloomBitsPerKey = 12;

class SegmentWriter {
 public:
  SegmentWriter(const Schema& schema, std::vector<RowBatch> batches)
      : schema_(schema), batches_(std::move(batches)), columns_(schema.EmptyBatch()) {}

  EncodedSegment Write() && {
    footer_.page_rows = ChoosePageRows();
    uint64_t given_bytes = 0;
    for (const RowBatch& batch : batches_) given_bytes += MemoryBytes(batch);
    out_.Reserve(given_bytes);  // Seldom outgrown, and what is not written is never touched.
    std::vector<uint32_t> order = schema_.has_unique_key() ? IndexKeys() : SortRows(AllRows());
    footer_.rows = order.size();
    for (size_t position = 0; position < columns_.size(); ++position) {
      const ColumnSchema& column = schema_.columns[position];
      const bool is_searched =
          footer_.key_index && !footer_.key_index->rows && std::ranges::contains(schema_.key, column.id);
      worth_ = is_searched ? Worth::kIndex : Worth::kData;
      StoredColumn& stored = footer_.columns.emplace_back(WriteColumn(column, Joined(position), order));
      if (std::ranges::contains(schema_.bloom_columns, column.id)) {
        worth_ = Worth::kIndex;
        stored.filters = WriteFilters(Joined(position), order);
      }
      columns_[position] = Column(columns_[position].layout());
    }
    const Buffer sealed = Seal(footer_);
    const auto footer_size = static_cast<uint32_t>(sealed.size());
    out_.Append(sealed.view());
    out_.AppendFixed(footer_size);
    worth_ = Worth::kIndex;
    AddToParts();
    const FooterRef ref{out_.size(), footer_size, ChecksumOfSealed(sealed.view())};
    return {std::move(out_),  ref, footer_.rows, std::move(order), given_bytes * footer_.rows / given_rows_,
            std::move(parts_)};
  }

 private:
  size_t RowCount() const {
    return std::transform_reduce(batches_.begin(), batches_.end(), size_t{0}, std::plus(),
                                 [](const RowBatch& batch) { return batch.front().size(); });
  }

  size_t BytesOf(size_t position) const {
    return std::transform_reduce(batches_.begin(), batches_.end(), size_t{0}, std::plus(),
                                 [&](const RowBatch& batch) { return batch[position].bytes().size(); });
  }

  uint32_t ChoosePageRows() const {
    size_t widest = 1;
    for (size_t position = 0; position < columns_.size(); ++position) {
      widest = std::max(widest, BytesOf(position) / given_rows_);
    }
    return std::clamp(std::bit_floor(kPageBytes / widest), kMinPageRows, kMaxPageRows);
  }

  // The column at `position` of all batches, as one.
  const Column& Joined(size_t position) {
    Column& joined = columns_[position];
    if (joined.size() > 0) return joined;
    if (batches_.size() == 1) return joined = std::move(batches_.front()[position]);
    joined.Reserve(given_rows_, BytesOf(position));
    for (RowBatch& batch : batches_) {
      joined.AppendColumn(std::exchange(batch[position], Column(joined.layout())));
    }
    return joined;
  }

  Column EncodeKeys(std::span<const ColumnId> ids) {
    for (const ColumnId id : ids) Joined(schema_.PositionOf(id));
    return KeyEncoder(schema_, ids).EncodeRows(columns_);
  }

  std::vector<uint32_t> AllRows() const {
    std::vector<uint32_t> rows(given_rows_);
    std::ranges::iota(rows, 0);
    return rows;
  }

  std::vector<uint32_t> SortRows(std::vector<uint32_t> rows) {
    if (!schema_.sort_key().empty()) SortByKey(EncodeKeys(schema_.sort_key()), rows);
    return rows;
  }

  // Writes the key index, and returns the rows to keep in the order in which to store them.
  std::vector<uint32_t> IndexKeys() {
    const Column keys = EncodeKeys(schema_.key);
    const auto key_of = [&](uint32_t row) { return keys.At<std::string_view>(row); };
    std::vector<uint32_t> by_key = AllRows();
    SortByKey(keys, by_key);
    const auto replaced = std::ranges::unique(by_key.rbegin(), by_key.rend(), {}, key_of);
    by_key.erase(by_key.begin(), replaced.begin().base());

    KeyIndex& index = footer_.key_index.emplace();
    for (size_t i = 0; i < by_key.size(); i += footer_.page_rows) {
      index.first_keys.emplace_back(key_of(by_key[i]));
    }
    index.last_key = key_of(by_key.back());
    BloomFilter::Builder bloom(by_key.size(), kBloomBitsPerKey);
    for (const uint32_t row : by_key) bloom.Add(Hash(key_of(row)));
    out_.Append(std::move(bloom).Finish().view());
    index.bloom = EndChunk();
    if (schema_.sort_key() == schema_.key) return by_key;

    std::vector<uint32_t> order = SortRows(by_key);
    for (const ColumnId id : schema_.key) {
      index.sorted_columns.push_back(WriteColumn(schema_.column(id), Joined(schema_.PositionOf(id)), by_key));
    }
    Column stored_at(Layout::kInt32);
    auto* positions = stored_at.Extend<int32_t>(given_rows_);
    for (size_t position = 0; position < order.size(); ++position) {
      positions[order[position]] = static_cast<int32_t>(position);
    }
    index.rows = WriteColumn({.type = {TypeKind::kInt}}, stored_at, by_key);
    return order;
  }

  StoredColumn WriteColumn(const ColumnSchema& schema, const Column& column,
                           std::span<const uint32_t> order) {
    StoredColumn stored{.id = schema.id, .type = schema.type};
    PageWriter writer(column, schema_.has_unique_key() ? Access::kByKey : Access::kScans);
    while (!order.empty()) {
      const std::span<const uint32_t> rows = order.first(std::min<size_t>(order.size(), footer_.page_rows));
      order = order.subspan(rows.size());
      PageRef& page = stored.pages.emplace_back(stored.chunks.size(), out_.size() - chunk_start_);
      page.zone = writer.Write(rows, out_);
      if (order.empty() || out_.size() - chunk_start_ >= kChunkBytes) stored.chunks.push_back(EndChunk());
    }
    stored.summary = writer.summary();
    return stored;
  }

  // Each is sized for its page's different values.
  PageFilters WriteFilters(const Column& column, std::span<const uint32_t> order) {
    PageFilters filters;
    absl::flat_hash_set<uint64_t> hashes;
    for (const auto rows : order | std::views::chunk(footer_.page_rows)) {
      hashes.clear();
      hashes.reserve(rows.size());
      VisitLayout(column.layout(), [&]<class T>() {
        for (const uint32_t row : rows) {
          if (!column.IsNull(row)) hashes.insert(HashOf(column.At<T>(row)));
        }
      });
      BloomFilter::Builder filter(hashes.size(), kBloomBitsPerKey);
      for (const uint64_t hash : hashes) filter.Add(hash);
      out_.Append(std::move(filter).Finish().view());
      filters.ends.push_back(out_.size() - chunk_start_);
    }
    filters.chunk = EndWholeChunk();
    return filters;
  }

  // Takes in what has been written since the last chunk ended.
  void AddToParts() {
    if (parts_.empty() || parts_.back().worth != worth_ || out_.size() - parts_.back().offset > kPartBytes) {
      parts_.push_back({chunk_start_, 0, worth_});
    }
    parts_.back().size = out_.size() - parts_.back().offset;
  }

  ChunkRef EndWholeChunk() {
    if (out_.size() > chunk_start_) AddToParts();
    const std::string_view bytes = out_.view().substr(chunk_start_);
    return {std::exchange(chunk_start_, out_.size()), static_cast<uint32_t>(bytes.size()), Checksum(bytes)};
  }

  // One that gets may read in pieces.
  ChunkRef EndChunk() {
    ChunkRef chunk = EndWholeChunk();
    const std::string_view bytes = out_.view().substr(chunk.offset);
    if (!schema_.has_unique_key() || bytes.size() <= kWholeChunkBytes) return chunk;
    Buffer checksums;
    for (size_t at = 0; at < bytes.size(); at += ChunkRef::kPieceBytes) {
      checksums.AppendFixed(Checksum(bytes.substr(at, ChunkRef::kPieceBytes)));
    }
    chunk.piece_checksums = checksums.view();
    return chunk;
  }

  const Schema& schema_;
  std::vector<RowBatch> batches_;
  const size_t given_rows_ = RowCount();
  RowBatch columns_;  // Each is empty until it is joined, and again once it is written.
  Footer footer_;
  Buffer out_;
  size_t chunk_start_ = 0;
  std::vector<ObjectPart> parts_;
  Worth worth_ = Worth::kIndex;  // Of what is being written.
};

}  // namespace

EncodedSegment EncodeSegment(const Schema& schema, std::vector<RowBatch> batches) {
  return SegmentWriter(schema, std::move(batches)).Write();
}

}  // namespace lechwe
