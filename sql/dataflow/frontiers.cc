#include "sql/dataflow/frontiers.h"

#include "sql/expr/evaluate.h"
#include "storage/runtime/overloaded.h"

namespace freshet {

Frontiers::Frontiers(const Timeline* timeline) {
  if (timeline != nullptr) rules_ = timeline->frontiers;
  values_.assign(rules_.size(), kTimestampMinusInfinity.micros);
}

bool Frontiers::Advance(TimestampTz now,
                        const std::function<int64_t(const InputFrontier&)>& input) {
  bool moved = false;
  Batch earlier{.weights = {1}};
  const auto evaluate = [&](const Expr& rule) {
    // At the very end of the range of timestamps a rule may fail, which leaves its frontier still.
    RowErrors errors;
    const Column value = Evaluate({&rule, 1}, earlier, {}, &errors)[0];
    return errors.empty() ? value.values<int64_t>()[0] : kTimestampMinusInfinity.micros;
  };
  for (size_t i = 0; i < rules_.size(); ++i) {
    const int64_t value = std::visit(
        Overloaded{[&](const ClockFrontier&) { return now.micros; },
                   [&](const InputFrontier& frontier) { return input(frontier); }, evaluate},
        rules_[i].rule);
    moved = moved || value > values_[i];
    values_[i] = std::max(values_[i], value);
    earlier.columns.push_back(Value::Of(rules_[i].type, values_[i]).column());
  }
  return moved;
}

}  // namespace freshet
