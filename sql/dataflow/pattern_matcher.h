// Finds the matches of a Pattern, for views and one-shot queries alike.
//
// Rule:  every row starts an attempt, and each attempt follows all the edges that a row allows. A
//        complete way is the match once no earlier attempt and no preferred way is left. Rows are
//        taken in rounds, the next of each partition, so that a condition runs on many ways at
//        once.
// Cost:  each row, times the ways that are open in its partition. A way is dropped if another that
//        must win has the same future.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "sql/dataflow/pattern_registers.h"
#include "sql/dataflow/pattern_rows.h"

namespace freshet {

// Past these, a partition's oldest attempt is given up and reported.
inline constexpr size_t kMaxPartialMatches = 10'000;
inline constexpr size_t kMaxPartialMatchBytes = size_t{16} << 20;
inline constexpr int64_t kMaxMatchRows = 100'000;

class PatternMatcher {
 public:
  struct Output {
    std::function<void(const Batch&)> emit;
    std::function<void(const Batch&, const RowErrors&)> fail;  // At most one error a row.
    std::function<void()> check_cancelled;
  };

  // `plan` is a Pattern. It and `now`, the processing time of a match, outlive this.
  PatternMatcher(const Plan& plan, const EvalContext& context, const TimestampTz& now,
                 Output output);

  // Each row has weight 1 and a time, and follows the earlier ones of its partition.
  void Push(const Batch& input, std::span<PartialMatches* const> partitions);

  // Says that no row before `time` will come.
  void AdvanceTime(int64_t time, PartialMatches& partition);

  // The last time before which AdvanceTime changes nothing, if there is one.
  std::optional<int64_t> DueTime(const PartialMatches& partition) const;

  void EndInput(PartialMatches& partition);

  // Hands on the matches that are held back to fill a batch.
  void Flush();

 private:
  // A way that meets a row.
  struct Step {
    Way way;
    std::string_view registers;
    VariableSet passed = 0;
  };

  // A partition's part in a round.
  struct Turn {
    PartialMatches* partition;
    uint32_t row;
    uint32_t first_step;
    uint32_t end_step = 0;
    std::optional<SqlError> failure;
  };

  // The steps that try their rows as one variable.
  struct Trials {
    PatternRegisters registers;
    std::vector<uint32_t> steps;
    std::vector<uint32_t> turns;
    std::vector<uint32_t> rows;
    std::vector<uint32_t> terms_read;
  };

  struct Seen {
    uint64_t generation = 0;
    size_t place = 0;
  };

  // The ways that a turn has made so far are in `next_`.
  struct Progress {
    int64_t skip_before = 0;   // Steps with an earlier first row have lost.
    size_t attempt_begin = 0;  // The place of the first way of the attempt at hand.
    bool has_complete = false;
  };

  void TakeTurn(const PatternRows& rows, PatternRows::Lane& lane);
  void AddStep(const PatternRows& rows, const Way& way, std::string_view registers);
  void RunRound(const PatternRows& rows, RowErrors& errors);
  void RunTrials(const PatternRows& rows, uint32_t variable);
  void Advance(const PatternRows& rows, const Turn& turn, RowErrors& errors);
  void FollowEdges(uint32_t step, int64_t number, int64_t time, Progress& progress);
  void AddComplete(Way way, std::string_view registers, Progress& progress);
  bool IsRedundant(const Way& way, size_t decisive_bytes, const Progress& progress) const;
  std::optional<SqlError> PassedLimit(int64_t number) const;

  void TimeOut(Ways& ways, int64_t time);
  int64_t GiveUpOldest(Ways& ways, int64_t time);
  int64_t TakeMatches(Ways& ways, int64_t time);
  void ForgetIfIdle(PartialMatches& partition) const;
  int64_t Deadline(const Way& way) const;

  const Pattern& pattern_;
  const PatternProgram& program_;
  std::span<const Type> types_;
  EvalContext context_;
  const TimestampTz& now_;
  Output output_;
  std::string initial_registers_;
  std::vector<VariableSet> tested_;  // By state: the variables that its edges ask about.

  std::vector<Turn> turns_;
  std::vector<Step> steps_;
  std::vector<uint32_t> trial_places_;  // By step and then by variable.
  size_t round_bytes_ = 0;
  std::vector<Trials> trials_;  // By variable.

  Ways next_;
  std::string registers_;
  std::vector<Seen> seen_;  // By state: the last way in `next_` that is in it.
  uint64_t generation_ = 0;

  PatternRegisters matches_;
  Arena match_bytes_;
  ColumnBuilder last_times_;
  ColumnBuilder certain_times_;
  RowErrors match_errors_;
};

}  // namespace freshet
