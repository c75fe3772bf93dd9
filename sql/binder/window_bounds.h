// Gives rows the bounds of the windows in time that they are in, however those were spelled.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sql/ast/time_windows.h"
#include "sql/binder/bind_expr.h"

namespace freshet {

inline constexpr int64_t kMaxWindowsPerRow = 100'000;
inline constexpr int64_t kMaxWindowDays = 365'000;

// Lengths are in microseconds.
struct WindowShape {
  bool operator==(const WindowShape&) const = default;

  ast::TimeWindows::Kind kind = ast::TimeWindows::Kind::kTumble;
  Expr time;         // A timestamp or a timestamptz.
  int64_t step = 0;  // From one window's end to the next one's.
  int64_t size = 0;  // Or a session's gap.
  int64_t offset = 0;
  std::optional<std::string> zone;  // On whose clock the windows of a timestamptz lie.
  bool has_window_time = false;     // As in ast::TimeWindows.
};

struct WindowArguments {
  ast::TimeWindows::Kind kind;
  const ast::Expr& time;
  const ast::Expr& step;  // The size again, if there is only one length.
  const ast::Expr& size;
  const ast::Expr* offset = nullptr;
  const ast::Expr* time_zone = nullptr;
  bool has_window_time = false;
};

WindowShape BindWindowShape(const WindowArguments& arguments, const ExprSite& site);

// Throws unless it can partition sessions.
void CheckSessionKey(const Expr& key, size_t position);

// Those of the start, the end and, if there is one, window_time.
std::vector<Type> WindowBoundTypes(const WindowShape& shape);

// Gives each row once for each of its windows, followed by those columns.
Plan AddWindowBounds(Plan rows, const WindowShape& shape, std::span<const Expr> partition);

}  // namespace freshet
