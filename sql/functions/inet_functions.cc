// The parts of an inet, and whether one network holds another.

#include <string>

#include "sql/functions/families.h"
#include "sql/functions/kernel.h"
#include "sql/types/inet.h"

namespace freshet {
namespace {

std::string_view Host(Inet value, Arena& arena) noexcept {
  std::string text;
  AppendInetHost(value, text);
  return arena.Copy(text);
}

int32_t Family(Inet value) noexcept { return value.address().size() == 4 ? 4 : 6; }
int32_t PrefixLength(Inet value) noexcept { return value.prefix_length(); }

bool HoldsOrEquals(Inet outer, Inet inner) noexcept {
  const int bits = outer.prefix_length();
  if (Family(outer) != Family(inner) || bits > inner.prefix_length()) return false;
  const auto whole = static_cast<size_t>(bits / 8);
  if (outer.address().substr(0, whole) != inner.address().substr(0, whole)) return false;
  if (bits % 8 == 0) return true;
  const auto differing = static_cast<uint8_t>(outer.address()[whole] ^ inner.address()[whole]);
  return differing >> (8 - bits % 8) == 0;
}

bool Holds(Inet outer, Inet inner) noexcept {
  return outer.prefix_length() < inner.prefix_length() && HoldsOrEquals(outer, inner);
}

bool IsWithin(Inet inner, Inet outer) noexcept { return Holds(outer, inner); }
bool IsWithinOrEquals(Inet inner, Inet outer) noexcept { return HoldsOrEquals(outer, inner); }

}  // namespace

void RegisterInetFunctions(FunctionRegistry& registry) {
  registry.Add<Host>("host");
  registry.Add<Family>("family");
  registry.Add<PrefixLength>("masklen");
  registry.Add<Holds>(">>");
  registry.Add<HoldsOrEquals>(">>=");
  registry.Add<IsWithin>("<<");
  registry.Add<IsWithinOrEquals>("<<=");
}

}  // namespace freshet
