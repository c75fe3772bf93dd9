// The families of built-in functions, each of which has a file.
#pragma once

#include "sql/functions/registry.h"

namespace freshet {

void RegisterArithmetic(FunctionRegistry& registry);
void RegisterByteFunctions(FunctionRegistry& registry);
void RegisterCollected(FunctionRegistry& registry);
void RegisterComparisons(FunctionRegistry& registry);
void RegisterDateFields(FunctionRegistry& registry);
void RegisterDateFromChar(FunctionRegistry& registry);
void RegisterDateFunctions(FunctionRegistry& registry);
void RegisterDateOperators(FunctionRegistry& registry);
void RegisterDateToChar(FunctionRegistry& registry);
void RegisterFloatMath(FunctionRegistry& registry);
void RegisterHashFunctions(FunctionRegistry& registry);
void RegisterLike(FunctionRegistry& registry);
void RegisterMathFunctions(FunctionRegistry& registry);
void RegisterNumberToChar(FunctionRegistry& registry);
void RegisterNumericMath(FunctionRegistry& registry);
void RegisterRegexFunctions(FunctionRegistry& registry);
void RegisterSessionFunctions(FunctionRegistry& registry);
void RegisterStatistics(FunctionRegistry& registry);
void RegisterStringBuilding(FunctionRegistry& registry);
void RegisterStringFunctions(FunctionRegistry& registry);

}  // namespace freshet
