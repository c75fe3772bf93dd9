#include "wire/parquet/file_writer.h"

#include <optional>
#include <utility>

#include "wire/parquet/shredder.h"

namespace freshet::parquet {
namespace {

constexpr size_t kRowGroupsPerFile = 4;
constexpr int64_t kMaxGroupRows = int64_t{1} << 20;

// What a type means, in the old way and the new, of which a reader may know only one.
struct Annotation {
  std::optional<int32_t> converted_type;
  int logical_type = 0;  // Its id in the union, or none.
  ThriftStruct details;
};

Annotation AnnotationOf(const Field& field) {
  const auto micros = [](bool is_utc) {
    return ThriftStruct().Bool(1, is_utc).Struct(2, ThriftStruct().Struct(2, {}));
  };
  switch (field.kind) {
    case Kind::kString:
      return {0, 1};
    case Kind::kMap:
      return {1, 2};
    case Kind::kList:
      return {3, 3};
    case Kind::kDecimal:
      return {5, 5, ThriftStruct().Int32(1, field.scale).Int32(2, field.precision)};
    case Kind::kDate:
      return {6, 6};
    case Kind::kInstant:
      return {10, 8, micros(true)};
    case Kind::kLocalTimestamp:
      return {std::nullopt, 8, micros(false)};
    case Kind::kInt8:
      return {15, 10, ThriftStruct().Byte(1, 8).Bool(2, true)};
    case Kind::kInt16:
      return {16, 10, ThriftStruct().Byte(1, 16).Bool(2, true)};
    default:
      return {};
  }
}

// The schema is its tree's nodes, each before its children.
void AppendSchemaElements(const Field& field, std::vector<ThriftStruct>& schema) {
  const bool repeats = field.kind == Kind::kList || field.kind == Kind::kMap;
  const auto children = static_cast<int32_t>(field.children.size());
  ThriftStruct element;
  if (field.is_leaf()) element.Enum(1, PhysicalOf(field));
  if (field.is_leaf() && PhysicalOf(field) == Physical::kFixedBytes)
    element.Int32(2, sizeof(Int128));
  element.Enum(3, field.is_nullable ? Repetition::kOptional : Repetition::kRequired);
  element.Binary(4, field.name);
  if (!field.is_leaf()) element.Int32(5, repeats ? 1 : children);
  const Annotation annotation = AnnotationOf(field);
  if (annotation.converted_type) element.Int32(6, *annotation.converted_type);
  if (field.kind == Kind::kDecimal) element.Int32(7, field.scale).Int32(8, field.precision);
  if (annotation.logical_type != 0)
    element.Struct(10, ThriftStruct().Struct(annotation.logical_type, annotation.details));
  schema.push_back(std::move(element));
  if (repeats) {
    schema.emplace_back().Enum(3, Repetition::kRepeated).Binary(4, RepeatedName(field.kind));
    schema.back().Int32(5, children);
  }
  for (const Field& child : field.children) AppendSchemaElements(child, schema);
}

}  // namespace

struct FileWriter::Impl {
  void EndRowGroup() {
    if (group_rows == 0) return;
    std::vector<ThriftStruct> chunks;
    chunks.reserve(leaves.size());
    int64_t uncompressed_bytes = 0;
    for (ChunkWriter* leaf : leaves)
      chunks.push_back(leaf->EndChunk(workshop, file.bytes, uncompressed_bytes));
    row_groups.emplace_back().List(1, chunks).Int64(2, uncompressed_bytes).Int64(3, group_rows);
    file.rows += std::exchange(group_rows, 0);
    group_bytes = 0;
  }

  void AppendFooter() {
    std::vector<ThriftStruct> schema(1);
    schema[0].Binary(4, "schema").Int32(5, static_cast<int32_t>(fields.size()));
    for (const Field& field : fields) AppendSchemaElements(field, schema);

    // Without this, readers may not trust the bounds.
    const std::vector<ThriftStruct> orders(leaves.size(), ThriftStruct().Struct(1, {}));
    const size_t start = file.bytes.size();
    ThriftStruct footer;
    footer.Int32(1, 1).List(2, schema).Int64(3, file.rows).List(4, row_groups);
    footer.Binary(6, "freshet").List(7, orders).AppendTo(file.bytes);
    const auto size = static_cast<uint32_t>(file.bytes.size() - start);
    file.bytes.append(reinterpret_cast<const char*>(&size), sizeof size).append(kMagic);
  }

  std::span<const Field> fields;
  size_t file_bytes = 0;
  std::vector<Shredder> shredders;
  std::vector<ChunkWriter*> leaves;
  PageWorkshop workshop;
  std::vector<ThriftStruct> row_groups;
  int64_t group_rows = 0;
  size_t group_bytes = 0;
  WrittenFile file;
};

FileWriter::FileWriter(std::span<const Field> fields, std::span<const Type> types,
                       size_t file_bytes)
    : impl_(std::make_unique<Impl>()) {
  impl_->fields = fields;
  impl_->file_bytes = file_bytes;
  impl_->file.bytes = kMagic;
  for (size_t i = 0; i < fields.size(); ++i) impl_->shredders.emplace_back(fields[i], types[i]);
  for (Shredder& shredder : impl_->shredders) {
    for (ChunkWriter& leaf : shredder.leaves()) impl_->leaves.push_back(&leaf);
  }
}

FileWriter::~FileWriter() = default;

std::vector<std::string> FileWriter::FindMisfits(std::span<const Column> columns) {
  std::vector<std::string> causes(columns.front().size());
  for (size_t i = 0; i < columns.size(); ++i) impl_->shredders[i].FindMisfits(columns[i], causes);
  return causes;
}

void FileWriter::Append(std::span<const Column> columns, std::span<const uint32_t> rows) {
  Impl& self = *impl_;
  for (size_t i = 0; i < columns.size(); ++i) self.shredders[i].Write(columns[i], rows);
  self.group_rows += static_cast<int64_t>(rows.size());
  self.group_bytes = 0;
  for (ChunkWriter* leaf : self.leaves) {
    leaf->EndPageIfFull(self.workshop);
    self.group_bytes += leaf->memory_bytes();
  }
  if (self.group_bytes < self.file_bytes / kRowGroupsPerFile && self.group_rows < kMaxGroupRows)
    return;
  // Growing by steps would hold the file twice. Pages that are never touched cost nothing.
  self.file.bytes.reserve(self.file_bytes + self.file_bytes / kRowGroupsPerFile);
  self.EndRowGroup();
}

size_t FileWriter::memory_bytes() const { return impl_->file.bytes.size() + impl_->group_bytes; }

WrittenFile FileWriter::Finish() {
  impl_->EndRowGroup();
  impl_->AppendFooter();
  for (Shredder& shredder : impl_->shredders)
    impl_->file.statistics.push_back(shredder.leaves().front().ended_statistics());
  return std::move(impl_->file);
}

}  // namespace freshet::parquet
