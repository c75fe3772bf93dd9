// The keys of the types that are held as bytes but do not sort as text does.
#pragma once

#include <string>
#include <string_view>

#include "sql/types/type.h"

namespace freshet {

// Whether its values may hold any byte, and sort as those of bytea do.
inline bool HasByteaKey(TypeId id) {
  return id == TypeId::kBytea || id == TypeId::kByteChar || id == TypeId::kInet || IsRegType(id);
}

inline bool HasCompositeKey(TypeId id) {
  return HasByteaKey(id) || id == TypeId::kUuid || !HasPhysicalOrder(id);
}

void AppendCompositeKey(Type type, std::string_view value, std::string& out);

// Advances `in`. The result points into `arena`.
std::string_view ReadCompositeKey(Type type, const char*& in, Arena& arena);

}  // namespace freshet
