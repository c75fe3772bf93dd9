// Reads a connector's options, with the same errors for every connector.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "sql/types/sql_error.h"

namespace freshet {

using Options = std::map<std::string, std::string>;

SqlError InvalidOption(std::string message);

// Shows the value, so it is not for a secret.
SqlError InvalidOptionValue(std::string_view name, std::string_view value);

// The known name that `name` is most likely a slip for.
std::optional<std::string> NearestOption(const std::string& name,
                                         std::span<const std::string> known);

// Of those whose names begin with `prefix`, throws for any whose rest is not known.
void RefuseUnknownOptions(const Options& options, std::span<const std::string> known,
                          std::string_view prefix = "");

// Those of the WITH clause, without those of ENCODE and KEY ENCODE.
Options ConnectorOptions(const Options& options);

const std::string& RequiredOption(const Options& options, const std::string& name);
std::optional<std::string> TextOption(const Options& options, const std::string& name);
std::optional<bool> BooleanOption(const Options& options, const std::string& name);
std::optional<int64_t> IntegerOption(const Options& options, const std::string& name, int64_t least,
                                     int64_t greatest);

// The place of the option's value, in any letter case, among `spellings`.
std::optional<size_t> SpellingOption(const Options& options, const std::string& name,
                                     std::span<const std::string_view> spellings);

template <typename T>
std::optional<T> ChoiceOption(const Options& options, const std::string& name,
                              std::initializer_list<std::pair<std::string_view, T>> choices) {
  std::vector<std::string_view> spellings;
  for (const auto& choice : choices) spellings.push_back(choice.first);
  const std::optional<size_t> place = SpellingOption(options, name, spellings);
  return place ? std::optional(choices.begin()[*place].second) : std::nullopt;
}

}  // namespace freshet
