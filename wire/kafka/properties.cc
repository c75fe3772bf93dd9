#include "wire/kafka/properties.h"

#include <librdkafka/rdkafka.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <new>
#include <sstream>

#include "sql/types/secrets.h"
#include "wire/kafka/client.h"

namespace freshet::kafka {
namespace {

// The only list of properties that the library offers is its documentation, a Markdown table.
std::string PropertyTable() {
  char* text = nullptr;
  size_t size = 0;
  FILE* stream = open_memstream(&text, &size);
  if (stream == nullptr) throw std::bad_alloc();
  rd_kafka_conf_properties_show(stream);
  std::fclose(stream);
  const Owned<char, std::free> owned(text);
  return {text, size};
}

// Of the rows that hold `mark`. The second column says which clients a property is for.
std::vector<std::string> ReadPropertyNames(std::string_view mark) {
  std::vector<std::string> names;
  std::istringstream table(PropertyTable());
  for (std::string line; std::getline(table, line);) {
    const bool is_row = line.find(mark) != std::string::npos && line[0] >= 'a' && line[0] <= 'z';
    if (is_row) names.push_back(line.substr(0, line.find_first_of(" |")));
  }
  return names;
}

}  // namespace

const std::vector<std::string>& PropertyNames() {
  static const std::vector<std::string> names = ReadPropertyNames("|");
  return names;
}

bool IsForProducers(const std::string& name) {
  static const std::vector<std::string> names = ReadPropertyNames("|  P  |");
  return std::ranges::count(names, name) > 0;
}

std::optional<std::string> PropertyProblem(const std::string& name, const std::string& value) {
  const Owned<rd_kafka_conf_t, rd_kafka_conf_destroy> conf(rd_kafka_conf_new());
  ErrorText cause{};
  const auto result =
      rd_kafka_conf_set(conf.get(), name.c_str(), value.c_str(), cause.data(), cause.size());
  if (result == RD_KAFKA_CONF_OK) return std::nullopt;
  return cause.data();
}

bool IsSecret(std::string_view name) { return IsSecretOption(name); }

}  // namespace freshet::kafka
