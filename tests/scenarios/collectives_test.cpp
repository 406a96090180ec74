#include <random>

#include <fmt/format.h>

#include "scenarios/collectives/rules.hpp"
#include "support/random.hpp"
#include "tests/harness.hpp"

namespace orrery::scenarios {
namespace {

using namespace orrery::testing;
using enum CollectiveKind;

/// Sums wrap round, and a term that is lost or added twice changes them.
using Vector = std::vector<std::uint64_t>;

std::uint64_t input(long member, long index) { return hashed({member, index}); }

std::vector<long> places_of(const Piece& piece, long length) {
  std::vector<long> places;
  for (long offset = 0; offset < piece.range.size(); ++offset) {
    if (piece.run == 0 || offset / piece.run % 2 == 0)
      places.push_back((piece.range.first + offset) % length);
  }
  return places;
}

std::vector<Vector> vectors_at_the_start(const CollectiveCall& call) {
  const long members = call.nodes.members();
  const long length = vector_size(call.kind, call.size, members);
  std::vector vectors(members, Vector(length));
  for (long member = 0; member < members; ++member) {
    for (long index = 0; index < input_size(call.kind, call.size, members, member); ++index) {
      const long shift = call.kind == allgather  ? member
                         : call.kind == alltoall ? members - member
                                                 : 0;
      vectors[member][(index + shift * call.size) % length] = input(member, index);
    }
  }
  return vectors;
}

/// All messages of a turn leave before any arrives.
void perform(const Plan& plan, std::vector<Vector>& vectors) {
  for (const Phase& phase : plan) {
    for (long turn = 0; turn < phase.turns(); ++turn) {
      const std::vector<Vector> before = vectors;
      phase.deliveries_in_turn(turn, {0, std::ssize(vectors)}, [&](const Delivery& delivery) {
        Vector& target = vectors.at(delivery.to);
        for (const long place : places_of(delivery.piece, std::ssize(target)))
          target[place] = (delivery.combines ? target[place] : 0) + before.at(delivery.from)[place];
      });
    }
  }
}

/// By the MPI standard's definitions.
std::uint64_t right_value(const CollectiveCall& call, long member, long index) {
  const long members = call.nodes.members();
  if (call.kind == bcast) return input(0, index);
  if (call.kind == allgather) return input(index / call.size, index % call.size);
  if (call.kind == alltoall)
    return input((member - index / call.size + members) % members,
                 member * call.size + index % call.size);
  std::uint64_t sum = 0;
  for (long other = 0; other < members; ++other) sum += input(other, index);
  return sum;
}

bool delivers(const CollectiveCall& call) {
  std::vector<Vector> vectors = vectors_at_the_start(call);
  perform(plan_of(call), vectors);
  long checked = 0;
  for (long member = 0; member < call.nodes.members(); ++member) {
    const Range result = result_range(call.kind, call.size, call.nodes.members(), member);
    for (long index = result.first; index < result.end; ++index, ++checked) {
      if (vectors[member][index] != right_value(call, member, index)) return false;
    }
  }
  return checked >= call.size || call.nodes.members() == 1;
}

/// Nobody may leave a barrier before it has heard, through whomever, from everybody.
bool synchronises(const CollectiveCall& call) {
  const long members = call.nodes.members();
  std::vector<std::uint64_t> heard;
  for (long member = 0; member < members; ++member) heard.push_back(1UL << member);
  for (const Phase& phase : plan_of(call)) {
    for (long turn = 0; turn < phase.turns(); ++turn) {
      const std::vector<std::uint64_t> before = heard;
      phase.deliveries_in_turn(turn, {0, members}, [&](const Delivery& delivery) {
        heard.at(delivery.to) |= before.at(delivery.from);
      });
    }
  }
  return std::ranges::count(heard, (1UL << members) - 1) == members;
}

class Algorithms : public ::testing::TestWithParam<std::string_view> {};

INSTANTIATE_TEST_SUITE_P(, Algorithms, ::testing::ValuesIn(names<CollectiveKind>),
                         [](const auto& each) { return std::string(each.param); });

TEST_P(Algorithms, DeliverTheRightDataOnOneTo33Ranks) {
  const auto kind = value_named<CollectiveKind>("collective", GetParam());
  std::mt19937 random(13);
  for (const Algorithm algorithm : algorithms_for(kind)) {
    for (long members = 1; members <= 33; ++members) {
      // Fewer elements than members, a count that does not divide, and several segments.
      const bool in_parts = vector_size(kind, 1, 2) > 1;
      for (const long size : {1L, in_parts ? 2 : members + 3, in_parts ? 3 : 3 * members}) {
        long node = 0;
        std::vector<long> node_of(members);
        for (long& own : node_of) own = node += random() % 3 == 0 ? 1 : 0;
        const CollectiveCall call{
            kind, algorithm,
            NodesOfMembers::of(members, [&](long member) { return node_of[member]; }),
            kind == barrier ? 0 : size, segment_bytes / 16};
        ASSERT_TRUE(kind == barrier ? synchronises(call) : delivers(call))
            << name_of(algorithm) << " on " << members << " ranks, with " << size << " elements";
      }
    }
  }
}

Algorithm chosen(Library library, CollectiveKind kind, long ranks, long bytes,
                 const Rules& rules = {}) {
  CollectiveCall call{kind, Algorithm::automatic, {ranks, {0}}, bytes};
  choose_algorithm(call, library, rules);
  return call.algorithm;
}

TEST(Rules, TheShippedOnesChooseForEveryCall) {
  for (const std::string_view library : names<Library>) {
    for (const std::string_view name : names<CollectiveKind>) {
      const auto kind = value_named<CollectiveKind>("collective", name);
      for (const long ranks : {1, 3, 100, 1 << 20}) {
        for (const long bytes : {0, 1000, 1 << 30}) {
          EXPECT_EQ(std::ranges::count(
                        algorithms_for(kind),
                        chosen(value_named<Library>("library", library), kind, ranks, bytes)),
                    1)
              << library << ' ' << name;
        }
      }
    }
  }
}

TEST(Rules, AUsersOwnHoldFromTheirRanksAndSizesOn) {
  const Rules rules = parse_rules(R"([OpenMPI.AllReduce]
8 = { 0 = "Linear", "2^10" = "ring" }
64 = "two-level"
)",
                                  "mine.toml");
  EXPECT_EQ(chosen(Library::openmpi, allreduce, 8, 1023, rules), Algorithm::linear);
  EXPECT_EQ(chosen(Library::openmpi, allreduce, 63, 1024, rules), Algorithm::ring);
  EXPECT_EQ(chosen(Library::openmpi, allreduce, 64, 1024, rules), Algorithm::two_level);
  EXPECT_EQ(chosen(Library::openmpi, allreduce, 7, 8, rules), Algorithm::recursive_doubling);
  EXPECT_EQ(chosen(Library::nccl, allreduce, 8, 8, rules), Algorithm::ring);
}

TEST(Rules, BadOnesAreRefusedWithTheirLine) {
  for (const auto& [text, message] : std::vector<std::pair<std::string, std::string>>{
           {"\n[openmpi.alltoall]\n1 = 'ring'", "r.toml:3: alltoall has no algorithm ring; use"},
           {"[openmpi.gather]\n1 = 'ring'", "r.toml:1: "},
           {"[lam.bcast]\n1 = 'ring'", "openmpi"},
           {"[mpich.bcast]\nmany = 'ring'", "r.toml:2: "},
           {"[mpich.bcast]\n1 = { 0 = 7 }", "r.toml:2: an algorithm is a name in quotes"},
           {"[mpich.bcast]\n1 = { 1024 = 'ring', '2^10' = 'tree' }", "two rules"},
           {"mpich = 3", "r.toml:1: this must be a table"},
           {"format = 2", "has format 2"},
           {"format = '2'", "has format 2"},
           {"[mpich.bcast\n", "r.toml:1: "}}) {
    EXPECT_TRUE(contains(refusal([&] { parse_rules(text, "r.toml"); }), message)) << text;
  }
}

}  // namespace
}  // namespace orrery::scenarios
