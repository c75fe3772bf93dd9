// The sizes of relations and databases, and sizes as people read them.

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <string>

#include "sql/functions/catalog_inspector.h"
#include "sql/functions/environment.h"
#include "sql/functions/families.h"
#include "sql/functions/kernel.h"
#include "sql/types/text_scanner.h"

namespace freshet {
namespace {

using Text = std::string_view;
using Stored = CatalogInspector::Stored;

constexpr Text kUnits[] = {"bytes", "kB", "MB", "GB", "TB", "PB"};
constexpr int64_t kUnitRatio = 1024;
constexpr uint32_t kDefaultTablespace = 1663;
constexpr uint32_t kGlobalTablespace = 1664;

template <Stored kStored>
std::optional<int64_t> RelationSize(RegClass relation, const KernelCall& call) {
  return EnvironmentOf(call).catalog().RelationBytes(relation.oid(), kStored);
}

std::optional<int64_t> ForkSize(RegClass relation, Text fork, const KernelCall& call) {
  if (fork != "main" && fork != "fsm" && fork != "vm" && fork != "init") {
    throw SqlError(SqlState::kInvalidParameterValue, "invalid fork name")
        .WithHint(R"(Valid fork names are "main", "fsm", "vm", and "init".)");
  }
  const std::optional<int64_t> bytes = RelationSize<Stored::kRows>(relation, call);
  return bytes && fork != "main" ? 0 : bytes;
}

std::optional<int64_t> DatabaseSize(Oid database, const KernelCall& call) {
  return EnvironmentOf(call).catalog().DatabaseBytes(database.value());
}

std::optional<int64_t> NamedDatabaseSize(SqlName name, const KernelCall& call) {
  return DatabaseSize(Oid(EnvironmentOf(call).catalog().DatabaseOid(name.bytes)), call);
}

// Every relation is in pg_default, and pg_global is empty.
std::optional<int64_t> TablespaceSize(Oid tablespace, const KernelCall& call) {
  if (tablespace.value() == kGlobalTablespace) return 0;
  if (tablespace.value() != kDefaultTablespace) return std::nullopt;
  return EnvironmentOf(call).catalog().ServerBytes();
}

std::optional<int64_t> NamedTablespaceSize(SqlName name, const KernelCall& call) {
  if (name.bytes == "pg_default") return TablespaceSize(Oid(kDefaultTablespace), call);
  if (name.bytes == "pg_global") return TablespaceSize(Oid(kGlobalTablespace), call);
  throw SqlError(SqlState::kUndefinedObject,
                 fmt::format("tablespace \"{}\" does not exist", name.bytes));
}

Numeric NumericOf(int64_t number, Arena& arena) {
  return ParseNumeric(std::to_string(number), arena);
}

// The smallest unit in which it is, once rounded, less than ten of the next.
Text PrettyNumeric(Numeric bytes, Arena& arena) {
  const Numeric limit = NumericOf(10 * kUnitRatio, arena);
  const Numeric two = NumericOf(2, arena);
  size_t unit = 0;
  Numeric amount = bytes;
  for (int64_t half_unit = kUnitRatio / 2;
       unit + 1 < std::size(kUnits) && Compare(Abs(amount, arena), limit) >= 0;
       half_unit *= kUnitRatio) {
    const Numeric halves = DivideTruncating(bytes, NumericOf(half_unit, arena), arena);
    amount = Round(Divide(halves, two, arena), 0, arena);
    ++unit;
  }
  std::string text;
  AppendNumeric(amount, text);
  return arena.Copy(text.append(" ").append(kUnits[unit]));
}

Text PrettyInteger(int64_t bytes, Arena& arena) {
  return PrettyNumeric(NumericOf(bytes, arena), arena);
}

std::optional<int64_t> ParseSize(Text text, Arena& arena) {
  Text number = TrimSpaces(text);
  const size_t last_digit = number.find_last_of("0123456789.");
  const auto invalid = [&] {
    return SqlError(SqlState::kInvalidParameterValue, fmt::format("invalid size: \"{}\"", text));
  };
  if (last_digit == Text::npos) throw invalid();
  const Text written_unit = TrimSpaces(number.substr(last_digit + 1));
  number = number.substr(0, last_digit + 1);
  if (number.find_first_not_of("0123456789.+-eE") != Text::npos) throw invalid();

  int64_t factor = 1;
  for (const Text unit : kUnits) {
    if (written_unit.empty() || std::ranges::equal(unit, written_unit, {}, ToLower, ToLower))
      return NumericToInt64(Multiply(ParseNumeric(number, arena), NumericOf(factor, arena), arena));
    factor *= kUnitRatio;
  }
  throw invalid()
      .WithDetail(fmt::format("Invalid size unit: \"{}\".", written_unit))
      .WithHint(R"(Valid units are "bytes", "kB", "MB", "GB", "TB", and "PB".)");
}

int64_t SizeInBytes(Text text, Arena& arena) {
  if (const std::optional<int64_t> bytes = ParseSize(text, arena)) return *bytes;
  throw SqlError(SqlState::kNumericValueOutOfRange, "bigint out of range");
}

}  // namespace

void RegisterSizeFunctions(FunctionRegistry& registry) {
  // A statement reads one version of the store.
  constexpr Volatility kStable = Volatility::kStable;
  registry.Add<ForkSize>("pg_relation_size", kStable).Defaults({"main"});
  registry.Add<RelationSize<Stored::kRows>>("pg_table_size", kStable);
  registry.Add<RelationSize<Stored::kIndexes>>("pg_indexes_size", kStable);
  registry.Add<RelationSize<Stored::kBoth>>("pg_total_relation_size", kStable);
  registry.Add<DatabaseSize>("pg_database_size", kStable);
  registry.Add<NamedDatabaseSize>("pg_database_size", kStable);
  registry.Add<TablespaceSize>("pg_tablespace_size", kStable);
  registry.Add<NamedTablespaceSize>("pg_tablespace_size", kStable);
  registry.Add<PrettyInteger>("pg_size_pretty");
  registry.Add<PrettyNumeric>("pg_size_pretty");
  registry.Add<SizeInBytes>("pg_size_bytes");
}

}  // namespace freshet
