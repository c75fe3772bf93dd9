// An array is its rank, whether it has a NULL, its elements' OID, the length and lower bound of
// each dimension, and its elements. A record is its number of fields, and the OID and value of
// each. A part is its length, which is -1 for NULL, and its bytes.
#include "sql/types/nested_binary.h"

#include <fmt/core.h>

#include <vector>

#include "sql/types/array.h"
#include "sql/types/binary_format.h"
#include "sql/types/binary_numbers.h"
#include "sql/types/record.h"
#include "sql/types/text_format.h"

namespace freshet {
namespace {

// PostgreSQL has no array of arrays, so clients get one of their texts.
bool TravelsAsText(Type element) { return element.id == TypeId::kArray; }

Type SentElementType(Type element) { return TravelsAsText(element) ? TypeId::kText : element; }

[[noreturn]] void ThrowBadBinary(std::string message) {
  throw SqlError(SqlState::kInvalidBinaryRepresentation, std::move(message));
}

void SendPart(Type type, Cell part, bool as_text, std::string& out) {
  if (!part) return SendNumber(int32_t{-1}, out);
  std::string bytes;
  if (as_text) {
    AppendCellText(type, *part, bytes);
  } else {
    AppendCellBinary(type, *part, bytes);
  }
  SendNumber(static_cast<int32_t>(bytes.size()), out);
  out += bytes;
}

void ReceivePart(std::string_view& bytes, Type type, bool as_text, CellListBuilder& out) {
  const auto length = Receive<int32_t>(bytes);
  if (length == -1) return out.AddNull();
  const auto size = static_cast<size_t>(length);
  if (size > bytes.size()) ThrowBadBinary("insufficient data left in message");
  const std::string_view part = bytes.substr(0, size);
  bytes.remove_prefix(size);
  out.AddRow((as_text ? ParseText(part, type) : ParseBinary(part, type)).column(), 0);
}

void ReceiveOid(std::string_view& bytes, Type expected) {
  const auto oid = Receive<uint32_t>(bytes);
  if (oid == TypeOid(expected)) return;
  throw SqlError(SqlState::kDatatypeMismatch,
                 fmt::format("binary data has type {} instead of expected {} ({})", oid,
                             TypeOid(expected), TypeName(WithoutModifier(expected))));
}

void CheckVector(Type type, std::span<const ArrayDimension> dimensions,
                 const CellListBuilder& elements) {
  bool is_valid = dimensions.empty() || (dimensions.size() == 1 && dimensions[0].lower == 0);
  for (size_t i = 0; i < elements.size(); ++i) is_valid = is_valid && elements[i].has_value();
  if (!is_valid) ThrowBadBinary(fmt::format("invalid {} data", TypeName(type)));
}

}  // namespace

void SendArray(Type type, std::string_view value, std::string& out) {
  const Array array = {value};
  const Type element = ElementType(type);
  const CellList elements = array.elements();
  bool has_null = false;
  for (size_t i = 0; i < elements.size(); ++i) has_null = has_null || !elements[i];

  SendNumber(static_cast<int32_t>(array.rank()), out);
  SendNumber(int32_t{has_null}, out);
  SendNumber(TypeOid(SentElementType(element)), out);
  for (const ArrayDimension bounds : array.dimensions()) {
    SendNumber(bounds.length, out);
    SendNumber(bounds.lower, out);
  }
  for (size_t i = 0; i < elements.size(); ++i)
    SendPart(element, elements[i], TravelsAsText(element), out);
}

void SendRecord(Type type, std::string_view value, std::string& out) {
  const std::span<const RecordField> fields = RecordFields(type);
  SendNumber(static_cast<int32_t>(fields.size()), out);
  for (size_t i = 0; i < fields.size(); ++i) {
    SendNumber(TypeOid(fields[i].type), out);
    SendPart(fields[i].type, Record{value}.field(i), /*as_text=*/false, out);
  }
}

std::string_view ReceiveArray(std::string_view& bytes, Type type, Arena& arena) {
  const Type element = ElementType(type);
  const auto rank = Receive<int32_t>(bytes);
  if (rank < 0) ThrowBadBinary(fmt::format("invalid number of dimensions: {}", rank));
  CheckArrayRank(static_cast<size_t>(rank));
  if (Receive<uint32_t>(bytes) > 1) ThrowBadBinary("invalid array flags");
  ReceiveOid(bytes, SentElementType(element));

  std::vector<ArrayDimension> dimensions(static_cast<size_t>(rank));
  size_t count = dimensions.empty() ? 0 : 1;
  for (ArrayDimension& bounds : dimensions) {
    bounds = {.length = Receive<int32_t>(bytes), .lower = Receive<int32_t>(bytes)};
    count *= static_cast<uint32_t>(bounds.length);
    CheckValueSize(count);
  }
  CellListBuilder elements;
  for (; count > 0; --count) ReceivePart(bytes, element, TravelsAsText(element), elements);
  if (IsVectorType(type)) CheckVector(type, dimensions, elements);
  return MakeArray(elements, dimensions, arena).bytes;
}

std::string_view ReceiveRecord(std::string_view& bytes, Type type, Arena& arena) {
  const std::span<const RecordField> fields = RecordFields(type);
  if (const auto count = Receive<int32_t>(bytes); count != std::ssize(fields)) {
    throw SqlError(SqlState::kDatatypeMismatch,
                   fmt::format("wrong number of columns: {}, expected {}", count, fields.size()));
  }
  CellListBuilder cells;
  for (const RecordField& field : fields) {
    ReceiveOid(bytes, field.type);
    ReceivePart(bytes, field.type, /*as_text=*/false, cells);
  }
  return cells.Finish(arena);
}

}  // namespace freshet
