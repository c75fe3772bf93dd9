// Makes expressions from parts whose types already agree. Choosing casts is the binder's job.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "sql/expr/expr.h"

namespace freshet {

Expr MakeColumn(uint32_t index, Type type);
Expr MakeParameter(uint32_t index, Type type);
Expr MakeConstant(Value value);
Expr MakeNull(Type type);
Expr MakeBool(bool value);

Expr MakeCall(const ScalarFunction& function, std::vector<Expr> args);

// A function of that name must take exactly the arguments' types.
Expr MakeCall(std::string_view name, std::vector<Expr> args);
Expr MakeCall(std::string_view name, Expr arg);
Expr MakeCall(std::string_view name, Expr left, Expr right);

// Gives `arg` itself if it has that type and modifier. The cast must exist.
Expr MakeCast(Expr arg, Type type, bool is_explicit = false);

// These flatten terms of their own form. One term gives itself; none give true and false.
Expr MakeAnd(std::vector<Expr> terms);
Expr MakeOr(std::vector<Expr> terms);

Expr MakeNot(Expr arg);
Expr MakeIsNull(Expr arg);

// Any form, with the arguments that expr.h lists. CASE and COALESCE keep a modifier that all of
// their results share.
Expr MakeForm(Form form, std::vector<Expr> args);

}  // namespace freshet
