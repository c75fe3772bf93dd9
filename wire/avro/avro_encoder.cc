#include "wire/avro/avro_encoder.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "sql/types/map.h"
#include "sql/types/nested.h"
#include "sql/types/record.h"
#include "sql/types/sql_error.h"
#include "sql/types/text_format.h"
#include "wire/avro/avro_nested.h"
#include "wire/avro/avro_output.h"
#include "wire/avro/avro_program.h"
#include "wire/avro/avro_scalar_writer.h"
#include "wire/avro/avro_schema_text.h"

namespace freshet {
namespace {

// How the values of one SQL type are written as those of one node.
struct WritePlan {
  Type type;
  const AvroNode* node = nullptr;  // Null for a STRUCT that stands for a union.
  bool takes_null = false;
  std::string null_bytes;
  std::string branch_bytes;  // What precedes a value in a union.
  size_t rank = 0;           // Of an array.

  // A plan for each of the record's fields, or of the union's branches, or for the item, which
  // in an array of a map's entries is a key and a value.
  std::vector<WritePlan> parts;

  // As a part: the STRUCT's field that it writes. If there is none, it writes `null_bytes`.
  std::optional<size_t> source;
};

[[noreturn]] void ThrowAvroMismatch(std::string_view path, std::string_view cause) {
  throw SqlError(SqlState::kDatatypeMismatch,
                 fmt::format("cannot write field \"{}\" as Avro: {}", path, cause));
}

AvroFit FitOf(Type type, const AvroNode& node) {
  if (!IsNested(type.id)) return AvroScalarFit(type, node);
  const bool fits =
      (type.id == TypeId::kArray && node.kind == AvroKind::kArray) ||
      (type.id == TypeId::kMap && (node.kind == AvroKind::kMap || node.holds_entries())) ||
      (type.id == TypeId::kRecord && node.kind == AvroKind::kRecord);
  return fits ? AvroFit::kAll : AvroFit::kNone;
}

std::string BranchBytes(const AvroNode& declared, const AvroNode* branch) {
  std::string bytes;
  if (declared.kind == AvroKind::kUnion)
    AppendAvroLong(std::ranges::find(declared.parts, branch) - declared.parts.begin(), bytes);
  return bytes;
}

WritePlan PlanNulls(const AvroNode& declared) {
  const auto null = std::ranges::find(declared.parts, AvroKind::kNull, &AvroNode::kind);
  if (declared.kind != AvroKind::kUnion || null == declared.parts.end())
    return {.takes_null = declared.kind == AvroKind::kNull};
  return {.takes_null = true, .null_bytes = BranchBytes(declared, *null)};
}

WritePlan PlanValue(Type type, const AvroNode& declared, const std::string& path);

WritePlan PlanAbsent(const AvroField& field, const std::string& path) {
  WritePlan plan = PlanNulls(*field.node);
  if (std::optional<std::string> bytes = EncodeAvroDefault(field)) {
    plan.null_bytes = std::move(*bytes);
  } else if (!plan.takes_null) {
    ThrowAvroMismatch(path, "there is no such column, and the schema gives it no default");
  }
  return plan;
}

// `prefix` is the path to the record, with a dot.
std::vector<WritePlan> PlanFields(std::span<const RecordField> sources, const AvroNode& record,
                                  const std::string& prefix) {
  std::vector<std::string> names;
  names.reserve(sources.size());
  for (const RecordField& source : sources) {
    const bool is_there = std::ranges::count(record.fields, source.name, &AvroField::name) > 0;
    names.push_back(is_there ? source.name : ValidAvroName(source.name));
  }
  const std::vector<const AvroField*> places =
      MatchAvroFields(record, std::vector<std::string_view>(names.begin(), names.end()));
  for (size_t i = 0; i < sources.size(); ++i) {
    if (places[i] == nullptr)
      ThrowAvroMismatch(prefix + sources[i].name, "the schema has no such field");
  }

  std::vector<WritePlan> plans;
  plans.reserve(record.fields.size());
  for (const AvroField& field : record.fields) {
    const auto source = static_cast<size_t>(std::ranges::find(places, &field) - places.begin());
    if (source == sources.size()) {
      plans.push_back(PlanAbsent(field, prefix + field.name));
    } else {
      plans.push_back(PlanValue(sources[source].type, *field.node, prefix + sources[source].name));
      plans.back().source = source;
    }
  }
  return plans;
}

// Nothing unless each of the STRUCT's fields is named after a branch.
std::vector<WritePlan> PlanBranches(Type type, const AvroNode& declared, const std::string& path) {
  const std::span<const RecordField> fields = RecordFields(type);
  std::vector<const AvroNode*> branches(fields.size());
  for (const AvroNode* branch : declared.alternatives()) {
    if (const auto field = FieldOfAvroBranch(type, *branch)) branches[*field] = branch;
  }
  if (std::ranges::count(branches, nullptr) > 0) return {};

  std::vector<WritePlan> plans;
  plans.reserve(fields.size());
  for (size_t i = 0; i < fields.size(); ++i) {
    plans.push_back(PlanValue(fields[i].type, *branches[i], path + "." + fields[i].name));
    plans.back().branch_bytes = BranchBytes(declared, branches[i]);
  }
  return plans;
}

// Arrays directly inside arrays are further dimensions.
void PlanElements(const AvroNode& array, const std::string& path, WritePlan& plan) {
  const Type element = ElementType(plan.type);
  const AvroNode* item = &array.item();
  for (plan.rank = 1; item->kind == AvroKind::kArray && element.id != TypeId::kArray; ++plan.rank)
    item = &item->item();
  plan.parts.push_back(PlanValue(element, *item, path));
}

WritePlan PlanValue(Type type, const AvroNode& declared, const std::string& path) {
  WritePlan plan = PlanNulls(declared);
  plan.type = type;
  if (declared.is_wide && type.id == TypeId::kRecord) {
    plan.parts = PlanBranches(type, declared, path);
    if (!plan.parts.empty()) return plan;
  }

  const std::vector<const AvroNode*> branches = declared.alternatives();
  const auto fit = [type](const AvroNode* branch) { return FitOf(type, *branch); };
  const auto best = std::ranges::max_element(branches, {}, fit);
  if (best == branches.end() || fit(*best) == AvroFit::kNone)
    ThrowAvroMismatch(path, fmt::format("its type in the schema does not hold {}", TypeName(type)));
  const AvroNode& node = **best;
  plan.node = &node;
  plan.branch_bytes = BranchBytes(declared, &node);
  if (type.id == TypeId::kRecord) plan.parts = PlanFields(RecordFields(type), node, path + ".");
  if (type.id == TypeId::kMap && node.holds_entries()) {
    plan.parts.push_back(PlanValue(MapKeyType(type), *node.item().fields[0].node, path));
    plan.parts.push_back(PlanValue(MapValueType(type), *node.item().fields[1].node, path));
  } else if (type.id == TypeId::kMap) {
    plan.parts.push_back(PlanValue(MapValueType(type), node.item(), path));
  }
  if (type.id == TypeId::kArray) PlanElements(node, path, plan);
  return plan;
}

class PlanWriter {
 public:
  void Append(const WritePlan& plan, Cell cell, std::string& out) {
    if (!cell) {
      if (!plan.takes_null) ThrowAvroCannotHold("the schema does not allow null");
      out += plan.null_bytes;
      return;
    }
    if (plan.node == nullptr) return AppendBranch(plan, Record{*cell}, out);
    out += plan.branch_bytes;
    switch (plan.type.id) {
      case TypeId::kRecord:
        return AppendRecord(plan, Record{*cell}, out);
      case TypeId::kArray:
        return AppendArray(plan, Array{*cell}, out);
      case TypeId::kMap:
        return AppendMap(plan, Map{*cell}, out);
      default:
        return scalars_.Append(plan.type, *cell, *plan.node, out);
    }
  }

 private:
  void AppendRecord(const WritePlan& plan, Record record, std::string& out) {
    for (const WritePlan& field : plan.parts) {
      if (field.source) {
        Append(field, record.field(*field.source), out);
      } else {
        out += field.null_bytes;
      }
    }
  }

  void AppendBranch(const WritePlan& plan, Record record, std::string& out) {
    bool has_branch = false;
    for (size_t i = 0; i < plan.parts.size(); ++i) {
      if (!record.field(i)) continue;
      if (std::exchange(has_branch, true)) ThrowAvroCannotHold("a union holds only one value");
      Append(plan.parts[i], record.field(i), out);
    }
    if (!has_branch) Append(plan, std::nullopt, out);
  }

  void AppendArray(const WritePlan& plan, Array array, std::string& out) {
    if (array.size() == 0) return AppendAvroLong(0, out);
    if (array.rank() != plan.rank) {
      ThrowAvroCannotHold(
          fmt::format("it has {} dimensions, and the schema {}", array.rank(), plan.rank));
    }
    size_t next = 0;
    AppendDimension(plan.parts[0], array, 0, next, out);
  }

  void AppendDimension(const WritePlan& element, Array array, size_t level, size_t& next,
                       std::string& out) {
    const int32_t length = array.dimension(level).length;
    AppendAvroLong(length, out);
    for (int32_t i = 0; i < length; ++i) {
      if (level + 1 < array.rank()) {
        AppendDimension(element, array, level + 1, next, out);
      } else {
        Append(element, array.elements()[next++], out);
      }
    }
    AppendAvroLong(0, out);
  }

  void AppendMap(const WritePlan& plan, Map map, std::string& out) {
    if (map.size() > 0) AppendAvroLong(static_cast<int64_t>(map.size()), out);
    for (size_t i = 0; i < map.size(); ++i) {
      if (plan.node->holds_entries()) {
        Append(plan.parts.front(), map.key(i), out);
      } else {
        AppendAvroBytes(scalars_.TextOf(MapKeyType(plan.type), map.key(i)), out);
      }
      Append(plan.parts.back(), map.value(i), out);
    }
    AppendAvroLong(0, out);
  }

  AvroScalarWriter scalars_;
};

}  // namespace

struct AvroEncoder::Impl {
  Impl(std::span<const MessageField> message_fields, const AvroEncoderOptions& options)
      : schema(options.schema ? *options.schema
                              : RegisteredSchema{.text = AvroSchemaOf(message_fields)}) {
    if (options.schema_id) AppendSchemaId(*options.schema_id, prefix);
    fields.reserve(message_fields.size());
    for (const MessageField& field : message_fields) fields.push_back({field.name, field.type});

    const AvroNode& root = schema.root();
    const std::vector<const AvroNode*> records = AvroRecordsOf(root);
    if (records.size() == 1) {
      prefix += BranchBytes(root, records[0]);
      plans = PlanFields(fields, *records[0], "");
    } else if (fields.size() == 1) {
      plans.push_back(PlanValue(fields[0].type, root, fields[0].name));
      plans.back().source = 0;
    } else {
      throw SqlError(SqlState::kDatatypeMismatch,
                     "an Avro schema that is not one record can hold only one column");
    }
  }

  AvroSchema schema;
  std::vector<RecordField> fields;
  std::string prefix;
  std::vector<WritePlan> plans;
  PlanWriter writer;
  std::string scratch;
};

AvroEncoder::AvroEncoder(std::span<const MessageField> fields, const AvroEncoderOptions& options)
    : impl_(std::make_unique<Impl>(fields, options)) {}

AvroEncoder::~AvroEncoder() = default;

void AvroEncoder::Encode(const Batch& rows, size_t row, std::string& out) {
  Impl& self = *impl_;
  const size_t start = out.size();
  out += self.prefix;
  for (const WritePlan& plan : self.plans) {
    if (!plan.source) {
      out += plan.null_bytes;
      continue;
    }
    const size_t column = *plan.source;
    try {
      self.writer.Append(plan, CellAt(rows.columns[column], row, self.scratch), out);
    } catch (const SqlError& error) {
      out.resize(start);
      const std::string value = DescribeRow({&rows.columns[column], 1}, row);
      throw SqlError(error.state(),
                     fmt::format("cannot write value {} of field \"{}\" as Avro: {}",
                                 Excerpt(value, 64), self.fields[column].name, error.message()));
    }
  }
}

}  // namespace freshet
