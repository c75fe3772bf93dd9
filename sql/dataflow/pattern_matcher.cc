#include "sql/dataflow/pattern_matcher.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "sql/dataflow/failed_rows.h"
#include "sql/expr/analyze.h"

namespace freshet {
namespace {

SqlError PatternLimit(size_t limit, std::string_view unit) {
  return SqlError(SqlState::kProgramLimitExceeded,
                  fmt::format("gave up a partial match: the limit is {} {}", limit, unit))
      .WithHint("Bound the pattern with WITHIN, or make its conditions narrower.");
}

SqlError CannotResume(const Way& match) {
  return {SqlState::kDataException,
          match.resume_row == Way::kNoRow
              ? "AFTER MATCH cannot skip to a variable that has no row in the match"
              : "AFTER MATCH cannot skip to the first row of the match"};
}

int64_t ResumeRow(const PatternProgram& program, const Way& way, uint32_t variable, int64_t row) {
  const bool is_target = (program.skip_to & OnlyVariable(variable)) != 0;
  switch (program.after_match) {
    case AfterMatch::kToNextRow:
      return way.first_row + 1;
    case AfterMatch::kPastLastRow:
      return row + 1;
    case AfterMatch::kToFirst:
      return is_target && way.resume_row == Way::kNoRow ? row : way.resume_row;
    case AfterMatch::kToLast:
      break;
  }
  return is_target ? row : way.resume_row;
}

}  // namespace

PatternMatcher::PatternMatcher(const Plan& plan, const EvalContext& context, const TimestampTz& now,
                               Output output)
    : pattern_(*TimeNodeOf<Pattern>(plan)),
      program_(pattern_.program),
      types_(plan.types),
      context_(context),
      now_(now),
      output_(std::move(output)),
      initial_registers_(PatternRegisters::Initial(program_.terms)),
      seen_(program_.states.size()),
      matches_(program_.terms),
      last_times_(types_[types_.size() - 2]),
      certain_times_(types_.back()) {
  for (const PatternState& state : program_.states) {
    VariableSet& tested = tested_.emplace_back();
    for (const PatternEdge& edge : state.edges) tested |= OnlyVariable(edge.variable) | edge.unless;
  }
  for (const PatternVariable& variable : program_.variables) {
    trials_.push_back({PatternRegisters(program_.terms)});
    if (variable.condition) trials_.back().terms_read = ColumnsRead(*variable.condition);
  }
}

void PatternMatcher::Push(const Batch& input, std::span<PartialMatches* const> partitions) {
  const PatternRows rows(pattern_, input, partitions, context_);
  RowErrors errors;
  std::vector<PatternRows::Lane> lanes = rows.lanes();
  while (!lanes.empty()) {
    for (PatternRows::Lane& lane : lanes) {
      TakeTurn(rows, lane);
      if (steps_.size() >= kBatchRows || round_bytes_ > kBatchBytes) RunRound(rows, errors);
    }
    RunRound(rows, errors);
    std::erase_if(lanes, [](const PatternRows::Lane& lane) { return lane.rows.empty(); });
  }
  for (const PatternRows::Lane& lane : rows.lanes()) ForgetIfIdle(*lane.partition);
  if (!errors.empty()) output_.fail(input, errors);
}

// Passes over the rows that neither start a match nor meet one.
void PatternMatcher::TakeTurn(const PatternRows& rows, PatternRows::Lane& lane) {
  Ways& ways = lane.partition->ways;
  while (!lane.rows.empty()) {
    const uint32_t row = lane.rows.front();
    lane.rows = lane.rows.subspan(1);
    TimeOut(ways, rows.time(row));
    const bool may_start = (rows.candidates(row) & tested_[0]) != 0;
    if (ways.empty() && !may_start) continue;

    turns_.push_back({lane.partition, row, static_cast<uint32_t>(steps_.size())});
    for (size_t place = ways.begin(); place < ways.end(); place = ways.After(place))
      AddStep(rows, ways.At(place), ways.RegistersAt(place));
    if (may_start)
      AddStep(rows, {.first_row = rows.number(row), .first_time = rows.time(row)},
              initial_registers_);
    turns_.back().end_step = static_cast<uint32_t>(steps_.size());
    round_bytes_ += ways.bytes().size();
    return;
  }
}

void PatternMatcher::AddStep(const PatternRows& rows, const Way& way, std::string_view registers) {
  const auto step = static_cast<uint32_t>(steps_.size());
  steps_.push_back({way, registers});
  trial_places_.resize(steps_.size() * trials_.size());
  if (way.is_complete()) return;
  Turn& turn = turns_.back();
  for (VariableSet left = tested_[way.state] & rows.candidates(turn.row); left != 0;
       left &= left - 1) {
    const auto variable = static_cast<uint32_t>(std::countr_zero(left));
    if (const SqlError* failure = rows.Failure(turn.row, variable)) turn.failure = *failure;
    Trials& trials = trials_[variable];
    trial_places_[step * trials_.size() + variable] = static_cast<uint32_t>(trials.steps.size());
    trials.registers.Add(registers);
    trials.steps.push_back(step);
    trials.turns.push_back(static_cast<uint32_t>(turns_.size() - 1));
    trials.rows.push_back(turn.row);
  }
}

void PatternMatcher::RunRound(const PatternRows& rows, RowErrors& errors) {
  output_.check_cancelled();
  for (uint32_t variable = 0; variable < trials_.size(); ++variable) {
    if (!trials_[variable].steps.empty()) RunTrials(rows, variable);
  }
  for (Turn& turn : turns_) {
    if (turn.failure) {
      errors.push_back({turn.row, std::move(*turn.failure)});
    } else {
      Advance(rows, turn, errors);
    }
  }
  for (Trials& trials : trials_) {
    trials.registers.Clear();
    trials.steps.clear();
    trials.turns.clear();
    trials.rows.clear();
  }
  turns_.clear();
  steps_.clear();
  round_bytes_ = 0;
}

void PatternMatcher::RunTrials(const PatternRows& rows, uint32_t variable) {
  const PatternVariable& own = program_.variables[variable];
  Trials& trials = trials_[variable];
  for (size_t i = 0; i < own.updates.size(); ++i) {
    const auto& [value, filter] = rows.updates(variable)[i];
    trials.registers.Update(own.updates[i].term, value, filter ? &*filter : nullptr, trials.rows);
  }
  if (!own.condition) {
    for (const uint32_t step : trials.steps) steps_[step].passed |= OnlyVariable(variable);
    return;
  }
  RowErrors errors;
  Batch terms{std::vector<Column>(program_.condition_terms),
              std::vector<int64_t>(trials.steps.size(), 1)};
  for (const uint32_t term : trials.terms_read)
    terms.columns[term] = trials.registers.Read(term, errors);
  for (const uint32_t trial : SelectRows(*own.condition, terms, context_, &errors))
    steps_[trials.steps[trial]].passed |= OnlyVariable(variable);
  for (RowError& error : errors) turns_[trials.turns[error.row]].failure = std::move(error.error);
}

void PatternMatcher::Advance(const PatternRows& rows, const Turn& turn, RowErrors& errors) {
  const int64_t number = rows.number(turn.row);
  const int64_t time = rows.time(turn.row);
  next_.Assign({}, 0);
  ++generation_;
  Progress progress;
  bool has_reported = false;
  for (uint32_t step = turn.first_step; step < turn.end_step; ++step) {
    const Way& way = steps_[step].way;
    if (way.first_row < progress.skip_before) continue;
    if (step == turn.first_step || way.first_row != steps_[step - 1].way.first_row)
      progress.attempt_begin = next_.end();
    if (way.is_complete()) {
      AddComplete(way, steps_[step].registers, progress);
    } else {
      FollowEdges(step, number, time, progress);
    }
    progress.skip_before = std::max(progress.skip_before, TakeMatches(next_, time));
    while (std::optional<SqlError> limit = PassedLimit(number)) {
      if (!std::exchange(has_reported, true)) errors.push_back({turn.row, std::move(*limit)});
      progress.skip_before = std::max(progress.skip_before, GiveUpOldest(next_, time));
    }
  }
  Ways& ways = turn.partition->ways;
  ways.Assign(next_.bytes(), next_.count());
}

void PatternMatcher::FollowEdges(uint32_t step, int64_t number, int64_t time, Progress& progress) {
  const Step& from = steps_[step];
  for (const PatternEdge& edge : program_.states[from.way.state].edges) {
    if ((from.passed & OnlyVariable(edge.variable)) == 0 || (from.passed & edge.unless) != 0)
      continue;
    Way way = from.way;
    way.last_time = time;
    way.resume_row = ResumeRow(program_, from.way, edge.variable, number);
    way.state = edge.target;

    const PatternRegisters& taken = trials_[edge.variable].registers;
    const uint32_t trial = trial_places_[step * trials_.size() + edge.variable];
    registers_.clear();
    taken.Store(trial, 0, program_.condition_terms, registers_);
    const size_t decisive_bytes = registers_.size();
    taken.Store(trial, program_.condition_terms, program_.terms.size(), registers_);

    const PatternState& target = program_.states[edge.target];
    if (!target.edges.empty() && !IsRedundant(way, decisive_bytes, progress)) {
      seen_[edge.target] = {generation_, next_.end()};
      next_.Append(way, registers_);
    }
    if (target.accepts) return AddComplete(way, registers_, progress);
  }
}

void PatternMatcher::AddComplete(Way way, std::string_view registers, Progress& progress) {
  if (program_.shortest_wins) {
    next_.Truncate(progress.attempt_begin);
    ++generation_;
  }
  // The earliest attempt is now sure to match, with at least these rows.
  const bool is_earliest = progress.attempt_begin <= next_.begin();
  const bool covers_rows = is_earliest && program_.after_match == AfterMatch::kPastLastRow;
  progress.skip_before = covers_rows ? way.resume_row : way.first_row + 1;
  progress.has_complete = true;
  way.state = Way::kComplete;
  next_.Append(way, registers);
}

// Two ways in one state, whose conditions read the same, take the same rows from here on. Whenever
// the later one would match, the earlier one or a match before it covers its first row.
bool PatternMatcher::IsRedundant(const Way& way, size_t decisive_bytes,
                                 const Progress& progress) const {
  const Seen seen = seen_[way.state];
  if (seen.generation != generation_ || seen.place < next_.begin()) return false;
  const bool earlier_attempt_wins = program_.after_match == AfterMatch::kPastLastRow &&
                                    !program_.within && !progress.has_complete;
  if (seen.place < progress.attempt_begin && !earlier_attempt_wins) return false;
  return next_.RegistersAt(seen.place)
      .starts_with(std::string_view(registers_).substr(0, decisive_bytes));
}

std::optional<SqlError> PatternMatcher::PassedLimit(int64_t number) const {
  if (next_.count() > kMaxPartialMatches)
    return PatternLimit(kMaxPartialMatches, "in one partition");
  if (next_.bytes().size() > kMaxPartialMatchBytes)
    return PatternLimit(kMaxPartialMatchBytes >> 20, "MB in one partition");
  if (!next_.empty() && number - next_.front().first_row >= kMaxMatchRows)
    return PatternLimit(kMaxMatchRows, "rows");
  return std::nullopt;
}

// The first way is not complete. This and TakeMatches give the first row that may still start one.
int64_t PatternMatcher::GiveUpOldest(Ways& ways, int64_t time) {
  const int64_t first_row = ways.front().first_row;
  while (!ways.empty() && ways.front().first_row == first_row && !ways.front().is_complete())
    ways.PopFront();
  return std::max(first_row + 1, TakeMatches(ways, time));
}

int64_t PatternMatcher::TakeMatches(Ways& ways, int64_t time) {
  int64_t resume_row = 0;
  while (!ways.empty() && ways.front().is_complete()) {
    const Way match = ways.front();
    if (match.resume_row <= match.first_row)
      match_errors_.push_back({static_cast<uint32_t>(matches_.size()), CannotResume(match)});
    matches_.Add(match_bytes_.Copy(ways.RegistersAt(ways.begin())));
    last_times_.Append(match.last_time);
    certain_times_.Append(time);
    if (matches_.size() == kBatchRows || match_bytes_.bytes() > kBatchBytes) Flush();

    resume_row = std::max(match.resume_row, match.first_row + 1);
    while (!ways.empty() && ways.front().first_row < resume_row) ways.PopFront();
  }
  return resume_row;
}

// The first time that is too late for a way's next row.
int64_t PatternMatcher::Deadline(const Way& way) const {
  int64_t deadline = 0;
  return __builtin_add_overflow(way.first_time, *program_.within, &deadline) ? INT64_MAX : deadline;
}

void PatternMatcher::TimeOut(Ways& ways, int64_t time) {
  while (program_.within && !ways.empty() && Deadline(ways.front()) <= time)
    GiveUpOldest(ways, Deadline(ways.front()));
}

void PatternMatcher::ForgetIfIdle(PartialMatches& partition) const {
  if (!partition.ways.empty()) return;
  partition.ways = Ways();
  KeepRecentRows(program_.rows_before_match, partition);
}

void PatternMatcher::AdvanceTime(int64_t time, PartialMatches& partition) {
  TimeOut(partition.ways, time);
  ForgetIfIdle(partition);
}

std::optional<int64_t> PatternMatcher::DueTime(const PartialMatches& partition) const {
  if (!program_.within || partition.ways.empty()) return std::nullopt;
  return Deadline(partition.ways.front()) - 1;
}

void PatternMatcher::EndInput(PartialMatches& partition) {
  while (!partition.ways.empty()) GiveUpOldest(partition.ways, kTimestampInfinity.micros);
}

void PatternMatcher::Flush() {
  if (matches_.size() == 0) return;
  RowErrors errors = std::exchange(match_errors_, {});
  Batch batch{.weights = std::vector<int64_t>(matches_.size(), 1)};
  for (const uint32_t term : program_.outputs) batch.columns.push_back(matches_.Read(term, errors));
  ColumnBuilder now(TypeId::kTimestampTz, batch.size());
  std::ranges::fill(now.Extend<int64_t>(batch.size()), now_.micros);
  batch.columns.insert(batch.columns.end(),
                       {now.Finish(), last_times_.Finish(), certain_times_.Finish()});
  matches_.Clear();
  match_bytes_ = Arena();
  if (!errors.empty()) {
    KeepOneErrorForEachRow(errors);
    output_.fail(batch, errors);
    batch = batch.Take(RowsWithout(errors, batch.size()));
  }
  output_.emit(batch);
}

}  // namespace freshet
