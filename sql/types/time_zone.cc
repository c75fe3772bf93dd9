#include "sql/types/time_zone.h"

#include <absl/time/time.h>
#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <string>
#include <unordered_map>

#include "sql/types/sql_error.h"
#include "sql/types/text_scanner.h"
#include "sql/types/zone_list.h"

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

std::optional<absl::TimeZone> LoadZone(std::string_view name) {
  const std::optional<std::string> spelling = FindZoneName(name);
  absl::TimeZone zone;
  if (!spelling || !absl::LoadTimeZone(*spelling, &zone)) return std::nullopt;
  return zone;
}

int32_t OffsetAtLocal(absl::TimeZone zone, CivilDate date, int64_t micros_of_day) {
  const absl::CivilSecond local(date.year, date.month, date.day, 0, 0,
                                micros_of_day / kMicrosPerSecond);
  const absl::TimeZone::TimeInfo info = zone.At(local);
  const absl::Time instant = info.kind == absl::TimeZone::TimeInfo::REPEATED ? info.post : info.pre;
  return static_cast<int32_t>(local - absl::ToCivilSecond(instant, absl::UTCTimeZone()));
}

// Any name, and then hours west, perhaps with minutes and seconds. Gives seconds east.
std::optional<int64_t> ParsePosixOffset(std::string_view text) {
  constexpr int64_t kMaxHours = 167;
  TextScanner scanner(text);
  if (scanner.Take('<')) scanner.TakeWhile([](char next) { return next != '>'; });
  scanner.TakeWhile([](char next) { return !IsDigit(next) && next != '+' && next != '-'; });
  const bool is_east = scanner.TakeSign();
  const std::optional<int64_t> hours = DigitsValue(scanner.TakeDigits());
  const std::optional<int64_t> minutes = scanner.Take(':') ? DigitsValue(scanner.TakeDigits()) : 0;
  const std::optional<int64_t> seconds = scanner.Take(':') ? DigitsValue(scanner.TakeDigits()) : 0;
  if (!hours || !minutes || !seconds || *hours > kMaxHours || *minutes > 59 || *seconds > 60)
    return std::nullopt;
  if (IsLetter(scanner.Peek())) {
    throw SqlError(
        SqlState::kFeatureNotSupported,
        fmt::format("time zone \"{}\" with its own daylight-saving rules is not supported", text))
        .WithHint("Use the name of a zone, such as Europe/Oslo.");
  }
  if (!scanner.done()) return std::nullopt;
  return ((*hours * 60 + *minutes) * 60 + *seconds) * (is_east ? 1 : -1);
}

absl::Time ToAbsl(TimestampTz time) {
  return absl::FromUnixMicros(-kUnixEpochMicros) + absl::Microseconds(time.micros);
}

const std::unordered_map<std::string, std::string>& KnownZones() {
  static const auto zones = ListZones();
  return zones;
}

}  // namespace

std::vector<ZoneState> ListZonesAt(TimestampTz time) {
  std::vector<ZoneState> states;
  for (const auto& [lower_case, name] : KnownZones()) {
    const std::optional<absl::TimeZone> zone = LoadZone(name);
    if (!zone) continue;
    const absl::TimeZone::CivilInfo info = zone->At(ToAbsl(time));
    states.push_back({name, info.zone_abbr, info.offset, info.is_dst});
  }
  std::ranges::sort(states, {}, &ZoneState::name);
  return states;
}

std::optional<std::string> FindZoneName(std::string_view name) {
  const auto& zones = KnownZones();
  const auto found = zones.find(LowerCase(name));
  if (found == zones.end()) return std::nullopt;
  return found->second;
}

std::optional<ZoneAbbreviation> FindZoneAbbreviation(std::string_view name) {
  for (const ZoneAbbreviation& abbreviation : kAbbreviations) {
    if (EqualsIgnoringCase(name, abbreviation.name)) return abbreviation;
  }
  return std::nullopt;
}

std::optional<int32_t> FindZoneOffset(std::string_view name, CivilDate date,
                                      int64_t micros_of_day) {
  const std::optional<absl::TimeZone> zone = LoadZone(name);
  if (!zone) return std::nullopt;
  return OffsetAtLocal(*zone, date, micros_of_day);
}

struct TimeZone::Rules {
  absl::TimeZone zone;
};

TimeZone::TimeZone(std::string_view name) : name_(name) {
  if (const std::optional<ZoneAbbreviation> abbreviation = FindZoneAbbreviation(name)) {
    fixed_offset_seconds_ = int64_t{abbreviation->offset_minutes} * 60;
  } else if (const std::optional<absl::TimeZone> zone =
                 LoadZone(name.substr(name.starts_with(':') ? 1 : 0))) {
    rules_ = std::make_unique<const Rules>(*zone);
  } else if (const std::optional<int64_t> offset = ParsePosixOffset(name)) {
    fixed_offset_seconds_ = *offset;
  } else {
    throw SqlError(SqlState::kInvalidParameterValue,
                   fmt::format("time zone \"{}\" not recognized", name));
  }
}

TimeZone::~TimeZone() = default;

std::shared_ptr<const TimeZone> TimeZone::ForSetting(std::string_view name) {
  std::shared_ptr<TimeZone> made(new TimeZone());
  made->name_ = FindZoneAbbreviation(name) ? fmt::format(":{}", name) : std::string(name);
  if (const std::optional<absl::TimeZone> zone = LoadZone(name)) {
    made->rules_ = std::make_unique<const Rules>(*zone);
    return made;
  }
  const std::optional<int64_t> offset = ParsePosixOffset(name);
  if (!offset) return nullptr;
  made->fixed_offset_seconds_ = *offset;
  made->fixed_abbreviation_ = name.starts_with('<')
                                  ? name.substr(1, name.find('>') - 1)
                                  : name.substr(0, name.find_first_of("+-0123456789"));
  return made;
}

int32_t TimeZone::OffsetSeconds(TimestampTz time) const {
  if (rules_ == nullptr) return static_cast<int32_t>(fixed_offset_seconds_);
  return rules_->zone.At(ToAbsl(time)).offset;
}

std::string TimeZone::Abbreviation(TimestampTz time) const {
  return rules_ == nullptr ? fixed_abbreviation_ : rules_->zone.At(ToAbsl(time)).zone_abbr;
}

Timestamp TimeZone::ToLocal(TimestampTz time) const {
  return Add(Timestamp{time.micros}, Interval{.micros = OffsetSeconds(time) * kMicrosPerSecond});
}

TimestampTz TimeZone::FromLocal(Timestamp local) const {
  int64_t offset = fixed_offset_seconds_;
  if (rules_ != nullptr && IsFinite(local)) {
    const CivilDate date = CivilFromDays(TimestampToDate(local).days);
    offset = OffsetAtLocal(rules_->zone, date, MicrosOfDay(local));
  }
  return {Subtract(local, Interval{.micros = offset * kMicrosPerSecond}).micros};
}

}  // namespace freshet
