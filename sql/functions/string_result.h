// What the functions of text and of bytea share: memory for results, and checks of sizes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "sql/types/arena.h"

namespace freshet {

// These three throw 54000 past kMaxValueBytes.
void CheckResultSize(size_t bytes);
char* AllocateResult(size_t bytes, Arena& arena);
std::string_view KeepResult(std::string_view result, Arena& arena);

// The thread's one buffer, emptied, in which to build a result of unknown size without allocating.
std::string& ResultBuffer();

// These throw PostgreSQL's errors. The second is the first position after what overlay replaces.
int32_t BitsIn(std::string_view bytes);
int32_t OverlayEnd(int32_t start, int32_t count);

}  // namespace freshet
