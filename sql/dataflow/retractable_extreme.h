// min or max over input that takes rows back.
//
// State: a keyspace of (group key, value in sort order) -> a bag of the value's written forms,
//        which is only appended to, and for each group its present extreme.
// Cost:  a write a changed row. Only when the extreme itself is taken back, one seek a group a
// step.
#pragma once

#include <string>
#include <vector>

#include "sql/dataflow/key_index.h"
#include "sql/dataflow/state_writer.h"
#include "sql/functions/aggregate.h"

namespace freshet {

class RetractableExtreme final : public Accumulator {
 public:
  // `index` gives the keys of the groups.
  RetractableExtreme(AggregateKind kind, Type type, const JobContext& context,
                     storage::KeyspaceId keyspace, const KeyIndex& index);

  // Stages the values and finds the extremes that were lost. Due between Update and Results or
  // Save.
  void Settle(std::span<const uint32_t> groups);

  void Resize(size_t groups) override { states_.resize(groups); }
  void Update(std::span<const uint32_t> groups, const Column& argument,
              std::span<const int64_t> weights) override;
  Column Results(std::span<const uint32_t> groups, RowErrors* errors) const override;
  void Save(std::span<const uint32_t> groups, std::span<std::string> outs) const override;
  void Load(std::span<const uint32_t> groups, std::span<const char*> ins) override;
  size_t bytes() const override;

 private:
  struct State {
    std::string bound;  // No stored value of the group sorts before this key.
    std::string row;    // The extreme; empty if there is none.
    int64_t count = 0;
    uint64_t checksum = 0;  // Tells no values from, in mid-step, different ones that count 0.
    bool unsure = false;    // `row` has to be sought again.
  };

  void Assign(std::string& text, std::string_view value);
  void Seek(const storage::KeyspaceView& values, uint32_t group);

  Type type_;
  SortOrder order_;
  const KeyIndex& index_;
  StateWriter writer_;
  std::vector<State> states_;
  size_t text_bytes_ = 0;
};

}  // namespace freshet
