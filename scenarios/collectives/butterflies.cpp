#include "scenarios/collectives/butterflies.hpp"

#include <bit>
#include <optional>

#include "scenarios/collectives/shifts.hpp"

namespace orrery::scenarios {
namespace {

/// Places the largest power of two of the members at the corners of a hypercube. Each spare member
/// is paired with one of those.
class Cube {
 public:
  /// Which member of a pair takes part on behalf of both.
  enum class Keeps : std::uint8_t { odd, even, lower_half };

  Cube(long members, Keeps keeps)
      : corners_(static_cast<long>(std::bit_floor<unsigned long>(members))),
        pairs_(members - corners_),
        keeps_(keeps) {}

  long dimensions() const { return std::countr_zero<unsigned long>(corners_); }

  /// The first of the members that a corner represents, if paired members are neighbours.
  long first_member(long corner) const { return corner + std::min(corner, pairs_); }

  /// One round in which each spare member and its partner at a corner exchange `messages`.
  template <class Messages>
  Phase between_pairs(const Messages& messages) const {
    return {std::min(pairs_, 1L), [*this, messages](long, long, Range, const Deliver& deliver) {
              for (long corner = 0; corner < pairs_; ++corner) {
                const long kept = member_at(corner);
                messages(keeps_ == Keeps::lower_half ? kept + corners_ : kept ^ 1, kept, deliver);
              }
            }};
  }

  Phase hand_over(long length) const {
    return between_pairs([=](long spare, long kept, const Deliver& deliver) {
      deliver({spare, kept, {{0, length}}, true});
    });
  }

  Phase hand_back(long length) const {
    return between_pairs([=](long spare, long kept, const Deliver& deliver) {
      deliver({kept, spare, {{0, length}}});
    });
  }

  /// One round per dimension. A corner sends `piece(corner, dimension)`, unless that is nullopt.
  template <class PieceOf>
  Phase across(bool ascending, bool combines, const PieceOf& piece) const {
    return {.rounds = dimensions(),
            .deliveries =
                [=, *this](long round, long /*segment*/, Range senders, const Deliver& deliver) {
                  const long dimension = ascending ? round : dimensions() - 1 - round;
                  for (long from = senders.first; from < senders.end; ++from) {
                    const long corner = corner_of(from);
                    if (member_at(corner) != from) continue;
                    const std::optional<Piece> sent = piece(corner, dimension);
                    if (sent) deliver({from, member_at(corner ^ 1L << dimension), *sent, combines});
                  }
                },
            .symmetry = Phase::exchange};
  }

 private:
  long member_at(long corner) const {
    if (keeps_ == Keeps::lower_half) return corner;
    return first_member(corner) + (corner < pairs_ && keeps_ == Keeps::odd ? 1 : 0);
  }

  long corner_of(long member) const {
    if (keeps_ == Keeps::lower_half) return member % corners_;
    return member < 2 * pairs_ ? member / 2 : member - pairs_;
  }

  long corners_;
  long pairs_;
  Keeps keeps_;
};

/// The piece that a corner keeps after halving the vector in dimensions 0 to `last_dimension`.
Piece half_kept(long length, long corner, long last_dimension) {
  Range range{0, length};
  for (long dimension = 0; dimension <= last_dimension; ++dimension) {
    const long middle = range.first + range.size() / 2;
    ((corner >> dimension & 1) == 0 ? range.end : range.first) = middle;
  }
  return {range};
}

/// Each spare member and its partner first share the work of combining their two vectors.
Plan reduce_scatter_unordered(const Cube& cube, long length) {
  const Piece lower{{0, length / 2}};
  const Piece upper{{length / 2, length}};
  return {cube.between_pairs([=](long spare, long kept, const Deliver& deliver) {
            deliver({spare, kept, lower, true});
            deliver({kept, spare, upper, true});
          }),
          cube.between_pairs([=](long spare, long kept, const Deliver& deliver) {
            deliver({spare, kept, upper});
          }),
          cube.across(true, true, [=](long corner, long dimension) {
            return half_kept(length, corner ^ 1L << dimension, dimension);
          })};
}

Plan combine_by_doubling(const Cube& cube, long length) {
  return {cube.hand_over(length),
          cube.across(true, true, [=](long, long) { return Piece{{0, length}}; }),
          cube.hand_back(length)};
}

}  // namespace

Plan barrier_by_doubling(long members) {
  return combine_by_doubling({members, Cube::Keeps::lower_half}, 0);
}

Plan allreduce_by_doubling(long members, long length) {
  return combine_by_doubling({members, Cube::Keeps::odd}, length);
}

Plan allreduce_by_rabenseifner(long members, long length) {
  const Cube cube(members, Cube::Keeps::even);
  Plan plan = reduce_scatter_unordered(cube, length);
  plan.push_back(cube.across(false, false, [=](long corner, long dimension) {
    return half_kept(length, corner, dimension);
  }));
  plan.push_back(cube.hand_back(length));
  return plan;
}

Plan reduce_by_rabenseifner(long members, long length) {
  const Cube cube(members, Cube::Keeps::even);
  Plan plan = reduce_scatter_unordered(cube, length);
  plan.push_back(cube.across(false, false, [=](long corner, long dimension) {
    return corner >> dimension == 1 ? std::optional(half_kept(length, corner, dimension))
                                    : std::nullopt;
  }));
  plan.back().symmetry = Phase::none;
  return plan;
}

Plan reduce_scatter_by_halving(const Blocks& blocks) {
  const Cube cube(blocks.count(), Cube::Keeps::odd);
  return {cube.hand_over(blocks.length()),
          cube.across(false, true,
                      [=](long corner, long dimension) {
                        const long theirs = (corner >> dimension ^ 1) << dimension;
                        const long first = cube.first_member(theirs);
                        return blocks.from(first,
                                           cube.first_member(theirs + (1L << dimension)) - first);
                      }),
          cube.between_pairs([=](long spare, long kept, const Deliver& deliver) {
            deliver({kept, spare, blocks.from(spare)});
          })};
}

Plan spread_by_doubling(const Blocks& blocks) {
  const long members = blocks.count();
  if (std::has_single_bit<unsigned long>(members)) return {allgather_by_doubling(blocks)};
  Plan plan;
  for (long half = 1; half < members; half *= 2) {
    const auto held_by = [=](long member) {
      const long first = member / half * half;
      return blocks.from(first, std::min(half, members - first));
    };
    plan.push_back({1, [=](long, long, Range, const Deliver& deliver) {
                      for (long from = 0; from < members; ++from) {
                        if ((from ^ half) < members) deliver({from, from ^ half, held_by(from)});
                      }
                    }});
    // In the last pair of halves, only the first `served` members had a partner. They pass on what
    // they got by recursive halving.
    const long first = members / (2 * half) * (2 * half);
    const long served = members - half - first;
    for (long distance = half / 2; distance > 0 && served > 0; distance /= 2) {
      plan.push_back({1, [=](long, long, Range, const Deliver& deliver) {
                        for (long from = first; from < first + half; ++from) {
                          const long place = from % (2 * distance);
                          if (place < std::min(distance, served) && place + distance >= served)
                            deliver({from, from + distance, held_by(first + half)});
                        }
                      }});
    }
  }
  return plan;
}

Phase allgather_by_doubling(const Blocks& blocks) {
  if (!std::has_single_bit<unsigned long>(blocks.count())) return allgather_by_bruck(blocks);
  return Cube(blocks.count(), Cube::Keeps::odd)
      .across(true, false, [=](long corner, long dimension) {
        return blocks.from(corner >> dimension << dimension, 1L << dimension);
      });
}

}  // namespace orrery::scenarios
