#include "sql/functions/string_result.h"

#include <fmt/core.h>

#include "sql/functions/errors.h"
#include "sql/types/sql_error.h"
#include "sql/types/type.h"

namespace freshet {
namespace {

constexpr size_t kMaxIdleBufferBytes = size_t{1} << 20;

}  // namespace

void CheckResultSize(size_t bytes) {
  if (bytes <= kMaxValueBytes) return;
  throw SqlError(SqlState::kProgramLimitExceeded, "requested length too large")
      .WithDetail(fmt::format("A string can have at most {} bytes.", kMaxValueBytes));
}

char* AllocateResult(size_t bytes, Arena& arena) {
  CheckResultSize(bytes);
  return arena.Allocate(bytes);
}

std::string_view KeepResult(std::string_view result, Arena& arena) {
  CheckResultSize(result.size());
  return arena.Copy(result);
}

std::string& ResultBuffer() {
  thread_local std::string buffer;
  buffer.clear();
  if (buffer.capacity() > kMaxIdleBufferBytes) buffer.shrink_to_fit();
  return buffer;
}

int32_t BitsIn(std::string_view bytes) {
  int32_t bits = 0;
  if (__builtin_mul_overflow(bytes.size(), 8, &bits)) ThrowIntegerOutOfRange("integer");
  return bits;
}

int32_t OverlayEnd(int32_t start, int32_t count) {
  if (start <= 0) ThrowNegativeSubstringLength();
  int32_t end = 0;
  if (__builtin_add_overflow(start, count, &end)) ThrowIntegerOutOfRange("integer");
  return end;
}

}  // namespace freshet
