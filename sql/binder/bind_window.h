// Binds calls with OVER, and plans the Window nodes that compute them.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "sql/ast/query.h"
#include "sql/plan/plan.h"

namespace freshet {

struct ExprSite;

// The window calls of one SELECT. Until AddTo, each stands in its expression as lifted.h says.
class WindowCalls {
 public:
  WindowCalls();
  WindowCalls(WindowCalls&&) noexcept;
  WindowCalls& operator=(WindowCalls&&) noexcept;
  ~WindowCalls();

  // Takes the WINDOW clause, before any call is bound. `select` outlives this.
  void Declare(const ast::Select& select, const ExprSite& site);

  Expr Bind(const ast::FunctionCall& call, const ast::Expr& expr, const ExprSite& site);

  bool empty() const;

  // Throws if `expr`, which stands in HAVING or GROUP BY, holds a window call.
  void RefuseIn(const Expr& expr, std::string_view clause) const;

  // Gives the columns of `input` and then more, and makes `exprs` read those in place of their
  // window calls. By now, the calls' arguments must read only columns of `input`.
  Plan AddTo(Plan input, std::span<Expr* const> exprs) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// Of a call with OVER, wherever it stands. It goes to `site.calls->windows`.
Expr BindWindowCall(const ast::FunctionCall& call, const ast::Expr& expr, const ExprSite& site);

// Whether it names a function, such as rank, that needs OVER.
bool IsWindowFunction(std::string_view name);

}  // namespace freshet
