// Java's patterns of dates and times, such as yyyy-MM-dd HH:mm:ss, in American English.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sql/functions/flink_zone.h"

namespace freshet {

// Java has two classes for these, which differ in a few letters and in what they read.
enum class JavaDateClass : uint8_t {
  kFormatter,     // DateTimeFormatter: strict about widths and ranges, and reads all of the text.
  kSimpleFormat,  // SimpleDateFormat: carries what overflows, and ignores what is left over.
  kAnyCase,       // A DateTimeFormatter that ignores case, and reads an hour without AM or PM.
};

struct JavaDateItem {
  char letter = '\0';  // A bracket for the bound of an optional part, and 0 for a literal.
  size_t count = 0;
  std::string literal;
};

struct ParsedJavaDate {
  Timestamp local;
  std::optional<int32_t> offset_seconds;  // If the text has one.
  std::string_view zone_name;             // The abbreviation in the text that gave the offset.
};

// Kernels keep these with compiled.h.
class JavaDatePattern {
 public:
  explicit JavaDatePattern(std::string_view pattern);  // Throws 22023 if it is wrong.

  // `time` is finite.
  void Format(TimestampTz time, const FlinkZone& zone, JavaDateClass as, std::string& out) const;

  // What the pattern lacks is that of 1970-01-01 00:00.
  std::optional<ParsedJavaDate> Parse(std::string_view text, JavaDateClass as) const;

  bool HasAnyOf(std::string_view letters) const;

 private:
  std::vector<JavaDateItem> items_;
};

// For the two files that implement the class.
inline constexpr std::string_view kJavaMonths[] = {"January",   "February", "March",    "April",
                                                   "May",       "June",     "July",     "August",
                                                   "September", "October",  "November", "December"};
inline constexpr std::string_view kJavaWeekdays[] = {"Monday", "Tuesday",  "Wednesday", "Thursday",
                                                     "Friday", "Saturday", "Sunday"};

}  // namespace freshet
