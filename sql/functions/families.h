// The families of built-in functions, each of which has a file.
#pragma once

#include "sql/functions/registry.h"

namespace freshet {

void RegisterArithmetic(FunctionRegistry& registry);
void RegisterCollected(FunctionRegistry& registry);
void RegisterComparisons(FunctionRegistry& registry);
void RegisterDateFields(FunctionRegistry& registry);
void RegisterDateOperators(FunctionRegistry& registry);
void RegisterLike(FunctionRegistry& registry);
void RegisterMathFunctions(FunctionRegistry& registry);
void RegisterSessionFunctions(FunctionRegistry& registry);
void RegisterStatistics(FunctionRegistry& registry);
void RegisterStringFunctions(FunctionRegistry& registry);

}  // namespace freshet
