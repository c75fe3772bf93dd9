#include "server/system/system_rows.h"

#include <fmt/core.h>

#include <utility>

#include "sql/types/oid.h"
#include "sql/types/text_format.h"
#include "storage/runtime/check.h"

namespace freshet {
namespace {

void AppendInteger(int64_t value, ColumnBuilder& out) {
  switch (out.type().id) {
    case TypeId::kInt16:
      return out.Append(static_cast<int16_t>(value));
    case TypeId::kInt32:
      return out.Append(static_cast<int32_t>(value));
    case TypeId::kInt64:
    case TypeId::kOid:
      return out.Append(value);
    default:
      return ParseText(std::to_string(value), out);
  }
}

void AppendZero(ColumnBuilder& out) {
  if (IsRegType(out.type().id)) return out.Append(MakeRegBytes(0, "", out.arena()));
  if (IsVectorType(out.type())) return ParseText("", out);
  VisitPhysical(out.type().id, [&out]<typename T>(std::type_identity<T>) { out.Append(T()); });
}

std::string ArrayLiteral(std::span<const std::string> elements) {
  std::string text = "{";
  for (const std::string& element : elements) {
    text += text.size() == 1 ? "\"" : ",\"";
    for (const char c : element) {
      if (c == '"' || c == '\\') text += '\\';
      text += c;
    }
    text += '"';
  }
  return text + '}';
}

}  // namespace

SystemRows::SystemRows(const Relation& relation, std::span<const uint32_t> wanted)
    : relation_(relation),
      wanted_(wanted.begin(), wanted.end()),
      columns_(relation.columns.size()) {
  for (const uint32_t place : wanted) columns_[place].emplace(relation.columns[place].type);
}

bool SystemRows::Wants(std::string_view column) {
  next_place_ = PlaceOf(column);
  return columns_[next_place_].has_value();
}

SystemRows& SystemRows::Add() {
  if (batch_rows_ == kBatchRows) EndBatch();
  ++batch_rows_;
  ++size_;
  next_place_ = 0;
  return *this;
}

SystemRows& SystemRows::Set(std::string_view column, std::string_view text) {
  ColumnBuilder* out = Unset(column);
  if (out == nullptr) return *this;
  const TypeId type = out->type().id;
  if (type == TypeId::kName) text = FitName(text).bytes;
  if (type == TypeId::kText || type == TypeId::kVarchar || type == TypeId::kName ||
      type == TypeId::kByteChar || type == TypeId::kNodeTree) {
    out->Append(out->arena().Copy(text));
  } else {
    ParseText(text, *out);
  }
  return *this;
}

SystemRows& SystemRows::SetBool(std::string_view column, bool value) {
  if (ColumnBuilder* out = Unset(column)) out->Append(value);
  return *this;
}

SystemRows& SystemRows::SetInteger(std::string_view column, int64_t value) {
  if (ColumnBuilder* out = Unset(column)) AppendInteger(value, *out);
  return *this;
}

SystemRows& SystemRows::Set(std::string_view column, RelationId id) {
  return SetInteger(column, static_cast<uint32_t>(id));
}

SystemRows& SystemRows::Set(std::string_view column, double number) {
  if (ColumnBuilder* out = Unset(column)) ParseText(fmt::format("{}", number), *out);
  return *this;
}

SystemRows& SystemRows::Set(std::string_view column, TimestampTz time) {
  if (ColumnBuilder* out = Unset(column)) out->Append(time);
  return *this;
}

SystemRows& SystemRows::Set(std::string_view column, std::span<const int64_t> elements) {
  ColumnBuilder* out = Unset(column);
  if (out == nullptr) return *this;
  const bool is_vector = IsVectorType(out->type());
  std::string text;
  for (const int64_t element : elements) {
    if (!text.empty()) text += is_vector ? ' ' : ',';
    text += std::to_string(element);
  }
  ParseText(is_vector ? text : '{' + text + '}', *out);
  return *this;
}

SystemRows& SystemRows::Set(std::string_view column, std::span<const std::string> elements) {
  if (ColumnBuilder* out = Unset(column)) ParseText(ArrayLiteral(elements), *out);
  return *this;
}

SystemRows& SystemRows::Set(std::string_view column, const Column& elements) {
  if (ColumnBuilder* out = Unset(column)) out->Append(ArrayOfRows(elements, out->arena()));
  return *this;
}

SystemRows& SystemRows::SetReg(std::string_view column, uint32_t oid, std::string_view name) {
  if (ColumnBuilder* out = Unset(column)) out->Append(MakeRegBytes(oid, name, out->arena()));
  return *this;
}

std::vector<Batch> SystemRows::Finish() {
  if (batch_rows_ > 0) EndBatch();
  size_ = 0;
  return std::exchange(batches_, {});
}

size_t SystemRows::PlaceOf(std::string_view column) {
  const size_t count = columns_.size();
  for (size_t tried = 0, place = next_place_; tried < count; ++tried, ++place) {
    if (place == count) place = 0;
    if (relation_.columns[place].name == column) return place;
  }
  FRESHET_FAIL("{} has no column {}", relation_.name, column);
}

ColumnBuilder* SystemRows::Unset(std::string_view column) {
  const size_t place = PlaceOf(column);
  next_place_ = place + 1;
  std::optional<ColumnBuilder>& out = columns_[place];
  if (!out) return nullptr;
  if (out->size() == batch_rows_) out->Truncate(batch_rows_ - 1);  // The last value counts.
  if (out->size() + 1 < batch_rows_) Pad(place, batch_rows_ - 1);
  return &*out;
}

void SystemRows::Pad(size_t place, size_t rows) {
  std::optional<ColumnBuilder>& out = columns_[place];
  while (out && out->size() < rows) {
    if (relation_.columns[place].not_null) {
      AppendZero(*out);
    } else {
      out->AppendNull();
    }
  }
}

void SystemRows::EndBatch() {
  Batch whole{.weights = std::vector<int64_t>(batch_rows_, 1)};
  whole.columns.resize(columns_.size());
  for (size_t place = 0; place < columns_.size(); ++place) {
    Pad(place, batch_rows_);
    if (std::optional<ColumnBuilder>& out = columns_[place]) whole.columns[place] = out->Finish();
  }
  batches_.push_back(whole.Select(wanted_));
  batch_rows_ = 0;
}

}  // namespace freshet
