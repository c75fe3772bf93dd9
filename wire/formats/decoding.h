// What the decoders of all encodings have in common. Each is a class with these members, which its
// caller reaches without a virtual call:
//
//   // A batch's columns are `fields[wanted[0]]`, `fields[wanted[1]]` and so on, without repeats.
//   Decoder(std::span<const MessageField> fields, std::span<const uint32_t> wanted, ...);
//
//   // Null when all is well. A fault lasts until the next call.
//   const DecodeFault* Add(std::string_view message);
//
//   size_t bytes() const;  // About the memory of the rows that were added.
//   Batch Finish();        // Leaves the decoder empty.
//
// Which messages are broken, and which field a column gets, never depend on the columns wanted.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "sql/types/type.h"

namespace freshet {

struct MessageField {
  std::string name;
  Type type;
  bool not_null = false;
};

// What is wrong with a message.
struct DecodeFault {
  // Notes a value that does not fit. `field` is the column's name, with any path to the value.
  void AddMisfit(uint32_t column, std::string_view field, std::string_view value, Type type,
                 std::string_view cause);

  // Once all of a row's misfits are noted: only `columns` still count as such.
  void ForgiveAllBut(const std::vector<uint32_t>& columns) {
    is_forgiven = columns.size() < misfit_columns.size();
    misfit_columns = columns;
  }

  std::string message;

  // The columns whose values do not fit. The row was added, with NULL in them. If there are none,
  // the message is broken and no row was added, unless `is_forgiven`.
  std::vector<uint32_t> misfit_columns;

  // The row was added, and goes on with NULL for some values that the message names.
  bool is_forgiven = false;
};

// Valid text of a bounded length, to show any bytes in a message.
std::string Excerpt(std::string_view bytes, size_t limit_bytes);

}  // namespace freshet
