#include "sql/plan/explain_time.h"

#include <fmt/format.h>

#include <array>

#include "sql/expr/print.h"
#include "sql/plan/time_nodes.h"
#include "sql/types/datetime_text.h"
#include "storage/runtime/overloaded.h"

namespace freshet {
namespace {

using ColumnNames = std::vector<std::string>;

std::string Length(int64_t micros) {
  std::string text;
  AppendInterval({.micros = micros}, text);
  return text;
}

std::string Listed(std::string_view label, const ColumnNames& items) {
  return items.empty() ? "" : fmt::format(" {}=[{}]", label, fmt::join(items, ", "));
}

// Each call adds the names of the node's own columns, and gives its line.
struct TimePrinter {
  std::string operator()(const Stamp& stamp) const {
    constexpr std::array kNames = {"watermark", "event_time", "origin",
                                   "offset",    "arrival",    "proctime"};
    for (const StampKind kind : stamp.kinds) own.emplace_back(kNames.at(static_cast<size_t>(kind)));
    return "Stamp" + Listed("with", own);
  }

  std::string operator()(const LateFilter& late) const { return "DropLate by=" + Left(late.time); }

  std::string operator()(const Await& await) const {
    return "Await time=" + Left(await.time.column) + (await.ties ? " in order" : "");
  }

  std::string operator()(const SpreadWindows& spread) const {
    own = {"window_end"};
    return "SpreadWindows step=" + Length(spread.step);
  }

  std::string operator()(const Sessions& sessions) const {
    const ColumnNames partition = Lefts(sessions.partition);
    ColumnNames calls;
    if (sessions.calls) {
      own = partition;
      for (const AggregateCall& call : *sessions.calls) calls.push_back(Describe(call, inputs[0]));
    }
    own.insert(own.end(), {"window_start", "window_end"});
    own.insert(own.end(), calls.begin(), calls.end());
    return fmt::format("Sessions{} time={} gap={}{}", Listed("partition", partition),
                       Left(sessions.time), Length(sessions.gap), Listed("calls", calls));
  }

  std::string operator()(const OrderedWindow& ordered) const {
    ColumnNames calls;
    for (const WindowCall& call : ordered.window.calls) {
      calls.push_back(Describe(call, inputs[0]));
      own.push_back(calls.back().substr(0, calls.back().rfind(')') + 1));
    }
    return "OrderedWindow" + Listed("partition", Lefts(ordered.window.partition)) +
           Listed("calls", calls);
  }

  std::string operator()(const IntervalJoin& interval) const {
    return Joined("Interval", interval.join) + (interval.waits ? " waits" : "");
  }

  std::string operator()(const TemporalJoin& temporal) const {
    return Joined("Temporal", temporal.join) +
           " as_of=" + (temporal.left_time ? Left(*temporal.left_time) : "arrival");
  }

  std::string operator()(const AsofJoin& asof) const {
    return fmt::format("{} nearest=({} {}{} {})", Joined("Asof", asof.join), Left(asof.left_time),
                       asof.looks_back ? ">" : "<", asof.is_strict ? "" : "=",
                       inputs[1][asof.right_time]);
  }

  std::string operator()(const Changelog& changes) const {
    return "Changelog" + (changes.key ? Listed("key", Lefts(*changes.key)) : "");
  }

  std::string operator()(const Pattern& pattern) const {
    const PatternProgram& program = pattern.program;
    for (const uint32_t term : program.outputs) own.push_back(fmt::format("term{}", term));
    own.insert(own.end(), {"proctime", "match_time", "found_at"});
    ColumnNames variables;
    for (const PatternVariable& variable : program.variables) variables.push_back(variable.name);
    return fmt::format("Pattern{} time={}{}{}", Listed("partition", Lefts(pattern.partition)),
                       Left(pattern.order[0].column), Listed("variables", variables),
                       program.within ? " within=" + Length(*program.within) : "");
  }

  std::string operator()(const ClockFilter& clock) const {
    return "ClockFilter " + ToString(clock.predicate, inputs[0]);
  }

  std::string operator()(const Records& records) const {
    return DescribeRecords(records, inputs, own);
  }

  std::string Joined(std::string_view sort, const Join& join) const {
    constexpr std::array kKinds = {"", "Left", "Full", "Semi", "Anti", "Mark"};
    ColumnNames keys;
    for (size_t i = 0; i < join.left_keys.size(); ++i)
      keys.push_back(Left(join.left_keys[i]) + " = " + inputs[1][join.right_keys[i]]);
    ColumnNames both = inputs[0];
    both.insert(both.end(), inputs[1].begin(), inputs[1].end());
    if (GivesPairs(join.kind)) own = inputs[1];
    if (join.kind == JoinKind::kMark) own = {"matched"};
    return fmt::format("{}{}Join{}{}", sort, kKinds.at(static_cast<size_t>(join.kind)),
                       Listed("keys", keys),
                       join.condition ? " condition=" + ToString(*join.condition, both) : "");
  }

  const std::string& Left(uint32_t column) const { return inputs[0][column]; }

  ColumnNames Lefts(const std::vector<uint32_t>& columns) const {
    ColumnNames names;
    names.reserve(columns.size());
    for (const uint32_t column : columns) names.push_back(Left(column));
    return names;
  }

  const Plan& plan;
  std::span<const ColumnNames> inputs;
  ColumnNames& own;
};

}  // namespace

NodeText DescribeTimeNode(const Plan& plan, std::span<const ColumnNames> inputs) {
  const TimeNode& node = *std::get<Timed>(plan.node);
  ColumnNames own;
  NodeText text{.line = std::visit(TimePrinter{plan, inputs, own}, node.kind)};
  if (PassesColumns(node)) text.columns = inputs[0];
  text.columns.insert(text.columns.end(), own.begin(), own.end());
  return text;
}

TimeState StateOfTimeNode(const TimeNode& node) {
  return std::visit(
      Overloaded{
          [](const Stamp&) { return TimeState(); },
          [](const LateFilter&) { return TimeState(); },
          [](const SpreadWindows&) { return TimeState(); },
          [](const Await&) { return TimeState{"rows that are not yet final"}; },
          [](const Sessions& sessions) {
            return TimeState{sessions.calls ? "sessions" : "sessions and their rows",
                             sessions.frontier.has_value()};
          },
          [](const OrderedWindow&) { return TimeState{"rows in open frames"}; },
          [](const IntervalJoin& interval) {
            return TimeState{"rows that can still match", interval.least && interval.greatest};
          },
          [](const TemporalJoin& temporal) {
            return TimeState{temporal.left_time ? "versions of each key" : "the right input's rows",
                             false};
          },
          [](const AsofJoin&) {
            return TimeState{"both inputs' rows", false};
          },
          [](const Changelog& changes) {
            return TimeState{changes.key ? "each key's row" : "its rows", false};
          },
          [](const Pattern&) { return TimeState{"partial matches"}; },
          [](const ClockFilter&) { return TimeState{"rows that will enter or leave"}; },
          [](const Records& records) {
            TimeState state;
            state.kept = StateOfRecords(records, state.ends);
            return state;
          },
      },
      node.kind);
}

}  // namespace freshet
