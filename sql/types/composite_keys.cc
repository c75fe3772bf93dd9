// These keys are made of those in key_codec.h.
//
// char     The text without its trailing spaces.
// uuid     0x01, and its bytes.
// bytea    0x01, its bytes with 0xff after each 0x00, and then 0x00 0x00.
// record   0x01, and the key of each field.
// map      0x01, the key of each key and value, and 0x00.
// array    Likewise for its elements, and then integers: its rank, lengths and lower bounds.
// jsonb    2 + its JsonKind. A scalar's key follows, or else the number of elements or members and
//          then their keys. An empty array that is the whole value is 0x01.
#include "sql/types/composite_keys.h"

#include <vector>

#include "sql/types/byte_strings.h"
#include "sql/types/jsonb.h"
#include "sql/types/key_codec.h"
#include "sql/types/nested.h"

namespace freshet {
namespace {

constexpr char kStart = '\x01';
constexpr char kEnd = '\x00';
constexpr char kAfterZero = '\xff';
constexpr int kFirstJsonKind = 2;

template <typename T>
void AppendKey(const T& value, std::string& out) {
  const size_t start = out.size();
  out.resize(start + KeyCodec<T>::Size(value));
  KeyCodec<T>::Write(value, &out[start]);
}

void AppendCount(size_t count, std::string& out) { AppendKey(static_cast<int64_t>(count), out); }
size_t ReadCount(const char*& in) { return static_cast<size_t>(IntegerKey::ReadMasked(in, 0)); }

void AppendByteaKey(std::string_view bytes, std::string& out) {
  out += kStart;
  for (const char byte : bytes) {
    out += byte;
    if (byte == kEnd) out += kAfterZero;
  }
  out.append(2, kEnd);
}

std::string_view ReadByteaKey(const char*& in, Arena& arena) {
  std::string bytes;
  for (++in; in[0] != kEnd || in[1] != kEnd; in += in[0] == kEnd ? 2 : 1) bytes += in[0];
  in += 2;
  return arena.Copy(bytes);
}

void AppendJsonbKey(Jsonb value, std::string& out) {
  const JsonKind kind = value.kind();
  out += static_cast<char>(kFirstJsonKind + static_cast<int>(kind));
  if (kind == JsonKind::kNull) return;
  if (kind == JsonKind::kString) return AppendKey(value.string(), out);
  if (kind == JsonKind::kNumber) return AppendKey(value.number(), out);
  if (kind == JsonKind::kBool) return AppendKey(value.boolean(), out);

  AppendCount(value.size(), out);
  for (size_t i = 0; i < value.size(); ++i) {
    if (kind == JsonKind::kObject) AppendKey(value.key(i), out);
    AppendJsonbKey(kind == JsonKind::kObject ? value.value(i) : value.element(i), out);
  }
}

void ReadJsonbKey(const char*& in, JsonbBuilder& out, Arena& scratch) {
  using TextKey = KeyCodec<std::string_view>;
  if (*in == kStart) {
    ++in;
    out.BeginArray();
    return out.EndArray();
  }
  switch (static_cast<JsonKind>(*in++ - kFirstJsonKind)) {
    case JsonKind::kNull:
      return out.AddNull();
    case JsonKind::kString:
      return out.AddString(TextKey::ReadInPlace(in));
    case JsonKind::kNumber:
      return out.AddNumber(KeyCodec<Numeric>::Read(in, /*modifier=*/-1, scratch));
    case JsonKind::kBool:
      return out.AddBool(ReadCount(in) != 0);
    case JsonKind::kArray:
      out.BeginArray();
      for (size_t count = ReadCount(in); count > 0; --count) ReadJsonbKey(in, out, scratch);
      return out.EndArray();
    case JsonKind::kObject:
      out.BeginObject();
      for (size_t count = ReadCount(in); count > 0; --count) {
        out.AddKey(TextKey::ReadInPlace(in));
        ReadJsonbKey(in, out, scratch);
      }
      return out.EndObject();
  }
}

void AppendPartKey(Type type, Cell part, std::string& out) {
  if (!part) return out.push_back(kNullLast);
  if (HasCompositeKey(type.id)) return AppendCompositeKey(type, *part, out);
  VisitPhysical(type.id, [&out, bytes = *part]<typename T>(std::type_identity<T>) {
    AppendKey(FromCell<T>(bytes), out);
  });
}

void ReadPartKey(Type type, const char*& in, CellListBuilder& out, Arena& scratch) {
  if (*in == kNullLast) {
    ++in;
    return out.AddNull();
  }
  if (HasCompositeKey(type.id)) return out.Add(ReadCompositeKey(type, in, scratch));
  VisitPhysical(type.id, [&]<typename T>(std::type_identity<T>) {
    out.AddValue(KeyCodec<T>::Read(in, type.modifier, scratch));
  });
}

void AppendNestedKey(Type type, std::string_view value, std::string& out) {
  out += kStart;
  const CellList parts = PartsOf(type, value);
  for (size_t i = 0; i < parts.size(); ++i) AppendPartKey(PartType(type, i), parts[i], out);
  if (type.id != TypeId::kRecord) out += kEnd;
  if (type.id != TypeId::kArray) return;

  const Array array = {value};
  AppendCount(array.rank(), out);
  for (size_t i = 0; i < array.rank(); ++i) AppendKey(array.dimension(i).length, out);
  for (size_t i = 0; i < array.rank(); ++i) AppendKey(array.dimension(i).lower, out);
}

std::string_view ReadNestedKey(Type type, const char*& in, Arena& arena) {
  CellListBuilder parts;
  Arena scratch;
  ++in;
  if (type.id == TypeId::kRecord) {
    for (const RecordField& field : RecordFields(type)) ReadPartKey(field.type, in, parts, scratch);
    return parts.Finish(arena);
  }
  while (*in != kEnd) ReadPartKey(PartType(type, parts.size()), in, parts, scratch);
  ++in;
  if (type.id == TypeId::kMap) return parts.Finish(arena);

  std::vector<ArrayDimension> dimensions(ReadCount(in));
  for (ArrayDimension& bounds : dimensions) bounds.length = KeyCodec<int32_t>::ReadMasked(in, 0);
  for (ArrayDimension& bounds : dimensions) bounds.lower = KeyCodec<int32_t>::ReadMasked(in, 0);
  return MakeArray(parts, dimensions, arena).bytes;
}

}  // namespace

void AppendCompositeKey(Type type, std::string_view value, std::string& out) {
  if (HasByteaKey(type.id)) return AppendByteaKey(value, out);
  switch (type.id) {
    case TypeId::kChar:
      return AppendKey(Char{value}.trimmed(), out);
    case TypeId::kUuid:
      out += kStart;
      out += value;
      return;
    case TypeId::kJsonb:
      return SortsFirst({value}) ? out.push_back(kStart) : AppendJsonbKey({value}, out);
    default:
      return AppendNestedKey(type, value, out);
  }
}

std::string_view ReadCompositeKey(Type type, const char*& in, Arena& arena) {
  if (HasByteaKey(type.id)) return ReadByteaKey(in, arena);
  switch (type.id) {
    case TypeId::kChar: {
      const std::string_view text = KeyCodec<std::string_view>::Read(in, type.modifier, arena);
      return FitChar(text, type.modifier, /*is_explicit=*/true, arena).bytes;
    }
    case TypeId::kUuid:
      in += 1 + kUuidBytes;
      return arena.Copy({in - kUuidBytes, kUuidBytes});
    case TypeId::kJsonb: {
      JsonbBuilder builder;
      ReadJsonbKey(in, builder, arena);
      return builder.Finish(arena).bytes;
    }
    default:
      return ReadNestedKey(type, in, arena);
  }
}

}  // namespace freshet
