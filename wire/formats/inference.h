// Finds the fields of messages that have no schema, from a sample. Each gets the narrowest type
// that holds all its values exactly, and none is NOT NULL.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "wire/formats/csv_options.h"
#include "wire/formats/decoding.h"

namespace freshet {

inline constexpr size_t kMaxInferredFields = 1000;

// What one value would make of its column. Unknown if it is blank.
TypeId TypeOfCsvValue(std::string_view written);

// Both skip broken messages. They throw SqlError if that leaves no field, or there are too many.

// In the order of their first appearance.
std::vector<MessageField> InferJsonFields(std::span<const std::string> messages);

// In the order of the options' header, which is not among the records. Throws if there is none.
std::vector<MessageField> InferCsvFields(std::span<const std::string> records,
                                         const CsvOptions& options);

}  // namespace freshet
