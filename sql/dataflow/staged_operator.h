// The frame of an operator that is made of others, each with its own state.
#pragma once

#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

#include "sql/dataflow/operator.h"

namespace freshet {

class StagedOperator : public Operator {
 public:
  void Finish() override {
    for (const auto& stage : stages_) stage->Finish();
  }

  void Hold() final {}

  bool Release() final {
    return std::ranges::any_of(stages_, [](const auto& stage) { return stage->Release(); });
  }

  size_t cache_bytes() const final {
    size_t total = 0;
    for (const auto& stage : stages_) total += stage->cache_bytes();
    return total;
  }

  void Evict() final {
    for (const auto& stage : stages_) stage->Evict();
  }

 protected:
  // Stages are finished in the order in which they were added.
  template <typename Stage>
  Stage* AddStage(std::unique_ptr<Stage> stage) {
    Stage* added = stage.get();
    stages_.push_back(std::move(stage));
    return added;
  }

 private:
  std::vector<std::unique_ptr<Operator>> stages_;
};

}  // namespace freshet
