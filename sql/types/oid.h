// The types of PostgreSQL's catalogs, as function signatures name them and as columns hold them:
// builder.Append(Oid(1259)). The parsers throw PostgreSQL's errors.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "sql/types/arena.h"
#include "sql/types/array.h"
#include "sql/types/type.h"

namespace freshet {

// Held in 64 bits, so that whatever orders, hashes and encodes a bigint is right for it too.
class Oid {
 public:
  Oid() = default;
  constexpr explicit Oid(uint32_t value) : held_(value) {}
  constexpr uint32_t value() const { return static_cast<uint32_t>(held_); }
  bool operator==(const Oid&) const = default;

 private:
  int64_t held_;
};

struct Xid {
  int64_t value;  // Of 32 bits without a sign.
};

inline constexpr size_t kMaxNameBytes = 63;

// name: text of at most kMaxNameBytes.
struct SqlName {
  std::string_view bytes;
};

// "char": one byte, or none for the zero byte.
struct ByteChar {
  std::string_view bytes;
};

// The result of a function that has none: Void{}.
struct Void {
  std::string_view bytes;
};

// pg_node_tree: text that only pg_get_expr and the like give a meaning to.
struct NodeTree {
  std::string_view bytes;
};

// Held as it prints: alice=arw/bob.
struct AclItem {
  std::string_view bytes;
};

// regclass and its kin. The bytes are the OID, high byte first, and then the name as it prints, so
// that printing needs no catalog. Without a name it prints as its digits, or as "-" for 0.
uint32_t OidOfReg(std::string_view bytes);
std::string_view NameOfReg(std::string_view bytes);
std::string_view MakeRegBytes(uint32_t oid, std::string_view name, Arena& arena);

template <TypeId kId>
struct Reg {
  static Reg Make(uint32_t oid, std::string_view name, Arena& arena) {
    return {MakeRegBytes(oid, name, arena)};
  }

  uint32_t oid() const { return OidOfReg(bytes); }
  std::string_view name() const { return NameOfReg(bytes); }

  std::string_view bytes;
};

using RegClass = Reg<TypeId::kRegClass>;
using RegType = Reg<TypeId::kRegType>;
using RegProc = Reg<TypeId::kRegProc>;
using RegProcedure = Reg<TypeId::kRegProcedure>;
using RegNamespace = Reg<TypeId::kRegNamespace>;
using RegRole = Reg<TypeId::kRegRole>;

// Cuts at kMaxNameBytes, between characters. The result points into `text`.
SqlName FitName(std::string_view text);

ByteChar MakeByteChar(char byte);  // The result lasts as long as the process.

// Values of Int2VectorType() and OidVectorType().
Array MakeInt2Vector(std::span<const int16_t> elements, Arena& arena);
Array MakeOidVector(std::span<const uint32_t> elements, Arena& arena);

}  // namespace freshet
