#include "sql/dataflow/meetings.h"

#include "sql/dataflow/matchable_rows.h"
#include "sql/plan/time_nodes.h"

namespace freshet {
namespace {

ByteRows RowOfNulls(std::span<const Type> types) {
  std::vector<Column> columns;
  columns.reserve(types.size());
  for (const Type type : types) columns.push_back(Value::Null(type).column());
  return EncodeRows(columns, 1);
}

Batch SideBySide(const Batch& left, std::span<const uint32_t> left_rows,
                 const std::vector<Column>& right, std::span<const uint32_t> right_rows,
                 std::vector<int64_t> weights) {
  Batch pairs = left.Take(left_rows);
  for (const Column& column : right) pairs.columns.push_back(column.Take(right_rows));
  pairs.weights = std::move(weights);
  return pairs;
}

}  // namespace

Meetings::Meetings(const Plan& join, FailedRows* failed, EvalContext eval)
    : plan_(join),
      join_(*JoinOf(*std::get<Timed>(join.node))),
      failed_(failed),
      eval_(eval),
      padding_(RowOfNulls(join.inputs[1].types)) {}

void Meetings::Add(std::string_view left, int64_t weight, std::string_view right) {
  lefts_.push_back(copies_.Copy(left));
  left_weights_.push_back(weight);
  if (!right.empty()) AddRight(right, 1);
}

void Meetings::AddRight(std::string_view right, int64_t copies) {
  rights_.push_back(copies_.Copy(right));
  left_of_.push_back(static_cast<uint32_t>(lefts_.size() - 1));
  pair_weights_.push_back(PairWeight(left_weights_.back(), copies));
}

std::vector<uint32_t> Meetings::PassingPairs(const Batch& left,
                                             const std::vector<Column>& right) const {
  std::vector<uint32_t> all = AllRows(left_of_.size());
  if (!join_.condition || all.empty()) return all;
  const Batch pairs = SideBySide(left, left_of_, right, all, pair_weights_);
  RowErrors errors;
  std::vector<uint32_t> passing =
      SelectRows(*join_.condition, pairs, eval_, failed_ != nullptr ? &errors : nullptr);
  if (failed_ != nullptr) failed_->Add(pairs, errors);
  return passing;
}

Batch Meetings::Take() {
  if (lefts_.empty()) return {};
  const auto padding = static_cast<uint32_t>(rights_.size());
  rights_.push_back(padding_[0]);
  const Batch left{DecodeRows(lefts_, plan_.inputs[0].types), std::exchange(left_weights_, {})};
  const std::vector<Column> right = DecodeRows(rights_, plan_.inputs[1].types);
  const std::vector<uint32_t> passing = PassingPairs(left, right);

  std::vector<uint32_t> left_rows;
  std::vector<uint32_t> right_rows;
  std::vector<int64_t> weights;
  const auto give = [&](uint32_t left_row, uint32_t right_row, int64_t weight) {
    left_rows.push_back(left_row);
    right_rows.push_back(right_row);
    weights.push_back(weight);
  };
  auto pair = passing.begin();
  for (uint32_t row = 0; row < left.size(); ++row) {
    const auto first = pair;
    for (; pair != passing.end() && left_of_[*pair] == row; ++pair)
      give(row, *pair, pair_weights_[*pair]);
    if (pair == first && join_.kind == JoinKind::kLeft) give(row, padding, left.weights[row]);
  }
  lefts_.clear();
  rights_.clear();
  left_of_.clear();
  pair_weights_.clear();
  copies_ = Arena();
  return SideBySide(left, left_rows, right, right_rows, std::move(weights));
}

}  // namespace freshet
