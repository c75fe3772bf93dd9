#include "sql/functions/to_json.h"

#include "sql/functions/container_errors.h"
#include "sql/types/array.h"
#include "sql/types/map.h"
#include "sql/types/record.h"
#include "sql/types/text_format.h"

namespace freshet {
namespace {

using Text = std::string_view;

bool IsString(TypeId id) {
  return id == TypeId::kText || id == TypeId::kVarchar || id == TypeId::kChar ||
         id == TypeId::kUnknown;
}

bool IsNumber(TypeId id) { return id >= TypeId::kInt16 && id <= TypeId::kNumeric; }

// As the type prints, but for booleans, and for timestamps, which follow XML Schema.
Text ScalarText(Type type, Text value, std::string& scratch) {
  if (IsString(type.id)) return value;
  if (type.id == TypeId::kBool) return FromCell<bool>(value) ? "true" : "false";
  scratch.clear();
  AppendCellText(type, value, scratch);
  if (type.id == TypeId::kTimestamp || type.id == TypeId::kTimestampTz) {
    if (const size_t space = scratch.find(' '); space != Text::npos) scratch[space] = 'T';
    const size_t zone = scratch.find_first_of("+-", scratch.find('T'));
    if (zone != Text::npos && scratch[zone + 3] != ':') scratch.insert(zone + 3, ":00");
  }
  return scratch;
}

class JsonWriter {
 public:
  explicit JsonWriter(std::string& out) : out_(out) {}

  void Write(Type type, Cell value, Text separator = ",") {
    CheckValueSize(out_.size());
    if (!value) {
      out_ += "null";
      return;
    }
    switch (type.id) {
      case TypeId::kJson:
        out_ += *value;
        return;
      case TypeId::kJsonb:
        return AppendJsonb({*value}, out_);
      case TypeId::kArray:
        return WriteArray(ElementType(type), {*value}, 0, 0, separator);
      case TypeId::kRecord:
        return WriteRecord(RecordFields(type), {*value}, separator);
      case TypeId::kMap:
        return WriteMap(type, {*value});
      default:
        return WriteScalar(type, *value);
    }
  }

 private:
  void WriteScalar(Type type, Text value) {
    const Text text = ScalarText(type, value, scratch_);
    // JSON has no NaN or infinity, so those are strings.
    const bool is_number = IsNumber(type.id) && text.back() >= '0' && text.back() <= '9';
    if (!is_number && type.id != TypeId::kBool) return AppendJsonString(text, out_);
    out_ += text;
  }

  // `position` counts the subarrays of this level that come before.
  void WriteArray(Type element, Array array, size_t level, size_t position, Text separator) {
    const size_t length = array.rank() == 0 ? 0 : array.dimension(level).length;
    out_ += '[';
    for (size_t i = 0; i < length; ++i) {
      if (i > 0) out_ += separator;
      if (level + 1 < array.rank()) {
        WriteArray(element, array, level + 1, position * length + i, ",");
      } else {
        Write(element, array.elements()[position * length + i]);
      }
    }
    out_ += ']';
  }

  void WriteRecord(std::span<const RecordField> fields, Record record, Text separator) {
    out_ += '{';
    for (size_t i = 0; i < fields.size(); ++i) {
      if (i > 0) out_ += separator;
      WriteMember(fields[i].name, fields[i].type, record.field(i));
    }
    out_ += '}';
  }

  void WriteMap(Type type, Map map) {
    out_ += '{';
    for (size_t i = 0; i < map.size(); ++i) {
      if (i > 0) out_ += ',';
      WriteMember(AsJsonKey(MapKeyType(type), map.key(i), scratch_), MapValueType(type),
                  map.value(i));
    }
    out_ += '}';
  }

  void WriteMember(Text key, Type type, Cell value) {
    AppendJsonString(key, out_);
    out_ += ':';
    Write(type, value);
  }

  std::string& out_;
  std::string scratch_;
};

}  // namespace

void AppendAsJson(Type type, Cell value, std::string& out, Text separator) {
  JsonWriter(out).Write(type, value, separator);
}

void AddAsJsonb(Type type, Cell value, JsonbBuilder& out, std::string& scratch) {
  if (!value) return out.AddNull();
  if (IsString(type.id)) return out.AddString(*value);
  if (type.id == TypeId::kJsonb) return out.Add({*value});
  if (type.id == TypeId::kInt32)
    return out.AddNumber(Numeric::FromInt64(FromCell<int32_t>(*value)));
  if (type.id == TypeId::kInt64)
    return out.AddNumber(Numeric::FromInt64(FromCell<int64_t>(*value)));
  scratch.clear();
  AppendAsJson(type, value, scratch);
  ParseJsonb(scratch, out);
}

Text AsJsonKey(Type type, Text value, std::string& scratch) {
  if (type.id >= TypeId::kJson && type.id <= TypeId::kMap)
    ThrowWrongJson("key value must be scalar, not array, composite, or json");
  return ScalarText(type, value, scratch);
}

}  // namespace freshet
