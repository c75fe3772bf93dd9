// The text of the types in oid.h. The parsers throw PostgreSQL's errors.
#pragma once

#include <string>
#include <string_view>

#include "sql/types/oid.h"

namespace freshet {

Oid ParseOid(std::string_view text);  // A negative number is taken modulo 2^32.

ByteChar ParseByteChar(std::string_view text);
void AppendByteChar(ByteChar value, std::string& out);

AclItem ParseAclItem(std::string_view text, Arena& arena);

// Without a catalog, digits give a value that has no name, and a name one whose OID is 0. The cast
// in reg_casts.h completes both.
std::string_view ParseReg(std::string_view text, Arena& arena);
void AppendReg(std::string_view bytes, std::string& out);

// `type` is a vector type.
Array ParseVector(std::string_view text, Type type, Arena& arena);
void AppendVector(Type type, Array vector, std::string& out);

}  // namespace freshet
