#include <cstring>

#include <fmt/format.h>

#include "real/device.hpp"
#include "real/workloads/contents.hpp"
#include "scenarios/applications/collectives.hpp"
#include "scenarios/applications/probes.hpp"
#include "scenarios/collectives/algorithms.hpp"
#include "support/random.hpp"

namespace orrery::real {
namespace {

using namespace scenarios;

/// Rank r's input is handle 2r, and its result is handle 2r + 1. Each rank checks its own result.
class CollectiveContents final : public Contents {
 public:
  explicit CollectiveContents(const Run& run) : run_(run) {}

  std::vector<Handle> initialised() const override { return handles(0); }
  std::vector<Handle> results_at_home() const override { return handles(1); }

  Bytes initial(Handle handle, Purpose pass) const override {
    const long rank = handle / 2;
    const long elements = kind_ == CollectiveKind::alltoall ? size_ * members_ : size_;
    Bytes input(elements * element_bytes_);
    for (long index = 0; index < elements; ++index)
      write(input.data(), index, own_value(rank, pass) + place_value(index));
    return input;
  }

  void check_at_home(Handle handle, const Bytes& value) const override {
    const long member = handle / 2 / groups_;
    const auto value_of = [&](long other) {
      return own_value(other * groups_ + handle / 2 % groups_, Purpose::measure);
    };
    long sum = 0;
    for (long other = 0; other < members_; ++other) sum += value_of(other);
    const Range range = result_range(kind_, size_, members_, member);
    Bytes expected = value;
    for (long index = range.first; index < range.end; ++index) {
      const long place = index % size_ + (kind_ == CollectiveKind::alltoall ? member * size_ : 0);
      write(expected.data(), index,
            combines(kind_) ? sum + members_ * place_value(place)
                            : value_of(index / size_) + place_value(place));
    }
    if (expected == value) return;
    throw WrongAnswer(fmt::format("{} gave rank {} a wrong result at byte {}", name_of(kind_),
                                  handle / 2,
                                  std::ranges::mismatch(expected, value).in2 - value.begin()));
  }

 private:
  /// The values are small enough that floats add them exactly, in any order.
  static long own_value(long rank, Purpose pass) {
    return 1 + static_cast<long>(hashed({rank}) % 13) + (pass == Purpose::warm_up ? 16 : 0);
  }
  static long place_value(long index) { return static_cast<long>(hashed({index}) % 17); }

  void write(std::byte* vector, long index, long value) const {
    if (!combines(kind_)) {
      vector[index] = static_cast<std::byte>(value);
      return;
    }
    const auto number = static_cast<float>(value);
    std::memcpy(vector + index * element_bytes_, &number, sizeof number);
  }

  std::vector<Handle> handles(long number) const {
    std::vector<Handle> all;
    for (long rank = 0; size_ > 0 && rank < run_.ranks(); ++rank) all.push_back(2 * rank + number);
    return all;
  }

  const Run& run_;
  CollectiveKind kind_ = collective_of(run_).value();
  long groups_ = run_[arguments::groups];
  long members_ = run_.ranks() / groups_;
  long element_bytes_ = element_bytes_of(kind_);
  long size_ = run_[arguments::bytes] / element_bytes_;
};

}  // namespace

std::unique_ptr<Contents> collective_contents(const Instance& instance) {
  return std::make_unique<CollectiveContents>(instance.run);
}

}  // namespace orrery::real
