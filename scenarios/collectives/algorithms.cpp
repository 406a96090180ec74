#include "scenarios/collectives/algorithms.hpp"

#include <fmt/ranges.h>

#include "scenarios/collectives/butterflies.hpp"
#include "scenarios/collectives/han.hpp"
#include "scenarios/collectives/shifts.hpp"
#include "support/require.hpp"

namespace orrery::scenarios {
namespace {

using enum Algorithm;
using enum CollectiveKind;

long segments_of(const CollectiveCall& call) {
  return std::max(1L, (call.size * call.element_bytes + segment_bytes - 1) / segment_bytes);
}

Tree tree_of(Algorithm algorithm, long members) {
  switch (algorithm) {
    case linear:
      return flat_tree(members);
    case binomial_doubling:
      return with_children_together(doubling_tree(members), 2);
    case knomial:
      return with_children_together(knomial_tree(members, 4), 4);
    case binary:
      return binary_tree(members);
    case tree:
      return in_order_tree(members, false);
    case chain:
    case ring:
      return chain_tree(members);
    default:
      return knomial_tree(members, 2);
  }
}

/// Reduces up a tree, broadcasts down it, or does both.
Plan along_a_tree(const CollectiveCall& call) {
  const Tree shape = tree_of(call.algorithm, call.nodes.members());
  const long segments = call.algorithm == ring || call.algorithm == tree ? segments_of(call) : 1;
  Plan plan;
  if (call.kind != bcast) plan.push_back(reduce_along(shape, call.size, segments));
  if (call.kind != reduce) plan.push_back(broadcast_along(shape, call.size, segments));
  return plan;
}

Phase allgather_phase(Algorithm algorithm, const Blocks& blocks) {
  if (algorithm == ring) return allgather_round_a_ring(blocks);
  if (algorithm == linear) return allgather_at_once(blocks);
  if (algorithm == pat) return allgather_by_pat(blocks);
  return algorithm == bruck ? allgather_by_bruck(blocks) : allgather_by_doubling(blocks);
}

Plan reduce_scatter_plan(Algorithm algorithm, const Blocks& blocks) {
  if (algorithm == ring) return {reduce_scatter_round_a_ring(blocks)};
  if (algorithm == pairwise) return {reduce_scatter_pairwise(blocks)};
  if (algorithm == pat) return {reduce_scatter_by_pat(blocks)};
  if (algorithm == recursive_halving) return reduce_scatter_by_halving(blocks);
  const Tree flat = flat_tree(blocks.count());
  return {reduce_along(knomial_tree(blocks.count(), 2), blocks.length()),
          {flat.levels, [=](long round, long, Range, const Deliver& deliver) {
             flat.edges(round,
                        [&](long root, long child) { deliver({root, child, blocks.from(child)}); });
           }}};
}

/// Handles every algorithm except `two_level` and `han`.
Plan plan_on_one_level(const CollectiveCall& call) {
  const Algorithm algorithm = call.algorithm;
  const long members = call.nodes.members();
  const Blocks blocks(vector_size(call.kind, call.size, members), members);
  switch (call.kind) {
    case barrier:
      if (algorithm == recursive_doubling) return barrier_by_doubling(members);
      if (algorithm == bruck) return {disseminate(members)};
      break;
    case bcast:
      if (algorithm == scatter_ring)
        return {scatter_binomially(blocks), allgather_round_a_ring(blocks)};
      if (algorithm == scatter_allgather) {
        Plan plan = spread_by_doubling(blocks);
        plan.insert(plan.begin(), scatter_binomially(blocks));
        return plan;
      }
      break;
    case reduce:
      if (algorithm == rabenseifner) return reduce_by_rabenseifner(members, call.size);
      break;
    case allreduce:
      if (algorithm == recursive_doubling) return allreduce_by_doubling(members, call.size);
      if (algorithm == rabenseifner) return allreduce_by_rabenseifner(members, call.size);
      if (algorithm == tree)
        return {allreduce_by_double_tree(call.nodes, call.size, segments_of(call))};
      if (algorithm != ring) break;
      return {reduce_scatter_round_a_ring(blocks, 1), allgather_round_a_ring(blocks, 1)};
    case reduce_scatter:
      return reduce_scatter_plan(algorithm, blocks);
    case allgather:
      return {allgather_phase(algorithm, call.parts.value_or(blocks))};
    case alltoall:
      if (algorithm == bruck) return {alltoall_by_bruck(members, call.size)};
      return {alltoall_directly(members, call.size,
                                algorithm == linear ? Phase::at_once : Phase::alike)};
  }
  return along_a_tree(call);
}

Plan plan_between_nodes(const CollectiveCall& call) {
  const NodesOfMembers& nodes = call.nodes;
  if (call.kind == allgather)
    return {allgather_phase(algorithm_between_nodes(call), nodes.blocks_of(call.size))};
  return plan_on_one_level({call.kind,
                            algorithm_between_nodes(call),
                            {nodes.count(), {0}},
                            call.size,
                            call.element_bytes});
}

Plan plan_on_two_levels(const CollectiveCall& call) {
  const NodesOfMembers& nodes = call.nodes;
  const Tree inside = knomial_tree(nodes.most_members(), 2);
  const long length = vector_size(call.kind, call.size, nodes.members());
  Plan plan;
  if (call.kind == allgather) {
    plan.push_back(gather_on_every_node(nodes, call.size));
  } else if (call.kind != bcast) {
    plan.push_back(on_every_node(reduce_along(inside, length), nodes));
  }
  for (const Phase& phase : plan_between_nodes(call)) plan.push_back(among_leaders(phase, nodes));
  if (call.kind != reduce) plan.push_back(on_every_node(broadcast_along(inside, length), nodes));
  return plan;
}

}  // namespace

std::span<const Algorithm> algorithms_for(CollectiveKind kind) {
  static const std::array<std::vector<Algorithm>, names<CollectiveKind>.size()> lists{{
      {linear, binomial, recursive_doubling, bruck, two_level, han},
      {linear, binomial, binomial_doubling, knomial, binary, chain, scatter_allgather, scatter_ring,
       ring, tree, two_level, han},
      {linear, binomial, binary, chain, rabenseifner, ring, tree, two_level, han},
      {linear, binomial, recursive_doubling, rabenseifner, ring, tree, two_level, han},
      {binomial, recursive_halving, ring, pairwise, pat},
      {linear, recursive_doubling, bruck, ring, two_level, han, pat},
      {linear, bruck, pairwise},
  }};
  return lists[static_cast<std::size_t>(kind)];
}

void require_algorithm(CollectiveKind kind, Algorithm algorithm) {
  std::vector<std::string_view> known;
  for (const Algorithm each : algorithms_for(kind)) known.push_back(name_of(each));
  require(algorithm == automatic || std::ranges::count(algorithms_for(kind), algorithm) > 0,
          "{} has no algorithm {}; use auto, {}", name_of(kind), name_of(algorithm),
          fmt::join(known, ", "));
}

Plan plan_of(const CollectiveCall& call) {
  Plan plan = call.algorithm == two_level ? plan_on_two_levels(call)
              : call.algorithm == han     ? plan_by_han(call)
                                          : plan_on_one_level(call);
  std::erase_if(plan, [](const Phase& phase) { return phase.rounds == 0; });
  return plan;
}

long input_size(CollectiveKind kind, long size, long members, long member) {
  if (kind == bcast && member > 0) return 0;
  return kind == alltoall ? size * members : size;
}

Range result_range(CollectiveKind kind, long size, long members, long member) {
  if (kind == reduce_scatter) return Blocks(size, members).from(member).range;
  const bool has_none = kind == reduce ? member > 0 : kind == bcast && member == 0;
  return {0, has_none ? 0 : vector_size(kind, size, members)};
}

// The thresholds are MPICH's.
Algorithm algorithm_between_nodes(const CollectiveCall& call) {
  const long bytes = call.size * call.element_bytes;
  const bool is_long = vector_size(call.kind, bytes, call.nodes.members()) >= 512L << 10;
  if (call.kind == barrier) return bruck;
  if (call.kind == allgather) return is_long ? ring : recursive_doubling;
  if (call.kind == bcast) {
    if (bytes < 12L << 10 || call.nodes.count() < 8) return binomial;
    return is_long ? scatter_ring : scatter_allgather;
  }
  return bytes > 2048 ? rabenseifner : call.kind == reduce ? binomial : recursive_doubling;
}

}  // namespace orrery::scenarios
