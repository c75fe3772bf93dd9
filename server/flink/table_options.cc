#include "server/flink/table_options.h"

#include <absl/strings/match.h>
#include <fmt/core.h>

#include <algorithm>

#include "server/connectors/options.h"

namespace freshet {

bool IsListed(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::ranges::any_of(names, [name](std::string_view listed) {
    return listed.ends_with('.') ? name.starts_with(listed) : name == listed;
  });
}

std::string OnlyTunesFlink(std::string_view option) {
  return fmt::format("option \"{}\" has no effect: it only tunes Flink", option);
}

void CheckTableOptions(const FlinkTable& table, std::vector<std::string> known,
                       std::initializer_list<std::string_view> tuning,
                       std::vector<std::string>& notices) {
  known.emplace_back("connector");
  Options effective;
  for (const auto& [name, value] : table.options) {
    if (std::ranges::count(known, name) == 0 && IsListed(name, tuning)) {
      notices.push_back(OnlyTunesFlink(name));
    } else {
      effective.emplace(name, value);
    }
  }
  std::ranges::sort(known);
  RefuseUnknownOptions(effective, known);
}

void RequireOnlyValue(const FlinkTable& table, const std::string& name, std::string_view value) {
  const auto given = table.options.find(name);
  if (given == table.options.end() || absl::EqualsIgnoreCase(given->second, std::string(value)))
    return;
  throw SqlError(SqlState::kFeatureNotSupported,
                 fmt::format("'{}' = '{}' is not supported", name, given->second))
      .WithHint(fmt::format("The only choice is '{}'.", value));
}

void AddDeletedColumn(const FlinkTable& table, Relation& source) {
  source.layout.key = table.primary_key;
  source.columns.push_back({.name = "_deleted",
                            .type = TypeId::kBool,
                            .not_null = true,
                            .hidden = true,
                            .included = Inclusion{.part = MessagePart::kDeleted}});
}

SqlError NoSuchMetadata(std::string_view connector, std::string_view key) {
  return {SqlState::kFeatureNotSupported,
          fmt::format(R"(metadata "{}" is not supported by connector "{}")", key, connector)};
}

SqlError WrongDirection(const FlinkTable& table, std::string_view action) {
  return SqlError(SqlState::kFeatureNotSupported,
                  fmt::format("cannot {} table \"{}\"", action, table.name))
      .WithDetail(fmt::format("Connector \"{}\" does not support that.",
                              RequiredOption(table.options, "connector")));
}

}  // namespace freshet
