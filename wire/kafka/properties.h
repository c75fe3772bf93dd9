// librdkafka's configuration properties.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace freshet::kafka {

using Properties = std::map<std::string, std::string>;

// Every name that librdkafka documents.
const std::vector<std::string>& PropertyNames();

// Whether it means nothing to a consumer.
bool IsForProducers(const std::string& name);

// Why librdkafka rejects the value, if it does.
std::optional<std::string> PropertyProblem(const std::string& name, const std::string& value);

// Whether the property's value must stay out of logs and errors.
bool IsSecret(std::string_view name);

}  // namespace freshet::kafka
