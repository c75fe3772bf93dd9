// The three forms in which a query's result is streamed, and the text of PRINT.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "server/ksql/answer.h"
#include "server/rest/row_json.h"
#include "server/statement/ksql_results.h"

namespace freshet {

enum class ResultForm : uint8_t {
  kMessages,  // That of /query: an array of objects that say what they are.
  kLines,     // A header, and then an array a line.
  kArray,     // The same items in one array.
  kPrinted,   // A line of text for each row of PRINT.
};

// What a header says of the columns.
struct ResultColumns {
  ResultColumns(const KsqlShape& shape, bool is_pull);

  JsonText schema;  // For kMessages.
  JsonText names;   // For the others.
  JsonText types;
};

class ResultWriter {
 public:
  // `out` outlives it. The result ends with a message in kMessages if it `has_final_message`.
  ResultWriter(ResultForm form, bool has_final_message, std::string& out)
      : form_(form), has_final_message_(has_final_message), out_(out) {}

  void Begin(std::string_view query_id, const ResultColumns& columns);  // But for kPrinted.

  // A row of negative weight is a tombstone.
  void Write(const Batch& rows, size_t begin, size_t end);

  void End(bool has_reached_limit);
  void Fail(const JsonText& error);

 private:
  void StartItem();
  void EndItem();
  void WritePrinted(const Batch& rows, size_t row);

  // Clients read a push query by lines, so each is ended at once if another is sure to follow.
  bool ends_items_at_once() const { return form_ == ResultForm::kMessages && has_final_message_; }

  ResultForm form_;
  bool has_final_message_;
  std::string& out_;
  RowJsonWriter json_;
};

}  // namespace freshet
