#include "sql/types/time_zone.h"

#include <absl/time/time.h>

#include <filesystem>
#include <string>
#include <unordered_map>

#include "sql/types/text_scanner.h"

namespace freshet {
namespace {

constexpr std::string_view kZoneDirectory = "/usr/share/zoneinfo/";

constexpr ZoneAbbreviation kAbbreviations[] = {
    {"z", 0},      {"zulu", 0},         {"utc", 0},          {"ut", 0},     {"uct", 0},
    {"gmt", 0},    {"wet", 0},          {"bst", 60, true},   {"cet", 60},   {"met", 60},
    {"wat", 60},   {"cest", 120},       {"eet", 120},        {"sast", 120}, {"ist", 120, true},
    {"eest", 180}, {"eat", 180},        {"pkt", 300},        {"hkt", 480},  {"awst", 480},
    {"jst", 540},  {"kst", 540},        {"acst", 570},       {"aest", 600}, {"acdt", 630},
    {"aedt", 660}, {"nzst", 720},       {"nzdt", 780},       {"ndt", -150}, {"adt", -180},
    {"brt", -180}, {"nst", -210},       {"ast", -240, true}, {"edt", -240}, {"est", -300},
    {"cdt", -300}, {"cst", -360, true}, {"mdt", -360},       {"mst", -420}, {"pdt", -420},
    {"pst", -480}, {"akdt", -480},      {"akst", -540},      {"hst", -600},
};

std::string LowerCase(std::string_view name) {
  std::string lower(name);
  for (char& character : lower) character = ToLower(character);
  return lower;
}

// From lower case to the true spelling. Abseil opens whatever name it is given and remembers it
// for good, so it is only given these.
std::unordered_map<std::string, std::string> ListZones() {
  std::unordered_map<std::string, std::string> zones;
  std::error_code error;  // Without a database, no name is recognized.
  for (const auto& entry : std::filesystem::recursive_directory_iterator(kZoneDirectory, error)) {
    const std::string name = entry.path().string().substr(kZoneDirectory.size());
    // What starts in lower case is no zone: localtime, right/, zone.tab.
    if (ToLower(name[0]) != name[0] && entry.is_regular_file(error)) zones[LowerCase(name)] = name;
  }
  return zones;
}

}  // namespace

std::optional<ZoneAbbreviation> FindZoneAbbreviation(std::string_view name) {
  for (const ZoneAbbreviation& abbreviation : kAbbreviations) {
    if (EqualsIgnoringCase(name, abbreviation.name)) return abbreviation;
  }
  return std::nullopt;
}

std::optional<int32_t> FindZoneOffset(std::string_view name, CivilDate date,
                                      int64_t micros_of_day) {
  static const auto zones = ListZones();
  const auto found = zones.find(LowerCase(name));
  absl::TimeZone zone;
  if (found == zones.end() || !absl::LoadTimeZone(found->second, &zone)) return std::nullopt;

  const absl::CivilSecond local(date.year, date.month, date.day, 0, 0,
                                micros_of_day / kMicrosPerSecond);
  const absl::TimeZone::TimeInfo info = zone.At(local);
  const absl::Time instant = info.kind == absl::TimeZone::TimeInfo::REPEATED ? info.post : info.pre;
  return static_cast<int32_t>(local - absl::ToCivilSecond(instant, absl::UTCTimeZone()));
}

}  // namespace freshet
