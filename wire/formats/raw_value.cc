#include "wire/formats/raw_value.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

#include "sql/types/cell.h"
#include "sql/types/utf8.h"
#include "wire/formats/java_values.h"
#include "wire/formats/json_column.h"

namespace freshet {
namespace {

const MessageField& OnlyRawField(std::span<const MessageField> fields) {
  if (fields.size() != 1) {
    throw SqlError(SqlState::kInvalidTableDefinition,
                   fmt::format("the raw format takes exactly one column, not {}", fields.size()));
  }
  const MessageField& field = fields.front();
  const TypeId id = field.type.id;
  if (IsCharacterType(id) || id == TypeId::kBytea ||
      (id >= TypeId::kBool && id <= TypeId::kFloat64))
    return field;
  throw SqlError(SqlState::kFeatureNotSupported,
                 fmt::format("the raw format cannot hold column \"{}\" of type {}", field.name,
                             TypeName(field.type)));
}

// 0 if it varies.
size_t RawWidth(Type type) {
  if (IsCharacterType(type.id) || type.id == TypeId::kBytea) return 0;
  return type == Type(TypeId::kInt16, kOneByteModifier) ? 1 : ValueWidth(type.id);
}

}  // namespace

RawDecoder::RawDecoder(std::span<const MessageField> fields, std::span<const uint32_t> wanted,
                       std::endian order)
    : field_(OnlyRawField(fields)),
      order_(order),
      is_wanted_(!wanted.empty()),
      column_(field_.type) {}

const DecodeFault* RawDecoder::Add(std::string_view message) {
  ++rows_;
  bytes_ += sizeof(int64_t);
  if (!is_wanted_) return nullptr;
  bytes_ += sizeof(std::string_view) + message.size();
  try {
    Append(message);
    return nullptr;
  } catch (const SqlError& error) {
    column_.AppendNull();
    fault_.misfit_columns.clear();
    fault_.AddMisfit(0, field_.name, fmt::format("\"{}\"", message), field_.type, error.message());
    return &fault_;
  }
}

void RawDecoder::Append(std::string_view message) {
  const TypeId id = field_.type.id;
  const size_t width = RawWidth(field_.type);
  if (width == 0) {
    if (id != TypeId::kBytea) CheckValidText(message);
    return column_.Append(column_.arena().Copy(message));
  }
  if (message.size() != width)
    ThrowMisfit(fmt::format("it has {} bytes, and needs {}", message.size(), width));
  if (id == TypeId::kBool) return column_.Append(message.front() != 0);
  if (width == 1) return AddCheckedInteger(static_cast<int8_t>(message.front()), column_);
  std::array<char, sizeof(int64_t)> cell{};
  message.copy(cell.data(), cell.size());
  if (order_ == std::endian::big) std::reverse(cell.begin(), cell.begin() + width);
  AppendCell(std::string_view(cell.data(), width), column_);
}

Batch RawDecoder::Finish() {
  bytes_ = 0;
  Batch batch;
  batch.weights.assign(std::exchange(rows_, 0), 1);
  if (is_wanted_) batch.columns.push_back(column_.Finish());
  return batch;
}

RawEncoder::RawEncoder(std::span<const MessageField> fields, std::endian order)
    : width_(RawWidth(OnlyRawField(fields).type)), order_(order) {}

void RawEncoder::Encode(const Batch& rows, size_t row, std::string& out) {
  std::string_view bytes = CellAt(rows.columns.front(), row, cell_).value();
  if (width_ > 0) bytes = bytes.substr(0, width_);
  if (width_ > 0 && order_ == std::endian::big) {
    out.append(bytes.rbegin(), bytes.rend());
  } else {
    out += bytes;
  }
}

}  // namespace freshet
