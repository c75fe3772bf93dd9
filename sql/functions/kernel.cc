#include "sql/functions/kernel.h"

#include <bit>
#include <vector>

namespace freshet {
namespace {

// A bit for each row in which a strict argument is NULL; empty if there is none.
std::vector<uint64_t> SkippedRows(const KernelCall& call, uint32_t strict_args) {
  const size_t words = (call.rows + 63) / 64;
  std::vector<uint64_t> skipped;
  for (size_t index = 0; index < call.args.size(); ++index) {
    const Operand& arg = call.args[index];
    const uint64_t* null_bits = arg.column.null_bits();
    const bool is_strict = index < 32 && ((strict_args >> index) & 1) != 0;
    if (!is_strict || null_bits == nullptr) continue;
    if (!arg.is_constant) {
      skipped.resize(words);
      for (size_t word = 0; word < words; ++word) skipped[word] |= null_bits[word];
    } else if (arg.IsNull(0)) {
      skipped.assign(words, ~uint64_t{0});
    }
  }
  if (!skipped.empty() && call.rows % 64 != 0)
    skipped.back() &= (uint64_t{1} << (call.rows % 64)) - 1;
  return skipped;
}

void SetNulls(std::span<const uint64_t> null_bits, ColumnBuilder& out) {
  for (size_t word = 0; word < null_bits.size(); ++word) {
    for (uint64_t bits = null_bits[word]; bits != 0; bits &= bits - 1)
      out.SetNull(word * 64 + std::countr_zero(bits));
  }
}

bool CanPointInto(TypeId result, TypeId arg) {
  const bool holds_numerics = arg >= TypeId::kJsonb;
  return ValueWidth(result) == ValueWidth(arg) || (result == TypeId::kNumeric && holds_numerics);
}

}  // namespace

void RowLoop::StoreCell(size_t index, std::string_view cell) const {
  VisitPhysical(call.result.id, [&]<typename T>(std::type_identity<T>) {
    static_cast<T*>(results)[index] = FromCell<T>(cell);
  });
}

Column DriveRowLoop(const KernelCall& call, uint32_t strict_args, void (*run)(RowLoop&)) {
  ColumnBuilder out(call.result, call.rows);
  for (const Operand& arg : call.args) {
    if (CanPointInto(call.result.id, arg.column.type().id)) out.Retain(arg.column);
  }
  void* results = VisitPhysical(call.result.id, [&]<typename T>(std::type_identity<T>) -> void* {
    return out.Extend<T>(call.rows).data();
  });

  const std::vector<uint64_t> skipped = SkippedRows(call, strict_args);
  RowLoop loop{call, out, results, skipped.empty() ? nullptr : skipped.data()};
  while (loop.row < call.rows) {
    try {
      run(loop);
      break;
    } catch (const SqlError& error) {
      if (call.errors == nullptr) throw;
      call.errors->push_back({static_cast<uint32_t>(loop.row), error});
      out.SetNull(loop.row++);
    }
  }
  SetNulls(skipped, out);
  return out.Finish();
}

}  // namespace freshet
