#pragma once

#include <unordered_map>

#include "real/launch.hpp"
#include "scenarios/forms/task_flow.hpp"

namespace orrery::real::mpp {

/// Where handles lie within one allocation on a device.
class Offsets {
 public:
  explicit Offsets(const scenarios::Form& form) : form_(&form) {}

  /// Reserves room for the handles without gaps, so that they form one array. They must not already
  /// have been reserved separately.
  void hold(scenarios::Range handles) {
    constexpr long alignment_bytes = 256;
    if (handles.size() == 0 || offsets_.contains(handles.first)) return;
    bytes_ = (bytes_ + alignment_bytes - 1) / alignment_bytes * alignment_bytes;
    for (Handle handle = handles.first; handle < handles.end; ++handle) {
      const long size = form_->bytes(handle);
      offsets_[handle] = {bytes_, bytes_ + size};
      bytes_ += size;
    }
  }

  void hold(Handle handle) { hold({handle, handle + 1}); }

  long bytes() const { return bytes_; }

  /// The handles' buffer within the allocation that starts at `base`.
  Operand operand(std::byte* base, scenarios::Range handles) const {
    const scenarios::Range own{offsets_.at(handles.first).first, offsets_.at(handles.end - 1).end};
    return {own.size() > 0 ? base + own.first : nullptr, own.size(), handles.first};
  }

  Operand operand(std::byte* base, Handle handle) const {
    return operand(base, {handle, handle + 1});
  }

 private:
  const scenarios::Form* form_;
  std::unordered_map<Handle, scenarios::Range> offsets_;
  long bytes_ = 0;
};

}  // namespace orrery::real::mpp
