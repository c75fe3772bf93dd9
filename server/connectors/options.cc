#include "server/connectors/options.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_join.h>
#include <fmt/core.h>

#include <algorithm>

#include "sql/catalog/feed.h"
#include "sql/types/edit_distance.h"

namespace freshet {

SqlError InvalidOption(std::string message) {
  return {SqlState::kInvalidParameterValue, std::move(message)};
}

SqlError InvalidOptionValue(std::string_view name, std::string_view value) {
  return InvalidOption(fmt::format("invalid value for option \"{}\": \"{}\"", name, value));
}

std::optional<std::string> NearestOption(const std::string& name,
                                         std::span<const std::string> known) {
  constexpr size_t kLongestCompared = 100;
  if (name.size() > kLongestCompared || known.empty()) return std::nullopt;
  // Leaving out the first word is a slip of its own, however many letters it has.
  const auto distance = [&](std::string_view option) {
    return std::min(EditDistance(name, option),
                    EditDistance(name, option.substr(option.find('.') + 1)));
  };
  const std::string& nearest = *std::ranges::min_element(known, {}, distance);
  if (distance(nearest) > std::max<size_t>(2, name.size() / 3)) return std::nullopt;
  return nearest;
}

void RefuseUnknownOptions(const Options& options, std::span<const std::string> known,
                          std::string_view prefix) {
  for (const auto& [option, value] : options) {
    if (!option.starts_with(prefix)) continue;
    const std::string name = option.substr(prefix.size());
    if (std::ranges::count(known, name) > 0) continue;
    std::string hint = known.empty() ? "There are no options here."
                                     : "The options are " + absl::StrJoin(known, ", ") + ".";
    if (const std::optional<std::string> nearest = NearestOption(name, known))
      hint = fmt::format("Did you mean \"{}\"?", *nearest);
    throw InvalidOption(fmt::format("unknown option \"{}\"", name)).WithHint(std::move(hint));
  }
}

Options ConnectorOptions(const Options& options) {
  Options own = options;
  std::erase_if(own, [](const auto& option) {
    return option.first.starts_with(kEncodePrefix) || option.first.starts_with(kKeyEncodePrefix);
  });
  return own;
}

const std::string& RequiredOption(const Options& options, const std::string& name) {
  const auto found = options.find(name);
  if (found == options.end()) throw InvalidOption(fmt::format("option \"{}\" is required", name));
  return found->second;
}

std::optional<std::string> TextOption(const Options& options, const std::string& name) {
  const auto found = options.find(name);
  return found == options.end() ? std::nullopt : std::optional(found->second);
}

std::optional<bool> BooleanOption(const Options& options, const std::string& name) {
  return ChoiceOption<bool>(options, name, {{"true", true}, {"false", false}});
}

std::optional<int64_t> IntegerOption(const Options& options, const std::string& name, int64_t least,
                                     int64_t greatest) {
  const std::optional<std::string> text = TextOption(options, name);
  if (!text) return std::nullopt;
  int64_t value = 0;
  if (absl::SimpleAtoi(*text, &value) && value >= least && value <= greatest) return value;
  throw InvalidOptionValue(name, *text)
      .WithHint(fmt::format("Give a whole number from {} to {}.", least, greatest));
}

std::optional<size_t> SpellingOption(const Options& options, const std::string& name,
                                     std::span<const std::string_view> spellings) {
  const std::optional<std::string> text = TextOption(options, name);
  if (!text) return std::nullopt;
  const auto found = std::ranges::find(spellings, absl::AsciiStrToLower(*text));
  if (found != spellings.end()) return found - spellings.begin();
  std::string listed;
  for (const std::string_view spelling : spellings)
    listed += fmt::format("{}'{}'", listed.empty() ? "" : ", ", spelling);
  throw InvalidOptionValue(name, *text).WithHint(fmt::format("The choices are {}.", listed));
}

}  // namespace freshet
