// The families of built-in functions, each of which has a file.
#pragma once

#include "sql/functions/registry.h"

namespace freshet {

void RegisterAdvisoryLocks(FunctionRegistry& registry);
void RegisterArithmetic(FunctionRegistry& registry);
void RegisterArrayContents(FunctionRegistry& registry);
void RegisterArrayFunctions(FunctionRegistry& registry);
void RegisterByteFunctions(FunctionRegistry& registry);
void RegisterCatalogFunctions(FunctionRegistry& registry);
void RegisterCollected(FunctionRegistry& registry);
void RegisterComparisons(FunctionRegistry& registry);
void RegisterDateFields(FunctionRegistry& registry);
void RegisterDateFromChar(FunctionRegistry& registry);
void RegisterDateFunctions(FunctionRegistry& registry);
void RegisterDateOperators(FunctionRegistry& registry);
void RegisterDateToChar(FunctionRegistry& registry);
void RegisterEnumFunctions(FunctionRegistry& registry);
void RegisterFlinkArithmetic(FunctionRegistry& registry);
void RegisterFlinkCasts(FunctionRegistry& registry);
void RegisterFlinkCollections(FunctionRegistry& registry);
void RegisterFlinkEncodings(FunctionRegistry& registry);
void RegisterFlinkJson(FunctionRegistry& registry);
void RegisterFlinkMath(FunctionRegistry& registry);
void RegisterFlinkPrintf(FunctionRegistry& registry);
void RegisterFlinkRegexps(FunctionRegistry& registry);
void RegisterFlinkStrings(FunctionRegistry& registry);
void RegisterFlinkTimeText(FunctionRegistry& registry);
void RegisterFlinkTimes(FunctionRegistry& registry);
void RegisterFloatMath(FunctionRegistry& registry);
void RegisterHashFunctions(FunctionRegistry& registry);
void RegisterInetFunctions(FunctionRegistry& registry);
void RegisterInformationSchemaFunctions(FunctionRegistry& registry);
void RegisterJsonAccess(FunctionRegistry& registry);
void RegisterJsonBuilding(FunctionRegistry& registry);
void RegisterJsonEdits(FunctionRegistry& registry);
void RegisterJsonPaths(FunctionRegistry& registry);
void RegisterJsonRecords(FunctionRegistry& registry);
void RegisterJsonbContainment(FunctionRegistry& registry);
void RegisterKsqlBytes(FunctionRegistry& registry);
void RegisterKsqlCasts(FunctionRegistry& registry);
void RegisterKsqlCollections(FunctionRegistry& registry);
void RegisterKsqlJson(FunctionRegistry& registry);
void RegisterKsqlNumbers(FunctionRegistry& registry);
void RegisterKsqlOperators(FunctionRegistry& registry);
void RegisterKsqlRegexps(FunctionRegistry& registry);
void RegisterKsqlStrings(FunctionRegistry& registry);
void RegisterKsqlTimes(FunctionRegistry& registry);
void RegisterKsqlUrls(FunctionRegistry& registry);
void RegisterLike(FunctionRegistry& registry);
void RegisterMathFunctions(FunctionRegistry& registry);
void RegisterNumberToChar(FunctionRegistry& registry);
void RegisterNumericMath(FunctionRegistry& registry);
void RegisterObjectNames(FunctionRegistry& registry);
void RegisterPrivilegeFunctions(FunctionRegistry& registry);
void RegisterRecordsAndMaps(FunctionRegistry& registry);
void RegisterRegexFunctions(FunctionRegistry& registry);
void RegisterSeries(FunctionRegistry& registry);
void RegisterSessionControl(FunctionRegistry& registry);
void RegisterSessionFunctions(FunctionRegistry& registry);
void RegisterSizeFunctions(FunctionRegistry& registry);
void RegisterStatistics(FunctionRegistry& registry);
void RegisterStringBuilding(FunctionRegistry& registry);
void RegisterStringFunctions(FunctionRegistry& registry);
void RegisterTextHash(FunctionRegistry& registry);
void RegisterTimeWindows(FunctionRegistry& registry);
void RegisterUnicodeFunctions(FunctionRegistry& registry);

// Comes last, since it adds ANY and ALL for the operators of the others.
void RegisterQuantifiers(FunctionRegistry& registry);

}  // namespace freshet
