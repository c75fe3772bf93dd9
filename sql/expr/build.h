// Makes expressions from parts whose types already agree. Choosing casts is the binder's job.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "sql/expr/expr.h"

namespace freshet {

Expr MakeColumn(uint32_t index, Type type);
Expr MakeParameter(uint32_t index, Type type);
Expr MakeConstant(Value value);
Expr MakeNull(Type type);
Expr MakeBool(bool value);

// There is an argument for each parameter, defaults included, and they decide a polymorphic result.
Expr MakeCall(const ScalarFunction& function, std::vector<Expr> args);

// A function of that name must take the arguments without a cast.
Expr MakeCall(std::string_view name, std::vector<Expr> args);
Expr MakeCall(std::string_view name, Expr arg);
Expr MakeCall(std::string_view name, Expr left, Expr right);

// Likewise, for a result with a modifier or field names that no signature can give.
Expr MakeTypedCall(std::string_view name, Type type, std::vector<Expr> args);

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

Expr MakeVariable(int32_t depth, Type type);  // See Form::kVariable.

// ARRAY[...], of items of one type; with none, `item` says which. Arrays gain a dimension.
Expr MakeArray(Type item, std::vector<Expr> items);

// ROW(...), with the fields f1, f2 and so on, or with those of `record`, whose types they have.
Expr MakeRecord(std::vector<Expr> fields);
Expr MakeRecord(Type record, std::vector<Expr> fields);
Expr MakeField(Expr record, size_t index);

// container[a][b]... An array takes integers, jsonb integers and texts, and a map one key.
Expr MakeSubscript(Expr container, std::vector<Expr> subscripts);

// Integers. One that is left out is the array's own bound. Among slices, [n] means [1:n].
struct SliceBounds {
  std::optional<Expr> lower;
  std::optional<Expr> upper;
};
Expr MakeSlice(Expr array, std::vector<SliceBounds> bounds);

enum class ArrayQuantifier : uint8_t { kAny, kAll };

// value op ANY (array). The operator gives a boolean, and takes the value and an element as they
// are.
Expr MakeQuantified(std::string_view symbol, ArrayQuantifier quantifier, Expr value, Expr array);

}  // namespace freshet
