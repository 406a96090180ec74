#pragma once

#include <algorithm>
#include <map>

#include "tests/record/made_up.hpp"

namespace orrery::testing {

/// A rank with a GPU of its own, which it also plays: its clock is an oracle for a replay.
/// Stream 0 is the default one, stream 1 is blocking, and the others are not.
class MadeUpGpuRank : public MadeUpRank {
 public:
  static constexpr int streams = 4;
  static constexpr long latency_nanoseconds = 5'000;

  MadeUpGpuRank(int own_rank, int ranks) : MadeUpRank(own_rank, ranks), ranks_(ranks) {}

  /// Set these before the first launch.
  std::string gpu = "NVIDIA H100 80GB HBM3";
  std::string address = std::to_string(rank);
  /// How many times longer kernels take than they are asked to.
  double slowness = 1;

  void kernel(int stream, double seconds, const std::string& name = "kernel") {
    add(recording::Work::kernel, name, stream, slowness * seconds, 0);
  }

  /// From the GPU into pinned memory.
  void copy(int stream, double seconds, long bytes) {
    add(recording::Work::to_host, "copy to the host", stream, seconds, bytes);
  }

  void record_event(int stream, int event) {
    add({.operation = recording::Operation::record_event, .tag = event}, stream);
    events_[event] = free_from(stream);
  }

  void wait_for_event(int stream, int event) {
    add({.operation = recording::Operation::wait_for_event, .tag = event}, stream);
    free_.at(stream) = std::max(free_from(stream), events_[event]);
  }

  void synchronize(int stream) {
    add({.operation = recording::Operation::synchronize}, stream, free_from(stream));
  }

  void synchronize() {
    add({.operation = recording::Operation::synchronize_gpu}, 0, std::ranges::max(free_));
  }

  /// A call of NCCL, which takes no time here. It may continue a group.
  void queue(recording::Operation operation, int stream, long bytes, int peer = recording::none,
             bool continues = false) {
    if (communicator_ == 0) communicator_ = writer_.add_communicator({7, ranks_, rank, "nccl"});
    add({.operation = operation,
         .continues = continues,
         .site = site("nccl" + std::to_string(static_cast<int>(operation))),
         .communicator = communicator_,
         .peer = peer,
         .tag = is_collective(operation) ? recording::none : 0,
         .bytes = bytes,
         .buffer = recording::Buffer::stream},
        stream);
    free_.at(stream) = free_from(stream);
  }

  double seconds() const {
    return 1e-9 * static_cast<double>(clock_nanoseconds_ + nanoseconds_ - start_nanoseconds_);
  }

 private:
  int site(const std::string& name) {
    if (!sites_.contains(name))
      sites_[name] = writer_.add_site({std::hash<std::string>()(name), name});
    return sites_[name];
  }

  long free_from(int stream) {
    if (stream < 2) free_.at(stream) = std::max(free_[0], free_[1]);
    return free_.at(stream);
  }

  void add(recording::Call call, int stream, long until_nanoseconds = 0, long launch = 0) {
    using enum recording::StreamKind::Order;
    if (!std::exchange(has_gpu_, true)) {
      writer_.add_gpu({gpu, address});
      for (const auto order : {is_default, blocking, nonblocking, nonblocking})
        writer_.add_stream({0, order});
    }
    if (call.buffer != recording::Buffer::stream) call.site = site("the runtime");
    const recording::Interval before = interval();
    const long entered =
        std::exchange(clock_nanoseconds_, std::max(clock_nanoseconds_, until_nanoseconds));
    waited_nanoseconds_ = clock_nanoseconds_ - entered;
    writer_.add_call(call, before, recording::GpuCall{stream, launch, entered, clock_nanoseconds_});
  }

  void add(recording::Work kind, const std::string& name, int stream, double seconds, long bytes) {
    add({.operation = recording::Operation::launch}, stream, 0, ++launches_);
    const long start = std::max(free_from(stream), clock_nanoseconds_ + latency_nanoseconds);
    free_.at(stream) = start + std::lround(1e9 * seconds);
    writer_.add_work({kind, launches_, site(name), bytes, start, free_.at(stream)});
  }

  int ranks_;
  long start_nanoseconds_ = clock_nanoseconds_;
  bool has_gpu_ = false;
  int communicator_ = 0;
  long launches_ = 0;
  std::array<long, streams> free_{};
  std::map<int, long> events_;
  std::map<std::string, int> sites_;
};

}  // namespace orrery::testing
