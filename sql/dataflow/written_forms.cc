#include "sql/dataflow/written_forms.h"

#include <algorithm>

#include "sql/types/encoding.h"
#include "storage/runtime/varint.h"

namespace freshet {

void WrittenForms::Add(uint32_t group, std::string_view row, int64_t weight) {
  std::vector<Form>& forms = forms_[group];
  const auto same =
      std::find_if(forms.begin(), forms.end(), [&](const Form& form) { return form.row == row; });
  if (same == forms.end()) {
    forms.push_back({std::string(row), weight});
    form_bytes_ += sizeof(Form) + row.size();
    return;
  }
  same->weight += weight;
  if (same->weight == 0) {
    forms.erase(same);
    form_bytes_ -= sizeof(Form) + row.size();
  }
}

void WrittenForms::Update(std::span<const uint32_t> groups, const Column& argument,
                          std::span<const int64_t> weights) {
  const ByteRows rows = EncodeRows({&argument, 1}, groups.size());
  for (size_t i = 0; i < groups.size(); ++i) Add(groups[i], rows[i], weights[i]);
}

Column WrittenForms::Results(std::span<const uint32_t> groups, RowErrors* /*errors*/) const {
  std::vector<std::string_view> rows;
  rows.reserve(groups.size());
  for (const uint32_t group : groups) {
    const std::vector<Form>& forms = forms_[group];
    rows.emplace_back(std::find_if(forms.begin(), forms.end(), [](const Form& form) {
                        return form.weight > 0;
                      })->row);
  }
  return DecodeRows(rows, {&type_, 1})[0];
}

void WrittenForms::Save(std::span<const uint32_t> groups, std::span<std::string> outs) const {
  for (size_t i = 0; i < groups.size(); ++i) {
    AppendVarint(forms_[groups[i]].size(), outs[i]);
    for (const Form& form : forms_[groups[i]]) {
      AppendSized(form.row, outs[i]);
      AppendVarint(ZigZag(form.weight), outs[i]);
    }
  }
}

void WrittenForms::Load(std::span<const uint32_t> groups, std::span<const char*> ins) {
  for (size_t i = 0; i < groups.size(); ++i) {
    forms_[groups[i]].clear();
    for (uint64_t left = ReadVarint(ins[i]); left > 0; --left) {
      const std::string_view row = ReadSized(ins[i]);
      Add(groups[i], row, UnZigZag(ReadVarint(ins[i])));
    }
  }
}

}  // namespace freshet
