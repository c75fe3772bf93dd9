// Thrift's compact protocol, in which Parquet writes its page headers and its footer.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "sql/types/sql_error.h"

namespace freshet::parquet {

enum class ThriftType : uint8_t {
  kTrue = 1,
  kFalse = 2,
  kByte = 3,
  kInt16 = 4,
  kInt32 = 5,
  kInt64 = 6,
  kDouble = 7,
  kBinary = 8,
  kList = 9,
  kSet = 10,
  kStruct = 12,
};

// One struct. Fields are added in the order of their ids, which rise by 15 at most.
class ThriftStruct {
 public:
  ThriftStruct& Bool(int id, bool value);
  ThriftStruct& Byte(int id, int8_t value);
  ThriftStruct& Int32(int id, int32_t value);
  ThriftStruct& Int64(int id, int64_t value);
  ThriftStruct& Binary(int id, std::string_view value);
  ThriftStruct& Struct(int id, const ThriftStruct& value);
  ThriftStruct& List(int id, const std::vector<int32_t>& items);
  ThriftStruct& List(int id, const std::vector<std::string>& items);
  ThriftStruct& List(int id, const std::vector<ThriftStruct>& items);

  template <typename T>
    requires std::is_enum_v<T>
  ThriftStruct& Enum(int id, T value) {
    return Int32(id, static_cast<int32_t>(value));
  }

  void AppendTo(std::string& out) const;

 private:
  void BeginField(int id, ThriftType type);
  void BeginList(int id, ThriftType type, size_t size);

  std::string fields_;
  int last_id_ = 0;
};

// Any value that was read. It points into the input.
struct ThriftValue {
  // Of a struct. One that is missing has the id 0, the number 0 and no bytes or items.
  const ThriftValue& operator[](int field_id) const;
  bool exists() const { return id != 0; }

  int id = 0;
  int64_t number = 0;
  std::string_view bytes;
  std::vector<ThriftValue> items;  // Or fields.
};

SqlError Damaged(std::string_view cause);

// These advance `in`, and throw Damaged rather than pass its end.
std::string_view TakeBytes(std::string_view& in, size_t count);
uint64_t TakeVarint(std::string_view& in);
ThriftValue TakeThriftStruct(std::string_view& in);

}  // namespace freshet::parquet
