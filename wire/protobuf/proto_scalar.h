// One value on its way between a field and a column, so that each of Protobuf's types and each of
// SQL's needs one conversion, not one for every pair.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "sql/types/type.h"
#include "wire/formats/timestamp_unit.h"
#include "wire/protobuf/protobuf_schema.h"

namespace freshet {

inline constexpr int32_t kProtoNanosPerSecond = 1'000'000'000;

// Timestamp runs from the year 1 to the year 9999, and Duration for 10,000 years either way.
inline constexpr int64_t kMinProtoTimestampSeconds = -62'135'596'800;
inline constexpr int64_t kMaxProtoTimestampSeconds = 253'402'300'799;
inline constexpr int64_t kMaxProtoDurationSeconds = 315'576'000'000;

struct ProtoTicks {
  int64_t micros() const { return seconds * kMicrosPerSecond + nanos / 1000; }

  int64_t seconds = 0;
  int32_t nanos = 0;  // Of a duration, with the sign of `seconds`. Otherwise never negative.
};

struct ProtoScalar {
  enum class Kind : uint8_t {
    kBool,      // integer
    kInteger,   // integer
    kEnum,      // integer, and its name in bytes if it has one
    kFloat32,   // real
    kFloat64,   // real
    kDecimal,   // decimal
    kText,      // bytes, which may not be valid text
    kBytes,     // bytes
    kInstant,   // ticks since 1970
    kDate,      // ticks since 1970, in whole days
    kTime,      // ticks since midnight
    kDuration,  // ticks
  };

  Kind kind = Kind::kInteger;
  union {
    Int128 integer = 0;
    double real;
    Numeric decimal;
    ProtoTicks ticks;
  };
  std::string_view bytes;
};

// Of the values of a field that HoldsScalars.
ProtoScalar::Kind ScalarKindOf(const ProtoField& field);

// These lose nothing, or else throw SqlError with the cause. Text may spell a number.
bool ScalarToBool(const ProtoScalar& value);
Int128 ScalarToInteger(const ProtoScalar& value, Int128 least, Int128 greatest);
Numeric ScalarToNumeric(const ProtoScalar& value, Arena& arena);
std::string_view ScalarToBytes(const ProtoScalar& value);

// A number also fits if the result prints as that number, as 0.1 does.
float ScalarToFloat(const ProtoScalar& value);
double ScalarToDouble(const ProtoScalar& value);

// `kind` is one that has ticks. An integer is an instant if there is a unit.
ProtoTicks ScalarToTicks(const ProtoScalar& value, ProtoScalar::Kind kind,
                         std::optional<TimestampUnit> unit);

// As Protobuf's JSON has it, but bytes are as they are. It is not checked to be valid text, and may
// point into `scratch`, which it overwrites.
std::string_view ScalarToText(const ProtoScalar& value, std::string& scratch);

// Throw SqlError outside the ranges above.
ProtoScalar MakeProtoInstant(int64_t seconds, int64_t nanos);
ProtoScalar MakeProtoDuration(int64_t seconds, int64_t nanos);
ProtoScalar MakeProtoDate(CivilDate date);

// From SQL's values.
ProtoScalar ScalarOfTimestamp(Timestamp timestamp);
ProtoScalar ScalarOfInterval(const Interval& interval);
ProtoScalar ScalarOfTime(Time time);
ProtoScalar ScalarOfDate(Date date);

// Of the ticks of an instant or a date. Nanoseconds are cut off.
inline Timestamp TimestampOfTicks(ProtoTicks ticks) { return {ticks.micros() + kUnixEpochMicros}; }

}  // namespace freshet
