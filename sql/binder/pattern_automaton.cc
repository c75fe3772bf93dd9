#include "sql/binder/pattern_automaton.h"

#include <algorithm>
#include <map>
#include <set>
#include <span>
#include <utility>

#include "sql/parser/errors.h"

namespace freshet {
namespace {

using PatternKind = ast::RowPattern::Kind;

constexpr size_t kMaxPatternNodes = 10'000;
constexpr size_t kMaxPatternVisits = 200'000;

bool IsOptionalPart(const ast::RowPattern& part) { return part.least == 0 && part.most == 1; }

bool IsGreedyVariable(const ast::RowPattern& part) {
  return part.kind == PatternKind::kRepetition && !part.is_reluctant && part.most != part.least &&
         part.parts[0].kind == PatternKind::kVariable;
}

// A sequence of variables with their quantifiers, the last of which need not wait for a next row.
bool FlinkTakes(const ast::RowPattern& pattern) {
  const std::span<const ast::RowPattern> parts =
      pattern.kind == PatternKind::kSequence ? std::span(pattern.parts) : std::span(&pattern, 1);
  const auto is_plain = [](const ast::RowPattern& part) {
    const bool repeats = part.kind == PatternKind::kRepetition;
    return (repeats ? part.parts[0] : part).kind == PatternKind::kVariable;
  };
  return std::ranges::all_of(parts, is_plain) &&
         (!IsGreedyVariable(parts.back()) || IsOptionalPart(parts.back()));
}

// Thompson's construction, from the pattern's end backwards, and then the closure of each state.
class PatternCompiler {
 public:
  PatternCompiler(bool as_flink, size_t position) : as_flink_(as_flink), position_(position) {}

  PatternAutomaton Compile(const ast::RowPattern& pattern) {
    NameVariables(pattern);
    const uint32_t start = Build(pattern, Add({Node::kAccept}));
    result_.rows_before.assign(result_.variables.size(), UINT32_MAX);
    StateAt(start, 0);
    for (size_t state = 0; state < origins_.size(); ++state)
      result_.states.push_back(Close(origins_[state]));
    if (result_.states[0].accepts)
      throw NotSupported("a pattern that can match no rows", position_);
    result_.shortest_wins = as_flink_;
    return std::move(result_);
  }

 private:
  struct Node {
    enum Kind : uint8_t { kAccept, kTake, kUnless, kChoice };

    Kind kind;
    uint32_t variable = 0;
    uint32_t next = 0;
    uint32_t otherwise = 0;
  };

  struct Origin {
    uint32_t node;
    uint32_t depth;  // States are found breadth first, so this is the fewest rows that lead here.
  };

  void NameVariables(const ast::RowPattern& pattern) {
    for (const ast::RowPattern& part : pattern.parts) NameVariables(part);
    if (pattern.kind != PatternKind::kVariable || VariableOf(pattern) < result_.variables.size())
      return;
    if (result_.variables.size() == kMaxPatternVariables)
      throw TooComplex(kMaxPatternVariables, "variables in a pattern").At(position_);
    result_.variables.push_back(pattern.variable.text);
  }

  uint32_t VariableOf(const ast::RowPattern& pattern) const {
    const std::vector<std::string>& names = result_.variables;
    return static_cast<uint32_t>(std::ranges::find(names, pattern.variable.text) - names.begin());
  }

  uint32_t Add(Node node) {
    if (nodes_.size() == kMaxPatternNodes)
      throw TooComplex(kMaxPatternNodes, "steps in a pattern").At(position_);
    nodes_.push_back(node);
    return static_cast<uint32_t>(nodes_.size() - 1);
  }

  // Gives the node at which `pattern` starts, if `next` follows it.
  uint32_t Build(const ast::RowPattern& pattern, uint32_t next) {
    if (pattern.kind == PatternKind::kVariable)
      return Add({Node::kTake, VariableOf(pattern), next});
    if (pattern.kind == PatternKind::kRepetition) return BuildRepetition(pattern, next);
    uint32_t start = Build(pattern.parts.back(), next);
    for (size_t i = pattern.parts.size() - 1; i-- > 0;) {
      start = pattern.kind == PatternKind::kSequence
                  ? Build(pattern.parts[i], start)
                  : Add({Node::kChoice, 0, Build(pattern.parts[i], next), start});
    }
    return start;
  }

  uint32_t BuildRepetition(const ast::RowPattern& repetition, uint32_t next) {
    const ast::RowPattern& part = repetition.parts[0];
    const bool keeps_rows =
        IsGreedyVariable(repetition) && !(as_flink_ && IsOptionalPart(repetition));
    const uint32_t exit = keeps_rows ? Add({Node::kUnless, VariableOf(part), next}) : next;
    // Where the shortest match wins, this only settles ties. Flink mostly settles them so.
    const bool prefers_exit = as_flink_ ? IsOptionalPart(repetition) : repetition.is_reluctant;
    const auto choice = [&](uint32_t again) -> Node {
      if (prefers_exit) return {Node::kChoice, 0, exit, again};
      return {Node::kChoice, 0, again, exit};
    };

    // In Flink, even a greedy variable that is full keeps its rows from the next one.
    uint32_t start = as_flink_ ? exit : next;
    if (repetition.most) {
      for (uint32_t i = repetition.least; i < *repetition.most; ++i)
        start = Add(choice(Build(part, start)));
    } else {
      start = Add({Node::kChoice});
      const Node loop = choice(Build(part, start));
      nodes_[start] = loop;
    }
    for (uint32_t i = 0; i < repetition.least; ++i) start = Build(part, start);
    return start;
  }

  uint32_t StateAt(uint32_t node, uint32_t depth) {
    const auto [place, is_new] = states_.try_emplace(node, static_cast<uint32_t>(origins_.size()));
    if (is_new) origins_.push_back({node, depth});
    return place->second;
  }

  // What comes after the end, by preference, can never win.
  PatternState Close(Origin origin) {
    PatternState state;
    std::set<std::pair<uint32_t, VariableSet>> visited;
    std::vector<std::pair<uint32_t, VariableSet>> pending = {{origin.node, 0}};
    while (!pending.empty() && !state.accepts) {
      const auto [place, unless] = pending.back();
      pending.pop_back();
      if (!visited.emplace(place, unless).second) continue;
      if (++visits_ > kMaxPatternVisits)
        throw TooComplex(kMaxPatternVisits, "choices in a pattern").At(position_);
      const Node node = nodes_[place];
      if (node.kind == Node::kAccept) {
        state.accepts = true;
      } else if (node.kind == Node::kUnless) {
        pending.emplace_back(node.next, unless | OnlyVariable(node.variable));
      } else if (node.kind == Node::kChoice) {
        pending.emplace_back(node.otherwise, unless);
        pending.emplace_back(node.next, unless);
      } else if ((unless & OnlyVariable(node.variable)) == 0) {
        state.edges.push_back({node.variable, StateAt(node.next, origin.depth + 1), unless});
        uint32_t& rows_before = result_.rows_before[node.variable];
        rows_before = std::min(rows_before, origin.depth);
      }
    }
    return state;
  }

  bool as_flink_;
  size_t position_;
  PatternAutomaton result_;
  std::vector<Node> nodes_;
  std::map<uint32_t, uint32_t> states_;  // By node.
  std::vector<Origin> origins_;          // By state.
  size_t visits_ = 0;
};

}  // namespace

PatternAutomaton CompilePattern(const ast::RowPattern& pattern, bool as_flink, size_t position) {
  return PatternCompiler(as_flink && FlinkTakes(pattern), position).Compile(pattern);
}

}  // namespace freshet
