#include "wire/mysql/packed_values.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <iterator>

namespace freshet::mysql {
namespace {

// A decimal is big-endian groups of nine digits, counted from the point. Those at its two ends may
// be shorter. The first bit is set unless it is negative, in which case all are inverted.
constexpr unsigned kGroupDigits = 9;
constexpr size_t kGroupBytes[kGroupDigits + 1] = {0, 1, 1, 2, 2, 3, 3, 4, 4, 4};
constexpr unsigned kMaxDecimalDigits = 81;  // Inside JSON. A column has at most 65.

size_t BytesOfDigits(unsigned digits) {
  return digits / kGroupDigits * kGroupBytes[kGroupDigits] + kGroupBytes[digits % kGroupDigits];
}

// A second's fraction has a byte for each two decimals.
uint64_t FractionMicros(uint64_t fraction, size_t bytes) {
  return fraction * static_cast<uint64_t>(kPowersOfTen[kMaxTimePrecision - 2 * bytes]);
}

uint64_t TakeFraction(ByteReader& in) {
  const size_t bytes = in.rest().size();
  return FractionMicros(in.Big(bytes), bytes);
}

}  // namespace

void RowImage::Reset(std::span<const PackedColumn> columns, std::string_view present) {
  columns_ = columns;
  present_ = present;
  values_.resize(columns.size());
  present_columns_.clear();
  for (uint32_t column = 0; column < columns.size(); ++column) {
    if (has(column)) present_columns_.push_back(column);
  }
}

void RowImage::Read(ByteReader& in) {
  const std::string_view nulls = in.Bitmap(present_columns_.size());
  for (size_t i = 0; i < present_columns_.size(); ++i) {
    const uint32_t column = present_columns_[i];
    values_[column] = IsBitSet(nulls, i) ? Cell() : TakePacked(columns_[column], in);
  }
}

size_t PackedDecimalBytes(unsigned precision, unsigned scale) {
  if (precision == 0 || precision > kMaxDecimalDigits || scale > precision)
    ThrowDamaged("a decimal has no valid precision");
  return BytesOfDigits(precision - scale) + BytesOfDigits(scale);
}

Numeric UnpackDecimal(std::string_view bytes, unsigned precision, unsigned scale, Arena& arena) {
  if (bytes.size() != PackedDecimalBytes(precision, scale)) ThrowDamaged("a decimal is cut short");
  const bool is_negative = (bytes[0] & 0x80) == 0;
  char plain[kMaxDecimalDigits];
  std::ranges::transform(bytes, plain,
                         [&](char byte) { return is_negative ? static_cast<char>(~byte) : byte; });
  plain[0] &= 0x7f;

  ByteReader in(std::string_view(plain, bytes.size()));
  char digits[kMaxDecimalDigits];
  const unsigned leading = (precision - scale) % kGroupDigits;
  for (unsigned done = 0; done < precision;) {
    const unsigned count =
        done == 0 && leading > 0 ? leading : std::min(kGroupDigits, precision - done);
    uint64_t group = in.Big(kGroupBytes[count]);
    for (unsigned i = count; i > 0; --i, group /= 10)
      digits[done + i - 1] = static_cast<char>('0' + group % 10);
    if (group != 0) ThrowDamaged("a decimal has too many digits");
    done += count;
  }
  return Numeric::FromDigits(is_negative, {digits, precision}, scale, arena);
}

Moment UnpackDate(std::string_view bytes) {
  const auto fields = static_cast<int32_t>(ByteReader(bytes).Little(3));
  return {.date = {fields >> 9, (fields >> 5) & 15, fields & 31}};
}

int64_t ClockOfFields(uint64_t fields, uint64_t micros) {
  const uint64_t seconds =
      ((fields >> 12) & 1023) * 3600 + ((fields >> 6) & 63) * 60 + (fields & 63);
  return static_cast<int64_t>(seconds * kMicrosPerSecond + micros);
}

Moment MomentOfFields(uint64_t fields, uint64_t micros) {
  const auto months = static_cast<int32_t>((fields >> 22) & 0x1ffff);
  const auto day = static_cast<int32_t>((fields >> 17) & 31);
  return {{months / 13, months % 13, day}, ClockOfFields(fields & 0x1ffff, micros)};
}

Moment UnpackDatetime(std::string_view bytes) {
  ByteReader in(bytes);
  const uint64_t fields = in.Big(5);
  return MomentOfFields(fields, TakeFraction(in));
}

Moment UnpackTimestamp(std::string_view bytes) {
  ByteReader in(bytes);
  const uint64_t seconds = in.Big(4);
  const auto micros = static_cast<int64_t>(seconds * kMicrosPerSecond + TakeFraction(in));
  if (micros == 0) return {};
  const int64_t days = micros / kMicrosPerDay + kUnixEpochMicros / kMicrosPerDay;
  return {CivilFromDays(static_cast<int32_t>(days)), micros % kMicrosPerDay};
}

// The fields and the fraction are one number, to which half its range was added.
int64_t UnpackTime(std::string_view bytes) {
  const size_t fraction_bytes = bytes.size() - 3;
  const int64_t number = static_cast<int64_t>(ByteReader(bytes).Big(bytes.size())) -
                         (int64_t{1} << (8 * bytes.size() - 1));
  const auto magnitude = static_cast<uint64_t>(std::abs(number));
  const uint64_t fraction = magnitude & ((uint64_t{1} << (8 * fraction_bytes)) - 1);
  const int64_t micros =
      ClockOfFields(magnitude >> (8 * fraction_bytes), FractionMicros(fraction, fraction_bytes));
  return number < 0 ? -micros : micros;
}

void AppendDate(const CivilDate& date, std::string& out) {
  fmt::format_to(std::back_inserter(out), "{:04}-{:02}-{:02}", date.year, date.month, date.day);
}

void AppendClock(int64_t micros, unsigned decimals, std::string& out) {
  if (micros < 0) out += '-';
  const int64_t seconds = std::abs(micros) / kMicrosPerSecond;
  fmt::format_to(std::back_inserter(out), "{:02}:{:02}:{:02}.{:06}", seconds / 3600,
                 seconds / 60 % 60, seconds % 60, std::abs(micros) % kMicrosPerSecond);
  out.resize(out.size() - (kMaxTimePrecision - decimals) - (decimals == 0 ? 1 : 0));
}

}  // namespace freshet::mysql
