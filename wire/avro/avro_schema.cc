#include "wire/avro/avro_schema.h"

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>
#include <fmt/core.h>

#include <algorithm>

#include "sql/types/sql_error.h"
#include "sql/types/utf8.h"
#include "wire/avro/avro_attributes.h"
#include "wire/formats/decoding.h"

namespace freshet {
namespace {

constexpr size_t kMaxAvroNameBytes = 1024;

constexpr std::string_view kAvroKindNames[] = {"null",   "boolean", "int",    "long",   "float",
                                               "double", "bytes",   "string", "record", "enum",
                                               "array",  "map",     "fixed",  "union"};

std::optional<AvroKind> KindNamed(std::string_view name) {
  if (name == "error") return AvroKind::kRecord;
  const auto* found = std::ranges::find(kAvroKindNames, name);
  if (found == std::end(kAvroKindNames) || name == "union") return std::nullopt;
  return static_cast<AvroKind>(found - std::begin(kAvroKindNames));
}

bool IsPrimitiveKind(std::optional<AvroKind> kind) { return kind && *kind <= AvroKind::kString; }

// Writers in use put hyphens and more in their names, which does no harm to a reader.
std::string CheckedName(std::string name) {
  if (name.empty() || name.size() > kMaxAvroNameBytes || !IsValidText(name))
    ThrowBadAvroSchema(fmt::format("\"{}\" is not a valid name", Excerpt(name, 64)));
  return name;
}

std::string QualifiedName(std::string_view space, const std::string& name) {
  if (name.starts_with('.')) return name.substr(1);
  if (space.empty() || name.find('.') != std::string::npos) return name;
  return fmt::format("{}.{}", space, name);
}

Json RequiredAttribute(const AvroAttributes& attributes, std::string_view name,
                       std::string_view owner) {
  const std::optional<Json> value = attributes.Find(name);
  if (!value) ThrowBadAvroSchema(fmt::format("\"{}\" has no \"{}\"", owner, name));
  return *value;
}

std::vector<std::string> ListedNames(Json list, std::string_view owner) {
  const auto refuse = [owner] {
    ThrowBadAvroSchema(fmt::format("the symbols or aliases of \"{}\" are not strings", owner));
  };
  if (list.kind() != JsonKind::kArray) refuse();
  std::vector<std::string> names;
  for (JsonCursor cursor(list); cursor.Next();) {
    if (cursor.value().kind() != JsonKind::kString) refuse();
    names.push_back(CheckedName(UnquoteAvroString(cursor.value())));
  }
  return names;
}

// The names that one text defines are known to those that are parsed after it.
class SchemaParser {
 public:
  explicit SchemaParser(std::vector<std::unique_ptr<AvroNode>>& nodes) : nodes_(nodes) {}

  const AvroNode* ParseText(std::string_view text) {
    if (text.starts_with("\xef\xbb\xbf")) text.remove_prefix(3);
    try {
      CheckValidText(text);
      CheckJson(text);
    } catch (const SqlError& error) {
      const std::string& cause = error.detail().empty() ? error.message() : error.detail();
      ThrowBadAvroSchema("it is not JSON: " + Excerpt(cause, 160));
    }
    defined_here_.clear();
    return Parse(Json{text}.trimmed(), "", 0);
  }

 private:
  const AvroNode* Parse(Json json, std::string_view space, int depth) {
    if (depth > kMaxAvroSchemaDepth)
      ThrowBadAvroSchema(fmt::format("it is nested more than {} deep", kMaxAvroSchemaDepth));
    switch (json.kind()) {
      case JsonKind::kString:
        return Resolve(UnquoteAvroString(json), space);
      case JsonKind::kArray:
        return ParseUnion(json, space, depth);
      case JsonKind::kObject:
        return ParseObject(AvroAttributes(json), space, depth);
      default:
        ThrowBadAvroSchema(fmt::format("{} is not a type", Excerpt(json.bytes, 64)));
    }
  }

  AvroNode& AddNode(AvroKind kind) {
    AvroNode& node = *nodes_.emplace_back(std::make_unique<AvroNode>());
    node.kind = kind;
    node.name = AvroKindName(kind);
    return node;
  }

  const AvroNode* Resolve(const std::string& name, std::string_view space) {
    if (const std::optional<AvroKind> kind = KindNamed(name); kind && IsPrimitiveKind(kind)) {
      const AvroNode*& primitive = named_[name];
      if (primitive == nullptr) primitive = &AddNode(*kind);
      return primitive;
    }
    // Java's parser also finds a type of no namespace from within one.
    for (const std::string& candidate : {QualifiedName(space, name), name}) {
      if (const auto found = named_.find(candidate); found != named_.end()) return found->second;
    }
    ThrowBadAvroSchema(fmt::format("type \"{}\" is not defined", Excerpt(name, 160)));
  }

  const AvroNode* ParseUnion(Json json, std::string_view space, int depth) {
    AvroNode& node = AddNode(AvroKind::kUnion);
    absl::flat_hash_set<std::string> names;
    for (JsonCursor cursor(json); cursor.Next();) {
      const AvroNode* branch = Parse(cursor.value(), space, depth + 1);
      if (branch->kind == AvroKind::kUnion) ThrowBadAvroSchema("a union holds another union");
      if (!names.insert(branch->name).second)
        ThrowBadAvroSchema(fmt::format("a union holds \"{}\" twice", branch->name));
      node.parts.push_back(branch);
    }
    node.is_wide = node.alternatives().size() > 1;
    return &node;
  }

  const AvroNode* ParseObject(const AvroAttributes& attributes, std::string_view space, int depth) {
    const std::optional<Json> type = attributes.Find("type");
    if (!type) ThrowBadAvroSchema("an object has no \"type\"");
    const std::optional<AvroKind> kind = KindNamed(attributes.Text("type").value_or(""));
    if (!kind) return Parse(*type, space, depth + 1);

    AvroNode& node = AddNode(*kind);
    if (kind == AvroKind::kArray || kind == AvroKind::kMap) {
      const std::string_view part = kind == AvroKind::kArray ? "items" : "values";
      node.parts.push_back(Parse(RequiredAttribute(attributes, part, node.name), space, depth + 1));
    } else if (!IsPrimitiveKind(kind)) {
      Define(attributes, space, node);
      if (kind == AvroKind::kRecord) ParseFields(attributes, depth, node);
      if (kind == AvroKind::kEnum) ParseSymbols(attributes, node);
      if (kind == AvroKind::kFixed) ParseSize(attributes, node);
    }
    AnnotateAvroNode(attributes, node);
    return &node;
  }

  // References may each carry their own copy of a type, so only one text may not repeat a name.
  void Define(const AvroAttributes& attributes, std::string_view space, AvroNode& node) {
    const std::optional<std::string> name = attributes.Text("name");
    if (!name) ThrowBadAvroSchema(fmt::format("a type of kind {} has no \"name\"", node.name));
    const std::string own_space = attributes.Text("namespace").value_or(std::string(space));
    node.name = CheckedName(QualifiedName(own_space, CheckedName(*name)));
    if (IsPrimitiveKind(KindNamed(node.name)) || !defined_here_.insert(node.name).second)
      ThrowBadAvroSchema(fmt::format("type \"{}\" is defined twice", node.name));
    named_[node.name] = &node;

    const std::optional<Json> aliases = attributes.Find("aliases");
    if (!aliases) return;
    for (const std::string& alias : ListedNames(*aliases, node.name)) {
      const std::string full_alias = QualifiedName(NamespaceOf(node), alias);
      if (!IsPrimitiveKind(KindNamed(full_alias))) named_.emplace(full_alias, &node);
    }
  }

  static std::string_view NamespaceOf(const AvroNode& node) {
    const size_t dot = node.name.rfind('.');
    return std::string_view(node.name).substr(0, dot == std::string::npos ? 0 : dot);
  }

  void ParseFields(const AvroAttributes& attributes, int depth, AvroNode& record) {
    const Json list = RequiredAttribute(attributes, "fields", record.name);
    if (list.kind() != JsonKind::kArray)
      ThrowBadAvroSchema(fmt::format("the fields of \"{}\" are not an array", record.name));
    absl::flat_hash_set<std::string> names;
    for (JsonCursor cursor(list); cursor.Next();) {
      AvroField field = ParseField(cursor.value(), record, depth);
      if (!names.insert(field.name).second)
        ThrowBadAvroSchema(fmt::format("\"{}\" has two fields \"{}\"", record.name, field.name));
      record.fields.push_back(std::move(field));
    }
  }

  AvroField ParseField(Json json, const AvroNode& record, int depth) {
    if (json.kind() != JsonKind::kObject)
      ThrowBadAvroSchema(fmt::format("a field of \"{}\" is not an object", record.name));
    const AvroAttributes attributes(json);
    const std::optional<std::string> name = attributes.Text("name");
    if (!name) ThrowBadAvroSchema(fmt::format("a field of \"{}\" has no \"name\"", record.name));

    AvroField field = {.name = CheckedName(*name)};
    const Json type = RequiredAttribute(attributes, "type", field.name);
    field.node = Parse(type, NamespaceOf(record), depth + 1);
    if (const auto aliases = attributes.Find("aliases"))
      field.aliases = ListedNames(*aliases, field.name);
    if (const auto value = attributes.Find("default")) field.default_json = value->bytes;
    return field;
  }

  static void ParseSymbols(const AvroAttributes& attributes, AvroNode& node) {
    node.symbols = ListedNames(RequiredAttribute(attributes, "symbols", node.name), node.name);
    const absl::flat_hash_set<std::string> distinct(node.symbols.begin(), node.symbols.end());
    if (distinct.size() != node.symbols.size())
      ThrowBadAvroSchema(fmt::format("\"{}\" has a symbol twice", node.name));
  }

  static void ParseSize(const AvroAttributes& attributes, AvroNode& node) {
    const int32_t size = attributes.Integer("size").value_or(-1);
    if (size < 0) ThrowBadAvroSchema(fmt::format("\"{}\" has no valid \"size\"", node.name));
    node.size = static_cast<size_t>(size);
  }

  std::vector<std::unique_ptr<AvroNode>>& nodes_;
  absl::flat_hash_map<std::string, const AvroNode*> named_;
  absl::flat_hash_set<std::string> defined_here_;
};

}  // namespace

std::string_view AvroKindName(AvroKind kind) { return kAvroKindNames[static_cast<size_t>(kind)]; }

std::vector<const AvroNode*> AvroNode::alternatives() const {
  if (kind != AvroKind::kUnion) return {this};
  std::vector<const AvroNode*> branches = parts;
  std::erase_if(branches, [](const AvroNode* branch) { return branch->kind == AvroKind::kNull; });
  return branches;
}

AvroSchema::AvroSchema(const RegisteredSchema& schema) : text_bytes_(schema.text.size()) {
  if (schema.kind != SchemaKind::kAvro) {
    ThrowBadAvroSchema(schema.kind == SchemaKind::kProtobuf ? "it is a Protobuf schema"
                                                            : "it is a JSON schema");
  }
  for (const ReferencedSchema& reference : schema.references) text_bytes_ += reference.text.size();
  if (text_bytes_ > kMaxAvroSchemaBytes)
    ThrowBadAvroSchema(fmt::format("it is larger than {} MB", kMaxAvroSchemaBytes >> 20));

  SchemaParser parser(nodes_);
  for (const ReferencedSchema& reference : schema.references) parser.ParseText(reference.text);
  root_ = parser.ParseText(schema.text);
}

std::vector<const AvroNode*> AvroRecordsOf(const AvroNode& node) {
  std::vector<const AvroNode*> records = node.alternatives();
  if (!std::ranges::all_of(records, &AvroNode::is_plain_record)) records.clear();
  return records;
}

}  // namespace freshet
