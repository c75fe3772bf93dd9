#include "sql/dataflow/stored_rows.h"

#include <string>

#include "sql/dataflow/key_index.h"
#include "storage/runtime/varint.h"

namespace freshet {

void WriteRowChanges(const Layout& layout, const Batch& changes, storage::RunBuilder& run) {
  const ByteRows rows = EncodeRows(changes.columns, changes.size());
  if (layout.arrangement == Arrangement::kKeyed) {
    const ByteRows keys = EncodeKeys(changes.Select(layout.key).columns, changes.size());
    for (size_t row = 0; row < changes.size(); ++row)
      run.Append(keys[row], rows[row], changes.weights[row]);
    return;
  }
  std::string key;
  for (size_t row = 0; row < changes.size(); ++row) {
    key.clear();
    AppendBigEndian(HashBytes(rows[row]), key);
    run.Append(key, rows[row], changes.weights[row]);
  }
}

}  // namespace freshet
