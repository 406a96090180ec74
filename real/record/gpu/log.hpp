#pragma once

#include <unordered_map>

#include "real/record/gpu/runtime.hpp"
#include "real/record/stopwatch.hpp"
#include "scenarios/recording/writer.hpp"

namespace orrery::recorder {

/// The handle by which both runtimes name the calling thread's own default stream.
inline constexpr Word per_thread_stream = 2;

/// Numbers a rank's GPUs, streams, events and kernels, and writes their work.
class GpuLog {
 public:
  explicit GpuLog(recording::RankWriter& writer) : writer_(writer) {}

  bool has_streams() const { return !streams_.empty(); }

  std::int32_t stream(Word handle);
  std::int32_t event(Word handle);

  /// Writes the work that has been timed since the last call.
  void collect(bool is_last);

 private:
  std::int32_t gpu(int index);

  recording::RankWriter& writer_;
  std::int64_t start_nanoseconds_ = monotonic_nanoseconds();
  std::unordered_map<int, std::int32_t> gpus_;
  std::unordered_map<Word, std::int32_t> streams_;
  std::unordered_map<Word, std::int32_t> events_;
  std::unordered_map<const char*, std::int32_t> sites_;
};

}  // namespace orrery::recorder
