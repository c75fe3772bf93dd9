#include "wire/formats/decoding.h"

#include <fmt/core.h>

#include "sql/types/utf8.h"

namespace freshet {
namespace {

// How much of a fault is spelled out.
constexpr size_t kShownValueBytes = 64;
constexpr size_t kShownFieldBytes = 224;
constexpr size_t kShownCauseBytes = 160;
constexpr size_t kShownMisfits = 4;

}  // namespace

void DecodeFault::AddMisfit(uint32_t column, std::string_view field, std::string_view value,
                            Type type, std::string_view cause) {
  if (misfit_columns.empty()) message.clear();
  misfit_columns.push_back(column);
  if (misfit_columns.size() > kShownMisfits) return;
  if (!message.empty()) message += "; ";
  message += fmt::format("value {} of field \"{}\" does not fit type {}: {}",
                         Excerpt(value, kShownValueBytes), Excerpt(field, kShownFieldBytes),
                         TypeName(type), Excerpt(cause, kShownCauseBytes));
}

std::string Excerpt(std::string_view bytes, size_t limit_bytes) {
  if (bytes.size() <= limit_bytes) return MakePrintable(bytes);
  // Three more bytes complete any character that starts within the limit.
  const std::string printable = MakePrintable(bytes.substr(0, limit_bytes + 3));
  return std::string(TruncateToBytes(printable, limit_bytes)) + "...";
}

}  // namespace freshet
