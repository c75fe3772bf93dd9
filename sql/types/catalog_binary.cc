// An inet is its family, its prefix length, whether it is a cidr, the length of its address, and
// the address.
#include "sql/types/catalog_binary.h"

#include <fmt/core.h>

#include <utility>

#include "sql/types/binary_numbers.h"
#include "sql/types/inet.h"
#include "sql/types/oid.h"

namespace freshet {
namespace {

constexpr uint8_t kIpv4Family = 2;
constexpr uint8_t kIpv6Family = 3;

[[noreturn]] void ThrowBadInet(std::string_view part) {
  throw SqlError(SqlState::kInvalidBinaryRepresentation,
                 fmt::format("invalid {} in external \"inet\" value", part));
}

void SendInet(Inet value, std::string& out) {
  const std::string_view address = value.address();
  SendNumber(address.size() == 4 ? kIpv4Family : kIpv6Family, out);
  SendNumber(static_cast<uint8_t>(value.prefix_length()), out);
  SendNumber(uint8_t{0}, out);
  SendNumber(static_cast<uint8_t>(address.size()), out);
  out += address;
}

Inet ReceiveInet(std::string_view& bytes, Arena& arena) {
  const auto family = Receive<uint8_t>(bytes);
  if (family != kIpv4Family && family != kIpv6Family) ThrowBadInet("address family");
  const size_t length = family == kIpv4Family ? 4 : 16;
  const auto prefix_length = Receive<uint8_t>(bytes);
  if (prefix_length > length * 8) ThrowBadInet("bits");
  Receive<uint8_t>(bytes);
  if (Receive<uint8_t>(bytes) != length || bytes.size() != length) ThrowBadInet("length");
  return MakeInet(std::exchange(bytes, {}), prefix_length, arena);
}

}  // namespace

void SendCatalogValue(TypeId id, std::string_view cell, std::string& out) {
  if (id == TypeId::kByteChar) return out.push_back(cell.empty() ? '\0' : cell[0]);
  if (id == TypeId::kInet) return SendInet({cell}, out);
  SendNumber(IsRegType(id) ? OidOfReg(cell) : FromCell<Oid>(cell).value(), out);
}

void ReceiveCatalogValue(std::string_view& bytes, ColumnBuilder& out) {
  const TypeId id = out.type().id;
  if (id == TypeId::kByteChar) return out.Append(MakeByteChar(Receive<char>(bytes)));
  if (id == TypeId::kInet) return out.Append(ReceiveInet(bytes, out.arena()));
  const auto oid = Receive<uint32_t>(bytes);
  if (IsRegType(id)) return out.Append(MakeRegBytes(oid, {}, out.arena()));
  out.Append(int64_t{oid});
}

}  // namespace freshet
