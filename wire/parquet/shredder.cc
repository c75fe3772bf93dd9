#include "wire/parquet/shredder.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <type_traits>
#include <utility>

#include "sql/types/nested.h"
#include "sql/types/record.h"
#include "sql/types/text_format.h"

namespace freshet::parquet {

struct ShredderNode {
  const Field* field = nullptr;
  Type type;
  std::vector<ShredderNode> children;
  size_t first_leaf = 0;
  size_t end_leaf = 0;
  uint8_t repetition = 0;  // Of a list's or a map's entries after the first.
  bool may_refuse = false;

  // Of a leaf that holds integers: what is added to a value, and the bounds of the sum.
  int64_t offset = 0;
  Int128 least = 0;
  Int128 greatest = 0;
};

namespace {

using Node = ShredderNode;

enum class Misfit : uint8_t { kNone, kNull, kRange, kDecimals, kDimensions };

bool IsHeldAsText(TypeId id) {
  return id == TypeId::kText || id == TypeId::kVarchar || id == TypeId::kChar ||
         id == TypeId::kJson || id == TypeId::kName;
}

// Returns whether some value of the SQL type may be out of them.
bool SetBounds(Node& node) {
  const auto signed_bits = [&node](int bits) {
    node.greatest = (Int128{1} << (bits - 1)) - 1;
    node.least = -node.greatest - 1;
    return static_cast<size_t>(bits) < 8 * ValueWidth(node.type.id);
  };
  switch (node.field->kind) {
    case Kind::kInt8:
      return signed_bits(8);
    case Kind::kInt16:
      return signed_bits(16);
    case Kind::kInt32:
      return signed_bits(32);
    case Kind::kInt64:
      return signed_bits(64);
    case Kind::kDecimal:
      node.greatest = kPowersOfTen[node.field->precision] - 1;
      node.least = -node.greatest;
      return true;
    case Kind::kDate:  // These bounds leave out the infinities.
      node.offset = -kUnixEpochMicros / kMicrosPerDay;
      node.least = Int128{INT32_MIN} + node.offset + 1;
      node.greatest = INT32_MAX - 1;
      return true;
    case Kind::kInstant:
    case Kind::kLocalTimestamp:
      node.offset = -kUnixEpochMicros;
      node.least = Int128{INT64_MIN} + node.offset + 1;
      node.greatest = INT64_MAX - 1;
      return true;
    default:
      return false;
  }
}

Node BuildNode(const Field& field, Type type, std::vector<std::string> path, Levels greatest,
               std::vector<ChunkWriter>& leaves) {
  Node node{.field = &field, .type = type, .first_leaf = leaves.size()};
  node.may_refuse = SetBounds(node) || !field.is_nullable || field.kind == Kind::kList;
  path.push_back(field.name);
  if (field.is_nullable) ++greatest.definition;
  if (field.is_leaf()) leaves.emplace_back(path, PhysicalOf(field), greatest);
  if (field.kind == Kind::kList || field.kind == Kind::kMap) {
    path.emplace_back(RepeatedName(field.kind));
    ++greatest.definition;
    node.repetition = ++greatest.repetition;
  }
  for (size_t i = 0; i < field.children.size(); ++i) {
    node.children.push_back(
        BuildNode(field.children[i], PartType(type, i), path, greatest, leaves));
    node.may_refuse |= node.children.back().may_refuse;
  }
  node.end_leaf = leaves.size();
  return node;
}

// Finds the coefficient that `value` has at `scale`.
Misfit Rescale(const Numeric& value, int scale, Int128& coefficient) {
  if (!value.is_finite()) return Misfit::kRange;
  int excess = value.scale - scale;
  if (value.is_small()) {
    coefficient = value.coefficient();
  } else {
    std::string_view digits = value.large_digits();
    for (; excess > 0 && digits.ends_with('0'); --excess) digits.remove_suffix(1);
    if (excess > 0) return Misfit::kDecimals;
    if (digits.size() > kMaxDecimalDigits) return Misfit::kRange;
    coefficient = 0;
    for (const char digit : digits) coefficient = coefficient * 10 + (digit - '0');
    coefficient *= value.sign();
  }
  if (excess == 0 || coefficient == 0) return Misfit::kNone;
  if (excess < 0) {
    const bool overflows = __builtin_mul_overflow(coefficient, kPowersOfTen[-excess], &coefficient);
    return overflows ? Misfit::kRange : Misfit::kNone;
  }
  if (excess > kMaxPowerOfTen || coefficient % kPowersOfTen[excess] != 0) return Misfit::kDecimals;
  coefficient /= kPowersOfTen[excess];
  return Misfit::kNone;
}

// One traversal serves twice, so that what is checked is what is written.
template <bool kWrites>
class Walk {
 public:
  Walk(std::span<ChunkWriter> leaves, std::string& text) : leaves_(leaves), text_(text) {}

  // `levels` are those of the node's parent.
  Misfit Null(const Node& node, Levels levels) {
    if (!node.field->is_nullable) return Refuse(node, Misfit::kNull);
    return Absent(node, levels);
  }

  template <typename T>
  Misfit Value(const Node& node, const T& value, Levels levels) {
    if (node.field->is_nullable) ++levels.definition;
    if constexpr (std::is_same_v<T, std::string_view>) {
      if (!node.field->is_leaf()) return Nested(node, value, levels);
    }
    if constexpr (std::is_same_v<T, Numeric>) {
      if (node.field->kind == Kind::kDecimal) return Decimal(node, value, levels);
    } else if constexpr (std::is_integral_v<T> && !std::is_same_v<T, bool>) {
      if (node.field->kind == Kind::kDecimal)
        return Decimal(node, Numeric::FromInt64(value), levels);
      if (node.field->kind != Kind::kString)
        return Integer(node, Int128{value} + node.offset, levels);
    }
    if constexpr (kWrites) WriteAlwaysFitting(node, value, levels);
    return Misfit::kNone;
  }

  const Field& refuser() const { return *refuser_; }

 private:
  Misfit Refuse(const Node& node, Misfit misfit) {
    refuser_ = node.field;
    return misfit;
  }

  Misfit Absent(const Node& node, Levels levels) {
    if constexpr (kWrites) {
      for (size_t leaf = node.first_leaf; leaf < node.end_leaf; ++leaf)
        leaves_[leaf].AddNull(levels);
    }
    return Misfit::kNone;
  }

  Misfit Integer(const Node& node, Int128 value, Levels levels) {
    if (value < node.least || value > node.greatest) return Refuse(node, Misfit::kRange);
    if constexpr (kWrites) leaves_[node.first_leaf].AddInteger(levels, value);
    return Misfit::kNone;
  }

  Misfit Decimal(const Node& node, const Numeric& value, Levels levels) {
    Int128 coefficient = 0;
    const Misfit misfit = Rescale(value, node.field->scale, coefficient);
    return misfit == Misfit::kNone ? Integer(node, coefficient, levels) : Refuse(node, misfit);
  }

  template <typename T>
  void WriteAlwaysFitting(const Node& node, const T& value, Levels levels) {
    ChunkWriter& leaf = leaves_[node.first_leaf];
    if constexpr (std::is_same_v<T, bool>) {
      leaf.AddInteger(levels, value ? 1 : 0);
    } else if constexpr (std::is_floating_point_v<T>) {
      leaf.AddFloat(levels, value);
    } else {
      text_.clear();
      if constexpr (std::is_same_v<T, std::string_view>) {
        if (IsHeldAsText(node.type.id) || node.field->kind == Kind::kBinary)
          return leaf.AddBytes(levels, value);
        AppendCellText(node.type, value, text_);
      } else if constexpr (std::is_same_v<T, Numeric>) {
        AppendNumeric(value, text_);
      } else {
        AppendCellText(node.type, {reinterpret_cast<const char*>(&value), sizeof value}, text_);
      }
      leaf.AddBytes(levels, text_);
    }
  }

  Misfit Part(const Node& node, Cell cell, Levels levels) {
    if (!cell) return Null(node, levels);
    return VisitPhysical(node.type.id, [&]<typename T>(std::type_identity<T>) {
      return Value(node, FromCell<T>(*cell), levels);
    });
  }

  Misfit Nested(const Node& node, std::string_view bytes, Levels levels) {
    const size_t width = node.children.size();
    Misfit misfit = Misfit::kNone;
    if (node.field->kind == Kind::kStruct) {
      for (size_t i = 0; i < width && misfit == Misfit::kNone; ++i)
        misfit = Part(node.children[i], Record{bytes}.field(i), levels);
      return misfit;
    }
    if (node.field->kind == Kind::kList && Array{bytes}.rank() > 1)
      return Refuse(node, Misfit::kDimensions);
    const CellList parts = PartsOf(node.type, bytes);
    if (parts.empty()) return Absent(node, levels);
    ++levels.definition;
    for (size_t i = 0; i < parts.size() && misfit == Misfit::kNone; ++i) {
      if (i == width) levels.repetition = node.repetition;
      misfit = Part(node.children[i % width], parts[i], levels);
    }
    return misfit;
  }

  std::span<ChunkWriter> leaves_;
  std::string& text_;
  const Field* refuser_ = nullptr;
};

std::string DescribeMisfit(Misfit misfit, const Field& refuser) {
  if (misfit == Misfit::kNull) return "a NULL where the table allows none";
  if (misfit == Misfit::kDimensions) return "an array of several dimensions";
  if (refuser.kind != Kind::kDecimal) return "a value that is out of range for the table";
  return fmt::format("a value {} for decimal({},{})",
                     misfit == Misfit::kRange ? "that is out of range" : "with too many decimals",
                     refuser.precision, refuser.scale);
}

}  // namespace

Shredder::Shredder(const Field& field, Type type)
    : root_(std::make_unique<Node>(BuildNode(field, type, {}, {}, leaves_))) {}

Shredder::Shredder(Shredder&&) noexcept = default;
Shredder::~Shredder() = default;

void Shredder::FindMisfits(const Column& column, std::vector<std::string>& causes) {
  if (!root_->may_refuse) return;
  Walk<false> walk(leaves_, text_);
  VisitPhysical(root_->type.id, [&]<typename T>(std::type_identity<T>) {
    const std::span<const T> values = column.values<T>();
    for (size_t row = 0; row < values.size(); ++row) {
      const Misfit misfit =
          column.IsNull(row) ? walk.Null(*root_, {}) : walk.Value(*root_, values[row], {});
      if (misfit == Misfit::kNone || !causes[row].empty()) continue;
      causes[row] = fmt::format("column \"{}\" has {}", root_->field->name,
                                DescribeMisfit(misfit, walk.refuser()));
    }
  });
}

void Shredder::Write(const Column& column, std::span<const uint32_t> rows) {
  Walk<true> walk(leaves_, text_);
  VisitPhysical(root_->type.id, [&]<typename T>(std::type_identity<T>) {
    const std::span<const T> values = column.values<T>();
    for (const uint32_t row : rows)
      column.IsNull(row) ? walk.Null(*root_, {}) : walk.Value(*root_, values[row], {});
  });
}

}  // namespace freshet::parquet
