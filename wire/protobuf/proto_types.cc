#include "wire/protobuf/proto_types.h"

#include <fmt/core.h>
#include <google/protobuf/compiler/parser.h>
#include <google/protobuf/descriptor.h>
#include <google/protobuf/descriptor.pb.h>
#include <google/protobuf/io/tokenizer.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>

#include <algorithm>
#include <set>
#include <string>
#include <unordered_map>
#include <utility>

#include "sql/types/byte_strings.h"
#include "sql/types/sql_error.h"
#include "wire/formats/decoding.h"
#include "wire/protobuf/known_files.h"

namespace freshet {
namespace {

namespace pb = google::protobuf;

// The name of the schema's own file, which no import can mean.
constexpr std::string_view kOwnFile = "(schema)";

constexpr size_t kShownSchemaErrorBytes = 400;

[[noreturn]] void ThrowBadSchema(std::string_view file, std::string_view cause,
                                 SqlState state = SqlState::kInvalidParameterValue) {
  const std::string where = file == kOwnFile ? "" : fmt::format("in \"{}\": ", file);
  if (cause.ends_with('.')) cause.remove_suffix(1);
  throw SqlError(state, "invalid Protobuf schema: " +
                            Excerpt(where + std::string(cause), kShownSchemaErrorBytes));
}

[[noreturn]] void ThrowEditions(std::string_view file) {
  ThrowBadSchema(file, "editions are not supported, only proto2 and proto3",
                 SqlState::kFeatureNotSupported);
}

struct FirstSchemaError final : pb::io::ErrorCollector, pb::DescriptorPool::ErrorCollector {
  void AddError(int line, pb::io::ColumnNumber column, const std::string& message) override {
    if (text.empty()) text = fmt::format("line {}, column {}: {}", line + 1, column + 1, message);
  }
  void AddError(const std::string& /*file*/, const std::string& element,
                const pb::Message* /*descriptor*/, ErrorLocation /*location*/,
                const std::string& message) override {
    if (text.empty()) text = fmt::format("{}: {}", element, message);
  }

  std::string text;
};

// The parser recurses without a limit of its own.
void CheckSchemaTokens(std::string_view file, std::string_view text) {
  pb::io::ArrayInputStream input(text.data(), static_cast<int>(text.size()));
  FirstSchemaError ignored;
  pb::io::Tokenizer tokenizer(&input, &ignored);
  if (tokenizer.Next() && tokenizer.current().text == "edition") ThrowEditions(file);
  for (int depth = 0; tokenizer.Next();) {
    const std::string& token = tokenizer.current().text;
    if (token == "}" && depth > 0) --depth;
    if (token == "{" && ++depth > kMaxProtobufSchemaDepth) {
      ThrowBadSchema(file, fmt::format("it is nested more than {} deep", kMaxProtobufSchemaDepth),
                     SqlState::kProgramLimitExceeded);
    }
  }
}

// A frame's indexes count the messages that the text declares, as Confluent's deserializer does,
// and not those that the parser adds for `map<K, V>`. An entry that the text spells out does count,
// and its option is not yet interpreted here.
void MoveImpliedEntriesLast(pb::DescriptorProto& message) {
  auto& nested = *message.mutable_nested_type();
  std::stable_partition(
      nested.pointer_begin(), nested.pointer_end(),
      [](const pb::DescriptorProto* type) { return !type->options().map_entry(); });
  for (pb::DescriptorProto& type : nested) MoveImpliedEntriesLast(type);
}

pb::FileDescriptorProto ParseProtoText(std::string_view file, std::string_view text) {
  CheckSchemaTokens(file, text);
  pb::io::ArrayInputStream input(text.data(), static_cast<int>(text.size()));
  FirstSchemaError error;
  pb::io::Tokenizer tokenizer(&input, &error);
  pb::compiler::Parser parser;
  parser.RecordErrorsTo(&error);
  pb::FileDescriptorProto proto;
  if (!parser.Parse(&tokenizer, &proto) || !error.text.empty()) ThrowBadSchema(file, error.text);
  for (pb::DescriptorProto& message : *proto.mutable_message_type())
    MoveImpliedEntriesLast(message);
  return proto;
}

pb::FileDescriptorProto ParseProtoDescriptor(std::string_view file, std::string_view base64) {
  constexpr std::string_view kNeither =
      "it is neither the text of a .proto file nor a FileDescriptorProto in base64";
  Arena arena;
  std::string_view bytes;
  try {
    bytes = DecodeBase64(base64, arena).bytes;
  } catch (const SqlError&) {
    ThrowBadSchema(file, kNeither);
  }
  pb::FileDescriptorProto proto;
  if (!proto.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())))
    ThrowBadSchema(file, kNeither);
  if (proto.syntax() == "editions") ThrowEditions(file);
  return proto;
}

pb::FileDescriptorProto ParseProtoFile(std::string_view file, std::string_view text) {
  // Any declaration has one of these, and base64 has neither.
  const bool is_text = text.find_first_of(";{") != std::string_view::npos;
  return is_text ? ParseProtoText(file, text) : ParseProtoDescriptor(file, text);
}

template <typename Options>
void KeepOnlyOption(std::string_view name, Options& options) {
  auto& all = *options.mutable_uninterpreted_option();
  const auto is_other = [name](const pb::UninterpretedOption& option) {
    return option.name_size() != 1 || option.name(0).is_extension() ||
           option.name(0).name_part() != name;
  };
  all.erase(std::remove_if(all.begin(), all.end(), is_other), all.end());
}

// These drop what has no bearing on a message's bytes. An option that is newer than libprotobuf
// then does no harm, and neither do checks whose time grows with the square of a list.
void StripEnum(pb::EnumDescriptorProto& enumeration) {
  KeepOnlyOption("allow_alias", *enumeration.mutable_options());
  enumeration.clear_reserved_range();
  for (pb::EnumValueDescriptorProto& value : *enumeration.mutable_value()) value.clear_options();
}

void StripMessage(pb::DescriptorProto& message) {
  KeepOnlyOption("map_entry", *message.mutable_options());
  message.clear_extension();
  message.clear_extension_range();
  message.clear_reserved_range();
  for (pb::FieldDescriptorProto& field : *message.mutable_field())
    KeepOnlyOption("packed", *field.mutable_options());
  for (pb::OneofDescriptorProto& oneof : *message.mutable_oneof_decl()) oneof.clear_options();
  for (pb::EnumDescriptorProto& nested : *message.mutable_enum_type()) StripEnum(nested);
  for (pb::DescriptorProto& nested : *message.mutable_nested_type()) StripMessage(nested);
}

void StripFile(pb::FileDescriptorProto& file) {
  file.clear_options();
  file.clear_service();
  file.clear_extension();
  file.clear_source_code_info();
  file.clear_weak_dependency();
  for (pb::EnumDescriptorProto& enumeration : *file.mutable_enum_type()) StripEnum(enumeration);
  for (pb::DescriptorProto& message : *file.mutable_message_type()) StripMessage(message);
}

// Builds files after those that they import.
class ProtoFileLoader {
 public:
  explicit ProtoFileLoader(std::span<const ReferencedSchema> references)
      : references_(references) {}

  const std::vector<const pb::FileDescriptor*>& files() const { return files_; }

  void Build(const std::string& name, pb::FileDescriptorProto proto) {
    proto.set_name(name);
    StripFile(proto);
    for (const std::string& path : proto.dependency()) Import(name, path);
    FirstSchemaError error;
    const pb::FileDescriptor* file = pool_.BuildFileCollectingErrors(proto, &error);
    if (file == nullptr) ThrowBadSchema(name, error.text);
    files_.push_back(file);
  }

 private:
  void Import(const std::string& importer, const std::string& path) {
    if (pool_.FindFileByName(path) != nullptr) return;
    if (!started_.insert(path).second) ThrowBadSchema(path, "it imports itself");
    if (started_.size() > kMaxProtobufImports) {
      ThrowBadSchema(kOwnFile, fmt::format("it imports more than {} files", kMaxProtobufImports),
                     SqlState::kProgramLimitExceeded);
    }
    Build(path, Find(importer, path));
  }

  pb::FileDescriptorProto Find(const std::string& importer, const std::string& path) const {
    const auto reference = std::ranges::find(references_, path, &ReferencedSchema::name);
    if (reference != references_.end()) return ParseProtoFile(path, reference->text);
    if (const std::optional<std::string> text = KnownProtoFile(path))
      return ParseProtoText(path, *text);
    const pb::FileDescriptor* linked = pb::DescriptorPool::generated_pool()->FindFileByName(path);
    if (linked == nullptr) {
      ThrowBadSchema(importer, fmt::format("it imports \"{}\", which is neither a well-known file "
                                           "nor among its references in a registry",
                                           path));
    }
    pb::FileDescriptorProto proto;
    linked->CopyTo(&proto);
    return proto;
  }

  std::span<const ReferencedSchema> references_;
  pb::DescriptorPool pool_;
  std::set<std::string> started_;
  std::vector<const pb::FileDescriptor*> files_;
};

// Types refer to one another in any order, so each has its place before any has its fields.
class ProtoTypeCopier {
 public:
  explicit ProtoTypeCopier(ProtoTypes& types) : types_(types) {}

  void Declare(const pb::FileDescriptor& file) {
    const bool is_own = file.name() == kOwnFile;
    for (int i = 0; i < file.message_type_count(); ++i) {
      const ProtoMessage* message =
          Declare(*file.message_type(i), is_own ? std::vector{i} : std::vector<int32_t>());
      if (is_own) types_.outermost.push_back(message);
    }
  }

  void AddFields() {
    for (const auto& [descriptor, message] : messages_) {
      message->fields.reserve(descriptor->field_count());
      for (int i = 0; i < descriptor->field_count(); ++i)
        message->fields.push_back(CopyField(*descriptor->field(i)));
    }
  }

 private:
  const ProtoMessage* Declare(const pb::Descriptor& descriptor,
                              const std::vector<int32_t>& indexes) {
    ProtoMessage& message = types_.messages.emplace_back();
    messages_[&descriptor] = &message;
    message.full_name = descriptor.full_name();
    message.oneof_count = descriptor.real_oneof_decl_count();
    message.indexes = indexes;
    if (descriptor.options().map_entry()) message.meaning = ProtoMeaning::kMapEntry;
    message.nested.reserve(descriptor.nested_type_count());
    for (int i = 0; i < descriptor.nested_type_count(); ++i) {
      std::vector<int32_t> inner = indexes;
      if (!inner.empty()) inner.push_back(i);
      message.nested.push_back(Declare(*descriptor.nested_type(i), inner));
    }
    return &message;
  }

  ProtoField CopyField(const pb::FieldDescriptor& field) {
    const pb::OneofDescriptor* oneof = field.real_containing_oneof();
    return {
        .name = field.name(),
        .json_name = field.json_name(),
        .number = static_cast<uint32_t>(field.number()),
        .kind = static_cast<ProtoKind>(field.type()),
        .repeated = field.is_repeated(),
        .packed = field.is_packed(),
        .required = field.is_required(),
        // What a map's entry leaves out has its default, even if it is a message.
        .has_presence = field.has_presence() && !field.containing_type()->options().map_entry(),
        .oneof = oneof == nullptr ? -1 : oneof->index(),
        .message = field.message_type() == nullptr ? nullptr : messages_.at(field.message_type()),
        .enumeration = field.enum_type() == nullptr ? nullptr : CopyEnum(*field.enum_type()),
    };
  }

  const ProtoEnum* CopyEnum(const pb::EnumDescriptor& descriptor) {
    ProtoEnum*& copy = enums_[&descriptor];
    if (copy != nullptr) return copy;
    copy = &types_.enums.emplace_back();
    copy->full_name = descriptor.full_name();
    copy->labels.reserve(descriptor.value_count());
    for (int i = 0; i < descriptor.value_count(); ++i)
      copy->labels.push_back({descriptor.value(i)->number(), descriptor.value(i)->name()});
    std::ranges::stable_sort(copy->labels, {}, &ProtoEnum::Label::number);
    return copy;
  }

  ProtoTypes& types_;
  std::unordered_map<const pb::Descriptor*, ProtoMessage*> messages_;
  std::unordered_map<const pb::EnumDescriptor*, ProtoEnum*> enums_;
};

}  // namespace

void ParseProtoTypes(std::string_view text, std::span<const ReferencedSchema> references,
                     ProtoTypes& types) {
  size_t bytes = text.size();
  for (const ReferencedSchema& reference : references) bytes += reference.text.size();
  if (bytes > kMaxProtobufSchemaBytes) {
    ThrowBadSchema(kOwnFile, fmt::format("it is larger than {} MB", kMaxProtobufSchemaBytes >> 20),
                   SqlState::kProgramLimitExceeded);
  }

  const pb::LogSilencer silencer;  // Its warnings would go straight to standard error.
  ProtoFileLoader loader(references);
  loader.Build(std::string(kOwnFile), ParseProtoFile(kOwnFile, text));
  ProtoTypeCopier copier(types);
  for (const pb::FileDescriptor* file : loader.files()) copier.Declare(*file);
  copier.AddFields();
}

}  // namespace freshet
