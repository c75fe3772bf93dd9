// The stored form of one value that is not NULL, in rows and in chunks.
//
// integer, date      A zigzag varint. So is a time, and the place of an enum's label.
// boolean            One byte.
// float, timestamp   Its little-endian bytes. One NaN is used.
// text               Its length as a varint, and its bytes. So is all that is held as bytes.
// interval           Months, days and microseconds, as integers.
// numeric            A varint of 8 * scale + NumericForm, and then what the form says.
//
// A codec has Size(value), Write(value, out) which returns the end, and Read(in) which advances
// `in`. A string or large numeric that was read points into the input.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <string_view>

#include "sql/types/type.h"
#include "storage/runtime/varint.h"

namespace freshet {

template <typename T>
struct FixedCodec {
  using Value = T;

  static size_t Size(T /*value*/) { return sizeof(T); }

  static char* Write(T value, char* out) {
    if constexpr (std::is_floating_point_v<T>) {
      if (std::isnan(value)) value = std::numeric_limits<T>::quiet_NaN();
    }
    std::memcpy(out, &value, sizeof value);
    return out + sizeof value;
  }

  static T Read(const char*& in) {
    T value;
    std::memcpy(&value, in, sizeof value);
    in += sizeof value;
    return value;
  }
};

template <typename T>
struct VarintCodec {
  using Value = T;

  static size_t Size(T value) { return VarintSize(ZigZag(value)); }
  static char* Write(T value, char* out) { return WriteVarint(ZigZag(value), out); }
  static T Read(const char*& in) { return static_cast<T>(UnZigZag(ReadVarint(in))); }
};

struct TextCodec {
  using Value = std::string_view;

  static size_t Size(std::string_view text) { return VarintSize(text.size()) + text.size(); }
  static char* Write(std::string_view text, char* out) {
    return std::copy(text.begin(), text.end(), WriteVarint(text.size(), out));
  }
  static std::string_view Read(const char*& in) { return ReadSized(in); }
};

struct IntervalCodec {
  using Value = Interval;
  using Field = VarintCodec<int64_t>;

  static size_t Size(const Interval& value) {
    return Field::Size(value.months) + Field::Size(value.days) + Field::Size(value.micros);
  }

  static char* Write(const Interval& value, char* out) {
    out = Field::Write(value.months, out);
    out = Field::Write(value.days, out);
    return Field::Write(value.micros, out);
  }

  static Interval Read(const char*& in) {
    const int32_t months = VarintCodec<int32_t>::Read(in);
    const int32_t days = VarintCodec<int32_t>::Read(in);
    return {Field::Read(in), days, months};
  }
};

enum class NumericForm : uint8_t {
  kInt64,          // The coefficient as an integer.
  kInt128,         // Its 16 little-endian bytes.
  kLargePositive,  // Its digits as text.
  kLargeNegative,  // Likewise.
  kNaN,
  kInfinity,
  kMinusInfinity,
};

struct NumericCodec {
  using Value = Numeric;

  static NumericForm FormOf(const Numeric& value) {
    if (value.is_small()) [[likely]] {
      const bool narrow = static_cast<int64_t>(value.coefficient()) == value.coefficient();
      return narrow ? NumericForm::kInt64 : NumericForm::kInt128;
    }
    if (value.is_nan()) return NumericForm::kNaN;
    if (value.is_infinite())
      return value.sign() < 0 ? NumericForm::kMinusInfinity : NumericForm::kInfinity;
    return value.sign() < 0 ? NumericForm::kLargeNegative : NumericForm::kLargePositive;
  }

  static uint64_t Header(const Numeric& value, NumericForm form) {
    return static_cast<uint64_t>(value.scale) * 8 + static_cast<uint64_t>(form);
  }

  static size_t Size(const Numeric& value) {
    const NumericForm form = FormOf(value);
    const size_t header = VarintSize(Header(value, form));
    if (form == NumericForm::kInt64)
      return header + VarintCodec<int64_t>::Size(static_cast<int64_t>(value.coefficient()));
    if (form == NumericForm::kInt128) return header + sizeof(Int128);
    return value.is_finite() ? header + TextCodec::Size(value.large_digits()) : header;
  }

  static char* Write(const Numeric& value, char* out) {
    const NumericForm form = FormOf(value);
    out = WriteVarint(Header(value, form), out);
    if (form == NumericForm::kInt64)
      return VarintCodec<int64_t>::Write(static_cast<int64_t>(value.coefficient()), out);
    if (form == NumericForm::kInt128) return FixedCodec<Int128>::Write(value.coefficient(), out);
    return value.is_finite() ? TextCodec::Write(value.large_digits(), out) : out;
  }

  static Numeric Read(const char*& in) {
    const uint64_t header = ReadVarint(in);
    const auto scale = static_cast<int32_t>(header / 8);
    const auto form = static_cast<NumericForm>(header % 8);
    if (form == NumericForm::kInt64) return Numeric::Small(VarintCodec<int64_t>::Read(in), scale);
    if (form == NumericForm::kInt128) return Numeric::Small(FixedCodec<Int128>::Read(in), scale);
    if (form == NumericForm::kLargePositive || form == NumericForm::kLargeNegative)
      return Numeric::Large(form == NumericForm::kLargeNegative, TextCodec::Read(in), scale);
    if (form == NumericForm::kNaN) return Numeric::NaN();
    return Numeric::Infinity(form == NumericForm::kMinusInfinity);
  }
};

// Calls visit(codec) with an instance of the type's codec.
template <typename Visit>
decltype(auto) VisitCodec(TypeId id, Visit&& visit) {
  switch (id) {
    case TypeId::kBool:
      return visit(FixedCodec<bool>());
    case TypeId::kInt16:
      return visit(VarintCodec<int16_t>());
    case TypeId::kInt32:
    case TypeId::kDate:
    case TypeId::kEnum:
      return visit(VarintCodec<int32_t>());
    case TypeId::kInt64:
    case TypeId::kTime:
    case TypeId::kOid:
    case TypeId::kXid:
      return visit(VarintCodec<int64_t>());
    case TypeId::kTimestamp:
    case TypeId::kTimestampTz:
      return visit(FixedCodec<int64_t>());
    case TypeId::kFloat32:
      return visit(FixedCodec<float>());
    case TypeId::kFloat64:
      return visit(FixedCodec<double>());
    case TypeId::kNumeric:
      return visit(NumericCodec());
    case TypeId::kInterval:
      return visit(IntervalCodec());
    default:
      return visit(TextCodec());
  }
}

// The value, made independent of the bytes that it was read from.
template <typename T>
T CopyValue(const T& value, Arena& arena) {
  if constexpr (std::is_same_v<T, std::string_view>) {
    return arena.Copy(value);
  } else if constexpr (std::is_same_v<T, Numeric>) {
    return value.CopyTo(arena);
  } else {
    return value;
  }
}

}  // namespace freshet
