#include "real/binding.hpp"

#include <algorithm>

#include "scenarios/blocks.hpp"
#include "support/text.hpp"

namespace orrery::real {
namespace {

std::vector<int> block_from(const std::vector<int>& cpus, long index, long owners) {
  const scenarios::Range block = scenarios::block_of(index, owners, std::ssize(cpus));
  return {cpus.begin() + block.first, cpus.begin() + block.end};
}

}  // namespace

std::vector<int> cpus_in_list(std::string_view list) {
  std::vector<int> cpus;
  for (const std::string& range : split(list, ',')) {
    const auto first = to_number(range.substr(0, range.find('-')));
    const auto last = to_number(range.substr(range.find('-') + 1));
    if (!first || !last) continue;
    for (int cpu = static_cast<int>(*first); cpu <= *last; ++cpu) cpus.push_back(cpu);
  }
  return cpus;
}

std::vector<int> cpus_of_rank(long rank, const std::vector<int>& cpus,
                              const std::vector<std::set<int>>& near, long wanted_cpus) {
  const long ranks = std::ssize(near);
  const long least_cpus = std::max(1L, std::min(wanted_cpus, std::ssize(cpus) / ranks));
  std::vector<int> own;
  std::set<int> taken;
  for (auto other = near.begin(); other != near.end(); ++other) {
    std::vector<int> share = cpus;
    std::erase_if(share, [&](int cpu) { return !other->contains(cpu); });
    share = block_from(share, std::count(near.begin(), other, *other),
                       std::ranges::count(near, *other));
    const bool is_free =
        std::ranges::all_of(share, [&](int cpu) { return taken.insert(cpu).second; });
    if (!is_free || std::ssize(share) < least_cpus) return block_from(cpus, rank, ranks);
    if (other - near.begin() == rank) own = share;
  }
  return own;
}

}  // namespace orrery::real
