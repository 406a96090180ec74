#include "nbody/program/snapshot.hpp"

#include "tests/fuzz/fuzzer.hpp"

void orrery::fuzzing::check(const std::string& input) {
  const auto snapshot = accepted([&] { return nbody::parse_snapshot(input, "bodies.csv"); });
  if (!snapshot) return;
  require(nbody::parse_snapshot(snapshot_text(*snapshot), "bodies.csv") == *snapshot,
          "a snapshot reads back bit for bit");
}
