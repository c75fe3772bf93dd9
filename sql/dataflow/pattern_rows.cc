#include "sql/dataflow/pattern_rows.h"

#include <algorithm>

#include "storage/runtime/varint.h"

namespace freshet {
namespace {

template <typename Visit>
void ForEachRecentRow(std::string_view recent, const Visit& visit) {
  for (const char* in = recent.data(); in < recent.data() + recent.size();) visit(ReadSized(in));
}

}  // namespace

PatternRows::PatternRows(const Pattern& pattern, const Batch& input,
                         std::span<PartialMatches* const> partitions, const EvalContext& context)
    : times_(input.columns[pattern.order[0].column].values<int64_t>()),
      by_lane_(input.size()),
      numbers_(input.size()),
      candidates_(input.size()) {
  FindLanes(partitions);
  Batch rows = input.Select(pattern.arguments);
  ColumnBuilder numbers(TypeId::kInt64, input.size());
  std::ranges::copy(numbers_, numbers.Extend<int64_t>(input.size()).begin());
  rows.columns.push_back(numbers.Finish());
  if (!pattern.program.lags.empty()) AddLags(pattern.program.lags, rows);
  for (const PatternVariable& variable : pattern.program.variables)
    EvaluateVariable(variable, rows, context);
}

void PatternRows::FindLanes(std::span<PartialMatches* const> partitions) {
  std::vector<uint32_t> places;  // First each lane's count of rows, and then where its next goes.
  for (PartialMatches* partition : partitions) {
    if (partition->lane == PartialMatches::kNoLane) {
      partition->lane = static_cast<uint32_t>(lanes_.size());
      lanes_.push_back({partition, {}});
      places.push_back(0);
    }
    ++places[partition->lane];
  }
  uint32_t end = 0;
  for (size_t lane = 0; lane < lanes_.size(); ++lane) {
    lanes_[lane].rows = std::span(by_lane_).subspan(end, places[lane]);
    end += std::exchange(places[lane], end);
  }
  for (uint32_t row = 0; row < partitions.size(); ++row) {
    by_lane_[places[partitions[row]->lane]++] = row;
    numbers_[row] = partitions[row]->rows++;
  }
  for (const Lane& lane : lanes_) lane.partition->lane = PartialMatches::kNoLane;
}

void PatternRows::AddLags(std::span<const PatternLag> lags, Batch& rows) {
  std::vector<uint32_t> lagged;
  std::vector<Type> types;
  for (const PatternLag& lag : lags) {
    if (std::ranges::count(lagged, lag.argument) > 0) continue;
    lagged.push_back(lag.argument);
    types.push_back(rows.columns[lag.argument].type());
  }
  std::vector<std::string_view> recent;
  std::vector<uint32_t> recent_ends = {0};  // Before each lane, and after the last.
  for (const Lane& lane : lanes_) {
    ForEachRecentRow(lane.partition->recent, [&](std::string_view row) { recent.push_back(row); });
    recent_ends.push_back(static_cast<uint32_t>(recent.size()));
  }
  const std::vector<Column> earlier = DecodeRows(recent, types);

  const auto null = static_cast<uint32_t>(recent.size());
  std::vector<uint32_t> picks(rows.size());
  for (const auto [argument, offset] : lags) {
    const auto place = static_cast<size_t>(std::ranges::find(lagged, argument) - lagged.begin());
    ColumnBuilder candidates(types[place]);
    candidates.AppendCopies(earlier[place]);
    candidates.AppendNull();
    candidates.AppendCopies(rows.columns[argument]);
    for (size_t lane = 0; lane < lanes_.size(); ++lane) {
      const std::span<const uint32_t> own = lanes_[lane].rows;
      const uint32_t kept = recent_ends[lane + 1] - recent_ends[lane];
      for (uint32_t i = 0; i < own.size(); ++i) {
        if (i >= offset) {
          picks[own[i]] = null + 1 + own[i - offset];
        } else {
          picks[own[i]] = offset - i <= kept ? recent_ends[lane + 1] - (offset - i) : null;
        }
      }
    }
    rows.columns.push_back(candidates.Finish().Take(picks));
  }

  const size_t farthest = std::ranges::max(lags, {}, &PatternLag::offset).offset;
  const ByteRows encoded = EncodeRows(rows.Select(lagged).columns, rows.size());
  for (const Lane& lane : lanes_) {
    for (const uint32_t row : lane.rows.last(std::min(farthest, lane.rows.size())))
      AppendSized(encoded[row], lane.partition->recent);
    KeepRecentRows(farthest, *lane.partition);
  }
}

void PatternRows::EvaluateVariable(const PatternVariable& variable, const Batch& rows,
                                   const EvalContext& context) {
  const auto number = static_cast<uint32_t>(updates_.size());
  RowErrors errors;
  for (const uint32_t row : SelectRows(variable.row_condition, rows, context, &errors))
    candidates_[row] |= OnlyVariable(number);
  for (const RowError& error : errors) candidates_[error.row] |= OnlyVariable(number);

  const auto evaluate = [&](const Expr& expr) {
    return Evaluate({&expr, 1}, rows, context, &errors)[0];
  };
  std::vector<UpdateColumns>& columns = updates_.emplace_back();
  for (const TermUpdate& update : variable.updates) {
    columns.push_back({evaluate(update.value)});
    if (update.filter) columns.back().filter = evaluate(*update.filter);
  }
  for (RowError& error : errors) failures_.try_emplace({error.row, number}, std::move(error.error));
}

const SqlError* PatternRows::Failure(uint32_t row, uint32_t variable) const {
  const auto found = failures_.find({row, variable});
  return found == failures_.end() ? nullptr : &found->second;
}

void KeepRecentRows(size_t count, PartialMatches& partition) {
  size_t held = 0;
  ForEachRecentRow(partition.recent, [&](std::string_view /*row*/) { ++held; });
  const char* in = partition.recent.data();
  for (; held > count; --held) ReadSized(in);
  partition.recent.erase(0, static_cast<size_t>(in - partition.recent.data()));
}

}  // namespace freshet
