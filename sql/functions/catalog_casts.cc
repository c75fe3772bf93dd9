#include "sql/functions/catalog_casts.h"

#include <fmt/core.h>

#include <string>
#include <utility>

#include "sql/functions/kernel.h"
#include "sql/types/catalog_text.h"
#include "sql/types/inet.h"

namespace freshet {
namespace {

using enum TypeId;
using enum CastContext;
using Text = std::string_view;

// The narrower integers keep their bits, so a negative one is an OID past 2^31.
Oid ToOid(int16_t number) { return Oid(static_cast<uint32_t>(int32_t{number})); }
Oid ToOid(int32_t number) { return Oid(static_cast<uint32_t>(number)); }
Oid ToOid(Oid oid) { return oid; }
Oid ToOid(RegClass any_reg) { return Oid(any_reg.oid()); }

Oid ToOid(int64_t number) {
  if (!std::in_range<uint32_t>(number))
    throw SqlError(SqlState::kNumericValueOutOfRange, "OID out of range");
  return Oid(static_cast<uint32_t>(number));
}

template <typename From>
Oid AsOid(From value) {
  return ToOid(value);
}

template <typename From>
RegClass AsReg(From value, Arena& arena) {
  return RegClass::Make(ToOid(value).value(), {}, arena);
}

template <typename To, typename From>
To AsInteger(From value) {
  return static_cast<To>(ToOid(value).value());
}

template <typename From>
CatalogCast ToIdentifier(TypeId to) {
  return {kImplicit, std::is_same_v<From, int64_t>,
          to == kOid ? kKernelOf<AsOid<From>> : kKernelOf<AsReg<From>>};
}

template <typename From>
std::optional<CatalogCast> FromIdentifier(TypeId to) {
  if (to == kInt32) return CatalogCast{kAssignment, false, kKernelOf<AsInteger<int32_t, From>>};
  if (to == kInt64) return CatalogCast{kAssignment, false, kKernelOf<AsInteger<int64_t, From>>};
  return std::nullopt;
}

RegClass TextToReg(Text text, Arena& arena) { return {ParseReg(text, arena)}; }

bool IsFunctionReg(TypeId id) { return id == kRegProc || id == kRegProcedure; }

// `to` is oid or a reg type.
std::optional<CatalogCast> FindCastToIdentifier(TypeId from, TypeId to) {
  if (from == kInt16) return ToIdentifier<int16_t>(to);
  if (from == kInt32) return ToIdentifier<int32_t>(to);
  if (from == kInt64) return ToIdentifier<int64_t>(to);
  if (from == kOid) return ToIdentifier<Oid>(to);
  if ((IsRegType(from) && to == kOid) || (IsFunctionReg(from) && IsFunctionReg(to)))
    return ToIdentifier<RegClass>(to);
  if ((from == kText || from == kVarchar) && to == kRegClass)
    return CatalogCast{kImplicit, true, kKernelOf<TextToReg>};
  return std::nullopt;
}

SqlName TextToName(Text text) noexcept { return FitName(text); }
SqlName CharToName(Char text) noexcept { return FitName(text.trimmed()); }
ByteChar TextToByteChar(Text text) noexcept { return ParseByteChar(text); }

Text ByteCharToText(ByteChar value, Arena& arena) noexcept {
  std::string text;
  AppendByteChar(value, text);
  return arena.Copy(text);
}

int32_t ByteCharToInteger(ByteChar value) noexcept {
  const int32_t byte = value.bytes.empty() ? 0 : static_cast<uint8_t>(value.bytes[0]);
  return byte < 128 ? byte : byte - 256;
}

ByteChar IntegerToByteChar(int32_t number) {
  if (!std::in_range<int8_t>(number))
    throw SqlError(SqlState::kNumericValueOutOfRange, "\"char\" out of range");
  return MakeByteChar(static_cast<char>(number));
}

// Unlike its output, this always has the prefix length.
Text InetToText(Inet value, Arena& arena) noexcept {
  std::string host;
  AppendInetHost(value, host);
  return arena.Copy(fmt::format("{}/{}", host, value.prefix_length()));
}

struct ListedCast {
  TypeId from;
  TypeId to;
  CatalogCast cast;
};

constexpr ListedCast kCasts[] = {
    {kText, kName, {kImplicit, false, kKernelOf<TextToName>}},
    {kVarchar, kName, {kImplicit, false, kKernelOf<TextToName>}},
    {kUnknown, kName, {kImplicit, false, kKernelOf<TextToName>}},
    {kChar, kName, {kImplicit, false, kKernelOf<CharToName>}},
    {kName, kVarchar, {kAssignment, false, nullptr}},
    {kName, kChar, {kAssignment, false, nullptr}},
    {kText, kByteChar, {kAssignment, false, kKernelOf<TextToByteChar>}},
    {kVarchar, kByteChar, {kAssignment, false, kKernelOf<TextToByteChar>}},
    {kChar, kByteChar, {kAssignment, false, kKernelOf<TextToByteChar>}},
    {kByteChar, kText, {kImplicit, false, kKernelOf<ByteCharToText>}},
    {kByteChar, kInt32, {kExplicit, false, kKernelOf<ByteCharToInteger>}},
    {kInt32, kByteChar, {kExplicit, true, kKernelOf<IntegerToByteChar>}},
    {kNodeTree, kText, {kImplicit, false, nullptr}},
    {kInet, kText, {kAssignment, false, kKernelOf<InetToText>}},
    {kInet, kVarchar, {kAssignment, false, kKernelOf<InetToText>}},
    {kInet, kChar, {kAssignment, false, kKernelOf<InetToText>}},
};

}  // namespace

std::optional<CatalogCast> FindCatalogCast(TypeId from, TypeId to) {
  if (from < kOid && to < kOid) return std::nullopt;
  if (to == kOid || IsRegType(to)) return FindCastToIdentifier(from, to);
  if (from == kOid) return FromIdentifier<Oid>(to);
  if (IsRegType(from)) return FromIdentifier<RegClass>(to);
  for (const ListedCast& listed : kCasts) {
    if (listed.from == from && listed.to == to) return listed.cast;
  }
  return std::nullopt;
}

}  // namespace freshet
