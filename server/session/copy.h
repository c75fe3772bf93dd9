// The data of COPY on its way between a client and a statement.
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

#include "server/statement/client_output.h"
#include "server/statement/statement_result.h"
#include "sql/types/cancel_token.h"
#include "storage/runtime/memory_budget.h"
#include "wire/copy/copy_decoder.h"
#include "wire/copy/copy_encoder.h"

namespace freshet {

// The messages before and after the rows of COPY TO.
std::unique_ptr<CopyEncoder> BeginCopyOut(CopyFormat format, pg::BackendWriter& writer);
void EndCopyOut(CopyEncoder& encoder, pg::BackendWriter& writer);

// Sends all the rows, and returns their count.
size_t CopyOut(BatchStream& rows, CopyFormat format, ClientOutput& output,
               const CancelToken& cancel);

// A COPY FROM STDIN that waits for its client. It is fed, so it needs no thread between messages.
// Destroy it before its transaction.
class CopyIn {
 public:
  // Tells the client to begin. `output` and `budget` outlive this.
  CopyIn(std::unique_ptr<RowSink> sink, CopyFormat format, const std::string& table,
         ClientOutput& output, MemoryBudget& budget);

  // Clients may send a message for each row, so bytes are gathered until they are worth a thread.
  // That never waits. False, with nothing done, if these must go to Load instead.
  bool TryGather(std::string_view bytes);
  void Load(std::string_view bytes);

  size_t Finish();  // Returns the count of rows.

  SqlError AtNextLine(SqlError error) const;

 private:
  void Insert(const Batch& rows);

  std::unique_ptr<RowSink> sink_;
  std::string name_;
  std::unique_ptr<CopyDecoder> decoder_;
  ClientOutput& output_;
  Reservation memory_;
  size_t loaded_bytes_ = 0;
  size_t gathered_bytes_ = 0;
};

}  // namespace freshet
