#include "tablet/row_merge.h"

#include <algorithm>
#include <numeric>
#include <ranges>

#include "schema/key_encoding.h"

namespace lechwe {
namespace {

// Nothing for NULL.
template <class T>
std::optional<T> CellOf(const RowLayout& layout, const char* row, size_t position) {
  if (RowLayout::IsNull(row, position)) return std::nullopt;
  return layout.At<T>(row, position);
}

template <class T>
Result<T> Add(const ColumnSchema& column, T a, T b) {
  if constexpr (kIsBytes<T>) {
    CHECK(false);
    return a;
  } else if constexpr (std::is_floating_point_v<T>) {
    return a + b;
  } else {
    const auto [least, greatest] = column.type.Limits();
    if (T sum; !__builtin_add_overflow(a, b, &sum) && sum >= least && sum <= greatest) return sum;
    return Fail(ErrorKind::kInvalid, "Column '{}': the sum is out of range for {}", column.name,
                column.type.ToString());
  }
}

template <class T>
Result<std::optional<T>> MergeCell(const ColumnSchema& column, MergeRule rule, std::optional<T> earlier,
                                   std::optional<T> later) {
  if (rule == MergeRule::kKeep) return earlier;
  if (rule == MergeRule::kReplace || !earlier) return later;
  if (!later) return earlier;
  switch (rule) {
    case MergeRule::kSum: return Add(column, *earlier, *later);
    case MergeRule::kMin: return SqlLess(*later, *earlier) ? later : earlier;
    case MergeRule::kMax: return SqlLess(*earlier, *later) ? later : earlier;
    default: return later;
  }
}

}  // namespace

std::vector<MergeRule> MergeRules(const Schema& schema,
                                  const std::optional<std::vector<ColumnId>>& changed_columns) {
  std::vector<MergeRule> rules;
  for (const ColumnSchema& column : schema.columns) {
    const bool changes = !changed_columns || std::ranges::contains(*changed_columns, column.id) ||
                         std::ranges::contains(schema.key, column.id);
    rules.push_back(changes ? column.merge_rule : MergeRule::kKeep);
  }
  return rules;
}

bool OnlyReplaces(std::span<const MergeRule> rules) {
  return std::ranges::all_of(rules, [](MergeRule rule) { return rule == MergeRule::kReplace; });
}

Status MergeRow(const RowLayout& layout, std::span<const MergeRule> rules, const char* earlier,
                const char* later, Buffer& out) {
  out.Clear();
  out.AppendZeros(layout.fixed_size());
  for (size_t position = 0; position < rules.size(); ++position) {
    const RowLayout::Slot& slot = layout.slots()[position];
    TRY(VisitLayout(slot.layout, [&]<class T>() -> Status {
      const std::optional<T> cell =
          TRY(MergeCell(layout.schema().columns[position], rules[position],
                        CellOf<T>(layout, earlier, position), CellOf<T>(layout, later, position)));
      if (!cell) RowLayout::MarkNull(out.data(), position);
      if constexpr (kIsBytes<T>) {
        out.Append(cell.value_or(T()));
        StoreUnaligned<uint32_t>(out.data() + slot.offset, out.size());
      } else {
        StoreUnaligned(out.data() + slot.offset, cell.value_or(T()));
      }
      return {};
    }));
  }
  return {};
}

Result<RowBatch> MergeByKey(const RowLayout& layout, std::span<const MergeRule> rules,
                            std::vector<RowBatch> batches) {
  const Schema& schema = layout.schema();
  const KeyEncoder encoder(schema, schema.key);
  Column keys(Layout::kBytes);
  Column rows(Layout::kBytes);
  for (RowBatch& batch : batches) {
    keys.AppendColumn(encoder.EncodeRows(batch));
    rows.AppendColumn(layout.Pack(std::exchange(batch, {})));
  }
  std::vector<uint32_t> order(keys.size());
  std::ranges::iota(order, 0);
  SortByKey(keys, order);

  RowBatch merged = schema.EmptyBatch();
  std::vector<const char*> alone;  // Rows that meet no other, and wait to be unpacked together.
  Buffer so_far;
  Buffer next;
  const auto same_key = [&](uint32_t a, uint32_t b) {
    return keys.At<std::string_view>(a) == keys.At<std::string_view>(b);
  };
  for (const auto group : order | std::views::chunk_by(same_key)) {
    const char* row = rows.At<std::string_view>(group.front()).data();
    for (const uint32_t later : group | std::views::drop(1)) {
      TRY(MergeRow(layout, rules, row, rows.At<std::string_view>(later).data(), next));
      std::swap(so_far, next);
      row = so_far.data();
    }
    alone.push_back(row);
    if (group.size() == 1) continue;
    layout.Unpack(alone, merged);
    alone.clear();
  }
  layout.Unpack(alone, merged);
  return merged;
}

}  // namespace lechwe
