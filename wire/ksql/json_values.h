// Converts JSON's values to ksqlDB's types, and back.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sql/types/cell.h"
#include "sql/types/json.h"
#include "wire/formats/json_token.h"

namespace freshet {

// Chooses an object's member for each field: the last that has its name, or else the last whose
// name in upper case is its name. So one member may serve two fields.
class MemberChoice {
 public:
  static constexpr uint32_t kNone = UINT32_MAX;

  void AddField(const std::string& name);

  void StartObject();
  void Offer(const JsonValue& name, uint32_t member);
  uint32_t member_of(size_t field) const { return choices_[field].member; }

 private:
  struct Choice {
    uint32_t member = kNone;
    bool is_exact = false;
  };

  absl::flat_hash_map<std::string, uint32_t> fields_;
  std::vector<Choice> choices_;
  std::string name_;
  std::string upper_name_;
};

class KsqlJsonReader {
 public:
  explicit KsqlJsonReader(Type type);

  // `out` has that type. Throws SqlError if the value does not fit, and then has added nothing.
  void Append(const JsonValue& value, ColumnBuilder& out) {
    if (!IsSureToFit(value)) return Convert(value, out);
    if (id_ == TypeId::kInt64) return out.Append(value.integer);
    out.Append(out.arena().Copy(value.unquoted()));
  }

  // True only of the commonest values, which need no conversion.
  bool IsSureToFit(const JsonValue& value) const {
    return (value.kind == JsonValue::Kind::kInteger && id_ == TypeId::kInt64) ||
           (value.kind == JsonValue::Kind::kString && id_ == TypeId::kText);
  }

 private:
  void Convert(const JsonValue& value, ColumnBuilder& out);
  void ConvertNumber(const JsonValue& number, ColumnBuilder& out) const;
  std::string_view ConvertNested(Json value, Type type, Arena& arena);
  void AddFields(Json object);
  void AddEntry(Json entry);
  void AddPart(size_t kind, Json value);

  TypeId id_;

  // One of each for each of the type's PartTypeCount.
  std::vector<KsqlJsonReader> parts_;
  std::vector<ColumnBuilder> part_values_;
  MemberChoice choice_;

  // Kept only to reuse their memory.
  CellListBuilder cells_;
  std::vector<Json> members_;
  std::string text_;
};

// A map's keys are text. Throws as AppendKsqlScalar does.
void AppendKsqlJson(Type type, Cell value, std::string& out);

}  // namespace freshet
