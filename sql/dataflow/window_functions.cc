#include "sql/dataflow/window_functions.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "sql/dataflow/window_aggregates.h"

namespace freshet {
namespace {

// Where a row stands in its whole partition, counting from 0.
struct Standing {
  int64_t row;
  int64_t peers_begin;
  int64_t peers_end;
  int64_t group;
  int64_t total_rows;
};

Standing StandingOf(uint32_t row, RowSpan segment, const Surroundings& around,
                    const OrderedRows& rows) {
  const RowSpan peers = rows.PeersOf(row);
  const int64_t shift =
      (around.before ? around.before->rows : 0) - rows.CopiesBefore(segment.begin);
  Standing standing{.row = shift + rows.CopiesBefore(row),
                    .peers_begin = shift + rows.CopiesBefore(peers.begin),
                    .peers_end = shift + rows.CopiesBefore(peers.end),
                    .group = rows.GroupOf(row) - rows.GroupOf(segment.begin),
                    .total_rows = around.total ? around.total->rows : rows.CopiesIn(segment)};
  if (!around.before) return standing;
  const Carry& before = *around.before;
  standing.group += before.groups;
  const bool continues_group =
      (before.rows > 0 || before.groups > 0) && before.last_key == rows.order_key(segment.begin);
  if (continues_group) {
    --standing.group;
    if (peers.begin == segment.begin) standing.peers_begin = before.rows_before_last;
  }
  return standing;
}

template <typename T>
Column FromStandings(TypeId type, const WindowInput& input, T (*result)(const Standing&)) {
  ColumnBuilder results(type, input.rows.size());
  for (size_t i = 0; i < input.surroundings.size(); ++i) {
    const RowSpan segment = input.rows.segments()[i];
    for (uint32_t row = segment.begin; row < segment.end; ++row)
      results.Append(result(StandingOf(row, segment, input.surroundings[i], input.rows)));
  }
  return results.Finish();
}

int64_t RowNumber(const Standing& standing) { return standing.row + 1; }
int64_t Rank(const Standing& standing) { return standing.peers_begin + 1; }
int64_t DenseRank(const Standing& standing) { return standing.group + 1; }

double PercentRank(const Standing& standing) {
  if (standing.total_rows <= 1) return 0;
  return static_cast<double>(standing.peers_begin) / static_cast<double>(standing.total_rows - 1);
}

double CumeDist(const Standing& standing) {
  return static_cast<double>(standing.peers_end) / static_cast<double>(standing.total_rows);
}

// The first buckets each take one of the rows that are left over.
int32_t BucketOf(const Standing& standing, Tiling tiling) {
  const int64_t row = standing.row - tiling.first_row;
  const int64_t size = standing.total_rows / tiling.buckets;
  const int64_t larger = standing.total_rows % tiling.buckets;
  const int64_t in_larger = larger * (size + 1);
  const int64_t bucket = row < in_larger ? row / (size + 1) : larger + (row - in_larger) / size;
  return static_cast<int32_t>(bucket + 1);
}

Column Ntile(const Column& argument, size_t call, const WindowInput& input, RowErrors& errors) {
  ColumnBuilder results(TypeId::kInt32, input.rows.size());
  for (size_t i = 0; i < input.surroundings.size(); ++i) {
    const RowSpan segment = input.rows.segments()[i];
    const Surroundings& around = input.surroundings[i];
    std::optional<Tiling> tiling;
    if (around.before && !around.before->states[call].empty())
      tiling = Tiling::Decode(around.before->states[call]);
    for (uint32_t row = segment.begin; row < segment.end; ++row) {
      const Standing standing = StandingOf(row, segment, around, input.rows);
      if (!tiling && !argument.IsNull(row))
        tiling = Tiling{standing.row, argument.values<int32_t>()[row]};
      if (tiling && tiling->buckets > 0) {
        results.Append(BucketOf(standing, *tiling));
        continue;
      }
      results.AppendNull();
      if (!tiling) continue;
      errors.push_back({row, SqlError(SqlState::kInvalidArgumentForNtile,
                                      "argument of ntile must be greater than zero")});
    }
  }
  return results.Finish();
}

Column Shift(const WindowCall& call, const OrderedRows& rows) {
  const Column& values = rows.column(call.arguments[0]);
  const Column* offsets = call.arguments.size() > 1 ? &rows.column(call.arguments[1]) : nullptr;
  const bool has_default = call.arguments.size() > 2;
  ColumnBuilder candidates(WithoutModifier(values.type()));
  candidates.AppendCopies(values);
  if (has_default) candidates.AppendCopies(rows.column(call.arguments[2]));
  const auto null = static_cast<uint32_t>(candidates.size());
  candidates.AppendNull();

  std::vector<uint32_t> picks(rows.size(), null);
  for (const RowSpan segment : rows.segments()) {
    for (uint32_t row = segment.begin; row < segment.end; ++row) {
      if (offsets != nullptr && offsets->IsNull(row)) continue;
      const int64_t offset = offsets != nullptr ? offsets->values<int32_t>()[row] : 1;
      const int64_t other = call.function == WindowFunction::kLag ? row - offset : row + offset;
      if (other >= segment.begin && other < segment.end) {
        picks[row] = static_cast<uint32_t>(other);
      } else if (has_default) {
        picks[row] = rows.size() + row;
      }
    }
  }
  return candidates.Finish().Take(picks);
}

Column ComputeCall(const Window& window, size_t index, const WindowInput& input,
                   RowErrors& errors) {
  const WindowCall& call = window.calls[index];
  switch (call.function) {
    case WindowFunction::kRowNumber:
      return FromStandings(TypeId::kInt64, input, RowNumber);
    case WindowFunction::kRank:
      return FromStandings(TypeId::kInt64, input, Rank);
    case WindowFunction::kDenseRank:
      return FromStandings(TypeId::kInt64, input, DenseRank);
    case WindowFunction::kPercentRank:
      return FromStandings(TypeId::kFloat64, input, PercentRank);
    case WindowFunction::kCumeDist:
      return FromStandings(TypeId::kFloat64, input, CumeDist);
    case WindowFunction::kNtile:
      return Ntile(input.rows.column(call.arguments[0]), index, input, errors);
    case WindowFunction::kLag:
    case WindowFunction::kLead:
      return Shift(call, input.rows);
    case WindowFunction::kFirstValue:
    case WindowFunction::kLastValue:
    case WindowFunction::kNthValue:
    case WindowFunction::kAggregate:
      break;
  }
  return ComputeOverFrames(window, index, input, errors);
}

}  // namespace

Window ResolveWindow(Window window, const EvalContext& context) {
  for (WindowCall& call : window.calls)
    call.frame = ResolveFrame(std::move(call.frame), !window.order.empty(), context);
  return window;
}

bool TreatsCopiesAlike(const Window& window) {
  return std::ranges::none_of(window.calls, [](const WindowCall& call) {
    if (call.function < WindowFunction::kNtile) return call.function == WindowFunction::kRowNumber;
    const bool counts_places = call.function == WindowFunction::kNtile ||
                               call.function == WindowFunction::kNthValue ||
                               (call.aggregate && call.aggregate->kind == AggregateKind::kCollect);
    return counts_places || call.frame.unit == FrameUnit::kRows ||
           call.frame.exclusion != FrameExclusion::kNone;
  });
}

std::vector<Column> ComputeWindow(const Window& window, const WindowInput& input,
                                  RowErrors& errors) {
  std::vector<Column> results;
  results.reserve(window.calls.size());
  for (size_t i = 0; i < window.calls.size(); ++i)
    results.push_back(ComputeCall(window, i, input, errors));
  return results;
}

size_t MostWindowBytes(const MemoryBudget* budget) {
  constexpr size_t kLeast = size_t{32} << 20;
  constexpr size_t kMost = size_t{16} << 30;  // Keeps the number of rows within 32 bits.
  return budget == nullptr ? kMost : std::clamp(budget->limit_bytes() / 4, kLeast, kMost);
}

void ThrowWindowTooLarge(size_t most_bytes) {
  throw SqlError(SqlState::kOutOfMemory, "out of memory for window function")
      .WithDetail(fmt::format("Its frames hold more than {} MB.", most_bytes >> 20))
      .WithHint("Use smaller frames or partitions, or raise --memory.");
}

}  // namespace freshet
