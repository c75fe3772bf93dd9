// The binary forms of those types of oid.h and inet.h that are not sent as they are held.
#pragma once

#include <string>
#include <string_view>

#include "sql/types/column.h"

namespace freshet {

inline bool HasCatalogBinary(TypeId id) {
  return id == TypeId::kOid || id == TypeId::kXid || id == TypeId::kByteChar ||
         id == TypeId::kInet || IsRegType(id);
}

void SendCatalogValue(TypeId id, std::string_view cell, std::string& out);

// Consumes the front of `bytes`.
void ReceiveCatalogValue(std::string_view& bytes, ColumnBuilder& out);

}  // namespace freshet
