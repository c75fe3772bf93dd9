// How large and how deep SQL text may be. Whatever walks a syntax tree recurses, and these keep
// that within a thread's stack.
#pragma once

#include <cstddef>

namespace freshet {

inline constexpr size_t kMaxIdentifierBytes = 63;  // Longer ones are cut, as in PostgreSQL.
inline constexpr size_t kMaxFlinkNameBytes = 256;
inline constexpr size_t kMaxTokens = 4'000'000;
inline constexpr size_t kMaxStatements = 250'000;    // In one text.
inline constexpr size_t kMaxExpressionDepth = 1000;  // Also of parentheses.
inline constexpr size_t kMaxQueryDepth = 200;        // Subqueries and nested joins.
inline constexpr size_t kMaxJoinedRelations = 256;   // In one FROM clause.
inline constexpr size_t kMaxParameters = 65535;      // All that the protocol can count.

}  // namespace freshet
