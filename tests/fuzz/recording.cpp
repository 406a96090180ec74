#include "scenarios/recording/loop.hpp"
#include "scenarios/recording/matching.hpp"
#include "scenarios/recording/writer.hpp"
#include "support/text.hpp"
#include "tests/fuzz/fuzzer.hpp"

// The input is tried as a manifest, as one rank's file, and as the plain blocks of several ranks,
// since no mutation would get past a checksum. Those are set apart by the bytes 255 and 254.
void orrery::fuzzing::check(const std::string& input) {
  using namespace recording;
  if (const auto manifest = accepted([&] { return parse_manifest(input, "recording.json"); }))
    require(parse_manifest(manifest_text(*manifest), "again").sizes == manifest->sizes,
            "a manifest reads back");
  accepted([&] { return parse_ranks("as it is", std::vector{input}); });

  std::vector<std::string> files;
  for (const std::string& rank : split(input, '\xff')) {
    std::string& file = files.emplace_back(first_line());
    for (const std::string& block : split(rank, '\xfe')) file += packed_block(block);
  }
  const auto whole = accepted([&] { return parse_ranks("packed", files); });
  if (!whole) return;
  if (const std::optional<Loop> loop = find_loop(*whole)) {
    const std::vector<std::int32_t>& ticks = loop->ranks.at(loop->rank).ticks;
    require(std::ssize(ticks) == loop->steps &&
                ticks.back() + 1 < std::ssize(whole->ranks[loop->rank].events),
            "a loop ticks in each step, and before the end");
  }
  const auto matching = accepted([&] { return match(*whole, 100); });
  if (!matching) return;
  std::vector<std::size_t> stages(whole->ranks.size() + whole->streams.size());
  for (const Turn& turn : matching->turns) stages.at(turn.lane) = turn.stages;
  for (std::size_t rank = 0; rank < whole->ranks.size(); ++rank)
    require(stages[rank] == 2 * whole->ranks[rank].events.size(), "every rank gets to its end");
  for (std::size_t lane = whole->ranks.size(); const Stream& stream : whole->streams) {
    require(stages[lane++] == 2 * stream.entries.size(), "every stream gets to its end");
    for (const Queued& entry : stream.entries)
      require(std::min({entry.launch_seconds, entry.gap_seconds, entry.seconds}) >= 0,
              "no time is negative");
  }
}
