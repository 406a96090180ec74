#pragma once

#include <algorithm>
#include <vector>

#include "scenarios/forms/program.hpp"

namespace orrery::scenarios {

/// Repeats one operation, on buffers that are private to each rank.
class ProbeProgram : public Program {
 public:
  ProbeProgram(const Instance& instance, std::vector<long> buffer_bytes)
      : run_(instance.run),
        steps_{.count = instance.steps, .period = 1, .settled_after = 4},
        buffer_bytes_(std::move(buffer_bytes)) {}

  Steps steps() const override {
    Steps all = steps_;
    all.warm_up = std::max(all.count / all.period / 10, 1L) * all.period;
    return all;
  }

  long handles() const override { return run_.ranks() * std::ssize(buffer_bytes_); }
  long bytes(Handle handle) const override { return buffer_bytes_[handle % buffer_bytes_.size()]; }
  long owner(Handle handle) const override { return handle / std::ssize(buffer_bytes_); }
  std::vector<long> signature(long step) const override { return {step % steps_.period}; }

 protected:
  Handle buffer(long rank, long number) const { return rank * std::ssize(buffer_bytes_) + number; }

  const Run& run_;
  Steps steps_;

 private:
  std::vector<long> buffer_bytes_;
};

}  // namespace orrery::scenarios
