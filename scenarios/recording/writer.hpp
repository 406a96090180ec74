#pragma once

#include <functional>
#include <span>

#include "scenarios/recording/format.hpp"

namespace orrery::recording {

/// Encodes one rank's file, block by block, in constant memory.
class RankWriter {
 public:
  using Sink = std::function<void(std::string_view)>;

  RankWriter(const Header& header, Sink sink);

  /// These return the number by which calls refer to the new entry. Every member must add
  /// communicators in order of creation, which tells apart those with the same members.
  std::int32_t add_site(const Site& site);
  std::int32_t add_communicator(std::span<const int> members);
  std::int32_t add_communicator(const Membership& membership);
  std::int32_t add_gpu(const Gpu& gpu);
  std::int32_t add_stream(const StreamKind& stream);

  /// The last call must be a `finalize`.
  void add_call(const Call& call, const Interval& before, std::span<const Share> shares = {});
  void add_call(const Call& call, const Interval& before, const GpuCall& on_gpu);
  void add_work(const GpuWork& work);
  void add_tally(const Tally& tally);

  void flush();

  std::int64_t calls() const { return calls_; }

 private:
  void put(std::int64_t number);
  void put(std::string_view text);
  void put_change(std::int64_t number, std::int64_t& last);
  void put_aside(const Aside& aside);
  void put_call(const Call& call, const Interval& before, std::span<const Share> shares);

  Sink sink_;
  /// Kept apart to compress well: a loop repeats its calls exactly, but never its times.
  std::string records_;
  std::string times_;
  std::int32_t sites_ = 0;
  std::int32_t communicators_ = 0;
  std::int32_t gpus_ = 0;
  std::int32_t streams_ = 0;
  std::int64_t calls_ = 0;
  GpuCall last_call_;
  GpuWork last_work_;
};

/// What a file starts with.
std::string first_line();

/// Compresses a block, and prefixes its plain and compressed sizes.
std::string packed_block(std::string_view plain);

}  // namespace orrery::recording
