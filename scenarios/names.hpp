#pragma once

#include <array>
#include <optional>
#include <span>
#include <string_view>

#include "scenarios/run.hpp"

namespace orrery::scenarios {

/// How the values of an enumeration are spelled, in their order.
template <class Enum>
inline constexpr auto names = nullptr;

template <class... Text>
constexpr auto name_list(Text... text) {
  return std::array<std::string_view, sizeof...(Text)>{text...};
}

template <>
inline constexpr auto names<Origin> = name_list("measured", "predicted", "emulated");
template <>
inline constexpr auto names<Runtime> = name_list("mpi", "starpu", "mpp");
template <>
inline constexpr auto names<Variant> =
    name_list("allgather", "ring", "point_to_point", "bulk_synchronous", "implicit", "explicit",
              "proxy", "llvm");
template <>
inline constexpr auto names<DeviceKind> = name_list("cpu", "gpu");
template <>
inline constexpr auto names<Api> = name_list("hip", "openmp");
template <>
inline constexpr auto names<Mode> = name_list("blocking", "nonblocking", "persistent");
template <>
inline constexpr auto names<Transfer> = name_list("staged", "pipelined", "direct");
template <>
inline constexpr auto names<Direction> = name_list("to_device", "to_host", "between_devices");
template <>
inline constexpr auto names<HeadNode> = name_list("shared", "own");
template <>
inline constexpr auto names<Mapping> = name_list("even", "by_speed");
template <>
inline constexpr auto names<Offload> = name_list("local", "remote");
template <>
inline constexpr auto names<Kind> =
    name_list("stencil", "sparse_solver", "molecular_dynamics", "spectral", "electronic_structure",
              "particle", "sweep", "dense", "lattice", "training", "other");

template <class Enum>
  requires std::is_enum_v<Enum>
constexpr std::string_view name_of(Enum value) {
  return names<Enum>[static_cast<std::size_t>(value)];
}

std::string_view name_of(const Application* application);

/// An argument that takes one of the enumeration's names, by default the first.
template <class Enum>
constexpr Named<Enum> choice_argument(std::string_view name, Role role = Role::option) {
  return {{.name = name, .type = Argument::Type::choice, .role = role, .choices = names<Enum>}};
}

/// The position of `typed` in `known`, ignoring case and separators. Throws InputError with a
/// suggestion; `what` names the column or flag.
std::size_t index_of_name(std::string_view what, std::string_view typed,
                          std::span<const std::string_view> known);

template <class Enum>
Enum value_named(std::string_view what, std::string_view typed) {
  return static_cast<Enum>(index_of_name(what, typed, names<Enum>));
}

}  // namespace orrery::scenarios
