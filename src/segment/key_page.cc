#include "segment/key_page.h"

#include <algorithm>
#include <compare>

namespace lechwe {
namespace {

// After so many guesses by proportion, keys are too uneven for it, and the search halves its range instead.
constexpr int kGuesses = 3;

// A stored key, beside the one that is sought.
struct Probe {
  std::strong_ordering order;
  uint64_t digest;
};

// Other keys than integers cost more to read, so fewer are left between samples.
uint32_t SampleRows(const KeyColumns& columns) { return columns.integer_widths.empty() ? 16 : kDeltaStride; }

std::vector<uint8_t> IntegerWidths(const Schema& key, const KeyEncoder& encoder) {
  std::vector<uint8_t> widths;
  std::string bytes;
  for (const ColumnSchema& column : key.columns) {
    const Layout layout = column.type.layout();
    if (column.nullable || !IsIntegerLayout(layout) || layout == Layout::kInt128) return {};
    const size_t start = bytes.size();
    encoder.AppendInteger(widths.size(), 0, bytes);
    // A stored number is the key's only if both are as wide.
    if (bytes.size() - start != VisitLayout(layout, []<class T>() { return sizeof(T); })) return {};
    widths.push_back(bytes.size() - start);
  }
  return bytes.size() <= sizeof(UInt128) ? widths : std::vector<uint8_t>();
}

}  // namespace

Result<KeyColumns> KeyColumns::Find(const SegmentReader& segment, const Schema& schema) {
  const std::optional<KeyIndex>& index = segment.footer().key_index;
  CHECK(index.has_value());
  Schema key;
  std::vector<const StoredColumn*> stored;
  for (const ColumnId id : schema.key) {
    const ColumnSchema& column = key.columns.emplace_back(schema.column(id));
    stored.push_back(index->rows ? &index->sorted_columns[stored.size()] : TRY(segment.FindColumn(column)));
    segment.MarkAsIndex(*stored.back());
  }
  const KeyEncoder encoder(schema, schema.key);
  return KeyColumns{std::move(stored), encoder, RowLayout(key), IntegerWidths(key, encoder)};
}

class KeyPage::IntegerKeys {
 public:
  IntegerKeys(const KeyPage& page, PieceReader& reader, std::string_view sought)
      : page_(page), reader_(reader) {
    for (const char byte : sought) sought_ = (sought_ << 8) | static_cast<uint8_t>(byte);
    digest_shift_ =
        8 * (sizeof(UInt128) - sought.size() + std::min(page.samples_.shared(), sought.size() - 1));
  }

  [[gnu::always_inline]] Result<Probe> At(uint32_t slot) {
    UInt128 key = 0;
    for (size_t column = 0; const uint8_t width : page_.columns_->integer_widths) {
      Evaluation value = page_.plan_.StartInteger(column++, slot);
      if (!value.Finish(reader_)) return reader_.Failure();
      const uint64_t sign = uint64_t{1} << ((8 * width) - 1);
      key = (key << (8 * width)) | ((value.number ^ sign) & ((2 * sign) - 1));
    }
    return Probe{key <=> sought_, static_cast<uint64_t>(key << digest_shift_ >> 64)};
  }

 private:
  const KeyPage& page_;
  PieceReader& reader_;
  UInt128 sought_ = 0;
  size_t digest_shift_;
};

class KeyPage::AnyKeys {
 public:
  AnyKeys(const KeyPage& page, PieceReader& reader, std::string_view sought)
      : page_(page), reader_(reader), sought_(sought) {
    row_.Reserve(page.columns_->layout.fixed_size() + (8 * sought.size()));
  }

  Result<Probe> At(uint32_t slot) {
    const auto& [stored, encoder, layout, widths] = *page_.columns_;
    row_.Clear();
    TRY(page_.plan_.Read(reader_, slot, layout, row_));
    key_.clear();
    for (size_t column = 0; column < stored.size(); ++column) {
      if (RowLayout::IsNull(row_.data(), column)) {
        KeyEncoder::AppendNull(key_);
        continue;
      }
      VisitLayout(layout.slots()[column].layout, [&]<class T>() {
        if constexpr (kIsBytes<T>) {
          encoder.AppendBytes(column, layout.At<T>(row_.data(), column), key_);
        } else if constexpr (std::is_integral_v<T>) {
          encoder.AppendInteger(column, layout.At<T>(row_.data(), column), key_);
        }
      });
    }
    return Probe{std::string_view(key_) <=> sought_, page_.samples_.DigestOf(key_)};
  }

 private:
  const KeyPage& page_;
  PieceReader& reader_;
  const std::string_view sought_;
  Buffer row_;
  std::string key_;
};

Result<KeyPage> KeyPage::Make(PieceReader& reader, const KeyColumns& columns, size_t page,
                              std::string_view last) {
  const auto rows = static_cast<uint32_t>(reader.segment().footer().RowsIn(page));
  std::vector<uint32_t> slots;
  for (uint32_t slot = 0; slot < rows; slot += SampleRows(columns)) slots.push_back(slot);
  RowBatch values;
  for (const StoredColumn* column : columns.stored) {
    ColumnCursor cursor = reader.CursorOver(*column);
    TRY(cursor.Seek(page)).Read(Picks(slots), values.emplace_back(column->type.layout()));
  }
  const Column encoded = columns.encoder.EncodeKeyColumns(values);
  std::vector<std::string_view> keys;
  for (size_t i = 0; i < encoded.size(); ++i) keys.push_back(encoded.At<std::string_view>(i));
  return KeyPage(columns, TRY(RowPlan::Make(reader, columns.stored, page)), KeyDigests(keys, last), rows);
}

KeyPage::KeyPage(const KeyColumns& columns, RowPlan plan, KeyDigests samples, uint32_t rows)
    : columns_(&columns), plan_(std::move(plan)), samples_(std::move(samples)), rows_(rows) {
  if (columns.integer_widths.size() != 1) return;
  const Evaluation formula = plan_.StartInteger(0, 0);
  const std::span terms(formula.next, formula.end);
  const auto is_anchor = [](const Term& term) { return term.kind != Term::Kind::kDeltas && !term.ends_step; };
  // A difference that is stored as a negative number is one of more than half the type's range.
  if (terms.back().kind == Term::Kind::kDeltas && static_cast<int64_t>(terms.back().scale.base) > 0 &&
      std::ranges::all_of(terms.first(terms.size() - 1), is_anchor)) {
    deltas_chunk_ = formula.chunk;
    deltas_ = terms.back();
  }
}

void KeyPage::Prefetch() const {
  if (!columns_->integer_widths.empty()) PrefetchBytes(samples_.data(), samples_.size() * sizeof(uint64_t));
  if (!deltas_) plan_.Prefetch();
}

// The samples are the anchors, and each digest is all of a key after the shared bytes.
Result<std::optional<uint32_t>> KeyPage::SearchDeltas(PieceReader& reader, std::string_view key) const {
  const uint64_t digest = samples_.DigestOf(key);
  const size_t sample = samples_.CountThrough(digest) - 1;
  const uint32_t first = sample * kDeltaStride;
  const uint32_t last = std::min<uint32_t>(first + kDeltaStride, rows_) - 1;
  const char* bytes = reader.Read(deltas_chunk_, deltas_->Needs(last));
  if (bytes == nullptr) return reader.Failure();
  const uint64_t distance =
      (digest - samples_[sample]) >> (8 * (sizeof(uint64_t) - key.size() + samples_.shared()));
  const uint32_t slot = first + deltas_->FindSum(last, bytes, distance);
  return slot <= last ? std::optional(slot) : std::nullopt;
}

template <class Keys>
Result<std::optional<uint32_t>> KeyPage::Search(PieceReader& reader, std::string_view key) const {
  const uint64_t digest = samples_.DigestOf(key);
  const size_t through = samples_.CountThrough(digest);
  const size_t first_sample = std::max<size_t>(samples_.CountBelow(digest, through), 1) - 1;
  // The key is in [first, end) or nowhere. `low` and `high` are the digests of the keys at about those ends.
  uint32_t first = first_sample * SampleRows(*columns_);
  uint32_t end = std::min<uint32_t>(through * SampleRows(*columns_), rows_);
  uint64_t low = samples_[first_sample];
  uint64_t high = through < samples_.size() ? samples_[through] : low;

  Keys keys(*this, reader, key);
  for (int guesses = kGuesses; first < end; --guesses) {
    const double share =
        guesses > 0 && high > low ? static_cast<double>(digest - low) / static_cast<double>(high - low) : 0.5;
    const uint32_t slot = std::min(first + static_cast<uint32_t>(share * (end - first)), end - 1);
    const Probe probe = TRY(keys.At(slot));
    if (std::is_eq(probe.order)) return slot;
    if (std::is_lt(probe.order)) {
      first = slot + 1;
      low = probe.digest;
    } else {
      end = slot;
      high = probe.digest;
    }
  }
  return std::nullopt;
}

Result<std::optional<uint32_t>> KeyPage::Find(PieceReader& reader, std::string_view key) const {
  if (deltas_) return SearchDeltas(reader, key);
  return columns_->integer_widths.empty() ? Search<AnyKeys>(reader, key) : Search<IntegerKeys>(reader, key);
}

}  // namespace lechwe
