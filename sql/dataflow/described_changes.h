// Maintains a Changelog.
//
// Rule:  what is taken back is a row that was given, whatever the message says of it, so no weight
//        falls below zero. Without a key, a delete that finds no row is set aside.
// State: key -> its row. Without a key: the message's values -> the rows that have them.
// Cost:  a look-up a row, and a write for each changed key a step.
#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "sql/dataflow/failed_rows.h"
#include "sql/dataflow/value_stack.h"
#include "sql/plan/time_nodes.h"

namespace freshet {

// A batch of a Changelog's input.
class DescribedChanges {
 public:
  DescribedChanges(const Changelog& node, const Batch& input);

  const HashedKeys& keys() const { return keys_; }

  // Applies a row to the rows of its key, and returns whether they changed. Those of one key must
  // come in order.
  bool Apply(uint32_t row, ValueStack& held);

  // What Apply did, in the order of the input.
  Batch Changes() const;
  RowErrors UnmatchedDeletes() const;

 private:
  const Changelog& node_;
  const Batch& input_;
  std::vector<uint32_t> kept_columns_;  // All but the stamps.
  HashedKeys keys_;
  ByteRows rows_;
  std::span<const bool> deleted_;

  std::vector<std::string_view> taken_back_;  // By row, and empty for none.
  std::vector<bool> added_;
  Arena copies_;
};

// `plan` outlives the operator.
std::unique_ptr<Operator> MakeChangelogOperator(const Plan& plan, const JobContext& context,
                                                FailedRows& failed, Outlet outlet);

}  // namespace freshet
