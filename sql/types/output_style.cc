#include "sql/types/output_style.h"

#include <utility>

#include "sql/types/session_zone.h"

namespace freshet {
namespace {

thread_local const OutputStyle* current_style = nullptr;

}  // namespace

StyleScope::StyleScope(const OutputStyle& style) : outer_(std::exchange(current_style, &style)) {}
StyleScope::~StyleScope() { current_style = outer_; }

OutputStyle SessionStyle() {
  return current_style != nullptr && InSessionScope() ? *current_style : OutputStyle();
}

}  // namespace freshet
