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
    if (piece.run == 0 || offset % piece.period < piece.run)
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

CollectiveCall call_on(CollectiveKind kind, long ranks, long on_node, long bytes) {
  return {kind, Algorithm::automatic,
          NodesOfMembers::of(ranks, [=](long rank) { return rank / on_node; }), bytes};
}

Algorithm chosen(Library library, CollectiveCall call, const Rules& rules = {}) {
  choose_algorithm(call, library, rules);
  return call.algorithm;
}

TEST(Rules, OpenMpi5TakesHanWhereSeveralNodesHaveSeveralRanks) {
  using enum Algorithm;
  EXPECT_EQ(chosen(Library::openmpi5, call_on(allreduce, 512, 64, 4096)), han);
  EXPECT_EQ(chosen(Library::openmpi, call_on(allreduce, 512, 64, 4096)), recursive_doubling);
  for (const long on_node : {1, 512})
    EXPECT_EQ(chosen(Library::openmpi5, call_on(allreduce, 512, on_node, 4096)),
              recursive_doubling);
  EXPECT_EQ(chosen(Library::openmpi5, call_on(alltoall, 512, 64, 8)), bruck);
  EXPECT_EQ(chosen(Library::openmpi5, call_on(allreduce, 100, 64, 8)), han);
  EXPECT_EQ(chosen(Library::openmpi5, call_on(bcast, 100, 64, 8)), knomial);
  // Two nodes of 64, from a root in the middle of the first.
  EXPECT_EQ(chosen(Library::openmpi5, {bcast, automatic, {128, {0, 20, 84}}, 8}), han);
}

TEST(Rules, OpenMpiTellsItsTwoReduceScattersApart) {
  CollectiveCall call = call_on(reduce_scatter, 12, 1, 12 * 524288);
  EXPECT_EQ(chosen(Library::openmpi, call), Algorithm::binomial);
  --call.size;
  EXPECT_EQ(chosen(Library::openmpi, call), Algorithm::recursive_halving);
  call.lists_counts = true;
  call.size = 262144;
  EXPECT_EQ(chosen(Library::openmpi5, call), Algorithm::ring);
  --call.size;
  EXPECT_EQ(chosen(Library::openmpi5, call), Algorithm::recursive_halving);
}

TEST(Rules, MpichsAllgatherCountsAllRanksTogether) {
  // 81920 / 96 is 853.3, and 524288 / 128 is 4096.
  EXPECT_EQ(chosen(Library::mpich, allgather, 96, 853), Algorithm::bruck);
  EXPECT_EQ(chosen(Library::mpich, allgather, 96, 854), Algorithm::ring);
  EXPECT_EQ(chosen(Library::mpich, allgather, 128, 4095), Algorithm::recursive_doubling);
  EXPECT_EQ(chosen(Library::mpich, allgather, 128, 4096), Algorithm::ring);
}

TEST(Rules, AFamilysHoldForItsLibrariesUnlessTheyWereFitted) {
  Rules rules = parse_rules("[openmpi.allreduce]\n1 = 'ring'\n[nccl.bcast]\n1 = 'tree'", "r.toml");
  const CollectiveCall call = call_on(allreduce, 8, 2, 8);
  EXPECT_EQ(chosen(Library::openmpi5, call, rules), Algorithm::ring);
  EXPECT_EQ(chosen(Library::rccl, bcast, 8, 8, rules), Algorithm::tree);
  for (Rule& rule : rules) rule.fitted = true;
  EXPECT_EQ(chosen(Library::openmpi5, call, rules), Algorithm::han);
}

TEST(Rules, AVersionNamesOpenMpi5) {
  EXPECT_EQ(library_named("openmpi", "Open MPI v4.1.4"), Library::openmpi);
  EXPECT_EQ(library_named("openmpi", "Open MPI v5.0.11"), Library::openmpi5);
  EXPECT_EQ(library_named("openmpi", "Open MPI v10.0.0a1"), Library::openmpi5);
  EXPECT_EQ(library_named("openmpi", ""), Library::openmpi);
  EXPECT_EQ(library_named("mpich", "MPICH Version:5.0.1"), Library::mpich);
  EXPECT_EQ(library_named("rccl", "2.21.5"), Library::rccl);
  EXPECT_TRUE(contains(refusal([] { library_named("lam", ""); }), "unknown library"));
}

// The sizes come from each library's own src/graph/tuning.cc, run on sizes 7% apart.
TEST(Rules, NcclAndRcclTurnToARingWhereTheirCostModelsDo) {
  using enum Algorithm;
  struct Turn {
    Library library;
    CollectiveKind kind;
    long nodes;
    long on_node;
    double bytes_per_second;
    Algorithm before;
    long ring_bytes;
  };
  for (const Turn& turn : {Turn{Library::nccl, allreduce, 2, 8, 384e9, tree, 23'308'862},
                           {Library::nccl, allreduce, 16, 8, 384e9, tree, 427'586'040},
                           {Library::nccl, allreduce, 256, 8, 384e9, tree, 15'429'922'172},
                           {Library::nccl, allreduce, 4, 1, 25e9, tree, 23'462},
                           {Library::nccl, allreduce, 16, 1, 25e9, tree, 1'906'870},
                           {Library::nccl, reduce_scatter, 16, 1, 25e9, pat, 6'023'452},
                           {Library::nccl, allgather, 256, 1, 25e9, pat, 144'838'185 / 256},
                           {Library::rccl, allreduce, 2, 8, 384e9, tree, 560'478'075},
                           {Library::rccl, allreduce, 16, 8, 384e9, tree, 3'254'893'992},
                           {Library::rccl, allreduce, 4, 1, 25e9, tree, 136'255}}) {
    CollectiveCall call =
        call_on(turn.kind, turn.nodes * turn.on_node, turn.on_node, turn.ring_bytes);
    call.ring_bytes_per_second = turn.bytes_per_second;
    EXPECT_EQ(chosen(turn.library, call), ring) << turn.ring_bytes;
    call.size = call.size * 100 / 107;
    EXPECT_EQ(chosen(turn.library, call), turn.before) << turn.ring_bytes;
  }
  EXPECT_EQ(chosen(Library::nccl, call_on(allgather, 128, 8, 8)), ring);
  EXPECT_EQ(chosen(Library::rccl, call_on(allgather, 128, 1, 8)), ring);
}

// After NCCL's src/include/collectives.h: as the distance halves, the blocks in a message double.
TEST(Pat, SendsItsLargestMessagesToTheNearestRanks) {
  using Sent = std::vector<std::pair<long, long>>;
  const auto sent_by_root = [](CollectiveKind kind, long size) {
    Sent sent;
    const Phase phase = plan_of({kind, Algorithm::pat, {8, {0}}, size}).at(0);
    for (long turn = 0; turn < phase.turns(); ++turn) {
      phase.deliveries_in_turn(turn, {0, 1}, [&](const Delivery& each) {
        sent.emplace_back(std::min(each.to, 8 - each.to), each.piece.size());
      });
    }
    return sent;
  };
  EXPECT_EQ(sent_by_root(allgather, 10), (Sent{{4, 10}, {2, 20}, {1, 40}}));
  EXPECT_EQ(sent_by_root(reduce_scatter, 80), (Sent{{1, 40}, {2, 20}, {4, 10}}));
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
           {"[mpich.bcast.odd]\n1 = 'ring'", "r.toml:1: unknown condition 'odd'"},
           {"[mpich.bcast]\n1 = { '/ranks' = 'ring' }", "r.toml:2: "},
           {"mpich = 3", "r.toml:1: this must be a table"},
           {"format = 2", "has format 2"},
           {"format = '2'", "has format 2"},
           {"[mpich.bcast\n", "r.toml:1: "}}) {
    EXPECT_TRUE(contains(refusal([&] { parse_rules(text, "r.toml"); }), message)) << text;
  }
}

}  // namespace
}  // namespace orrery::scenarios
