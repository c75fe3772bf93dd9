// The syntax of SQL/JSON paths, like `$.items[*] ? (@.price > 10).name`.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace freshet {

// Parsing and running a path both recurse, so these bound the stack.
inline constexpr size_t kMaxJsonPathDepth = 100;
inline constexpr size_t kMaxJsonPathTokens = 2000;

struct PathNode {
  enum class Kind : uint8_t {
    // These give a sequence of items.
    kRoot,
    kCurrent,
    kLast,
    kVariable,    // `text` names it.
    kLiteral,     // `text` is its jsonb.
    kSign,        // `text` is + or -, of one argument.
    kArithmetic,  // `text` is the operator, of two.
    kChain,       // Any node, and then the steps that it goes through.

    // These are steps.
    kMember,  // `text` is the key.
    kAllMembers,
    kAllElements,
    kDescendants,  // From `first_level` to `last_level`.
    kSubscripts,   // Ranges.
    kRange,        // An index, or the first and the last.
    kFilter,
    kMethod,  // `text` names it.

    // These are predicates.
    kAnd,
    kOr,
    kNot,
    kIsUnknown,
    kExists,
    kComparison,  // `text` is the operator, and != is never <>.
    kStartsWith,
    kLikeRegex,  // `text` is the pattern.
  };

  static constexpr uint32_t kDeepest = UINT32_MAX;  // The level `last`.

  bool is_predicate() const { return kind >= Kind::kAnd; }

  Kind kind;
  std::string text;
  std::vector<PathNode> args;
  std::string flags;  // Of kLikeRegex, as regex.h takes them.
  uint32_t first_level = 0;
  uint32_t last_level = kDeepest;
};

struct ParsedJsonPath {
  // Throws 42601, or 0A000 for the method datetime.
  explicit ParsedJsonPath(std::string_view text);

  bool is_lax = true;
  PathNode root{PathNode::Kind::kRoot};
};

}  // namespace freshet
