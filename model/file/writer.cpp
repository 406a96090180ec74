// Writes a model file.

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "model/file/names.hpp"
#include "model/model.hpp"
#include "scenarios/table/columns.hpp"

namespace orrery::model {
namespace {

using OrderedJson = nlohmann::ordered_json;

std::string compact(const OrderedJson& json) {
  return json.dump(-1, ' ', false, OrderedJson::error_handler_t::replace);
}

OrderedJson json_of(const Parameters& parameters) {
  auto list = OrderedJson::array();
  for (const Parameter& parameter : parameters.all()) {
    list.push_back({{"name", parameter.name},
                    {"value", parameter.value},
                    {"unit", parameter.unit},
                    {"log_sd", parameter.log_sd},
                    {"kind", kind_names[static_cast<std::size_t>(parameter.kind)]},
                    {"origin", origin_names[parameter.fitted ? 1 : 0]}});
  }
  return list;
}

OrderedJson json_of(const Observation& observation) {
  OrderedJson json({{"run", scenarios::to_settings(observation.run)},
                    {"measured_seconds", observation.measured_seconds},
                    {"simulated_seconds", observation.simulated_seconds},
                    {"throughput_share", observation.throughput_share},
                    {"messages", observation.messages}});
  if (observation.disturbed) json["disturbed"] = true;
  if (observation.log_disturbance > 0) json["log_disturbance"] = observation.log_disturbance;
  if (observation.beaten_wire_seconds > 0)
    json["beaten_wire_seconds"] = observation.beaten_wire_seconds;
  if (observation.beaten_peak_seconds > 0)
    json["beaten_peak_seconds"] = observation.beaten_peak_seconds;
  for (const auto& [name, seconds] : observation.phase_seconds)
    json["phases"].push_back({{"name", name}, {"measured_seconds", seconds}});
  return json;
}

/// One line for each member, and for each object in a list, so that models diff and edit well.
std::string laid_out(const OrderedJson& document) {
  std::string text;
  for (const auto& [key, value] : document.items()) {
    text += fmt::format("{}\n  \"{}\": ", text.empty() ? "{" : ",", key);
    if (!value.is_array() || value.empty() || !value.front().is_object()) {
      text += compact(value);
      continue;
    }
    for (const auto& item : value)
      text += (&item == &value.front() ? "[\n    " : ",\n    ") + compact(item);
    text += "\n  ]";
  }
  return text + "\n}\n";
}

}  // namespace

const FileKind model_kind{"a model", [](std::string_view text) {
                            return text.starts_with('{') &&
                                   text.find(R"("core_flops_per_second":)") !=
                                       std::string_view::npos;
                          }};

std::string model_text(const Model& model) {
  auto runs = OrderedJson::array();
  for (const Observation& observation : model.observations) runs.push_back(json_of(observation));
  OrderedJson document(
      {{"format", model_format},
       {"checksum", blank_checksum},
       {"description", model.description},
       {"machine", model.machine},
       {"program", model.costs.program},
       {"api", scenarios::name_of(model.costs.api)},
       {"core_flops_per_second", model.costs.core_flops_per_second},
       {"gpu_flops_per_second", model.costs.gpu_flops_per_second},
       {"network_breaks_bytes", model.costs.network_breaks_bytes},
       {"memory_breaks_bytes", model.costs.memory_breaks_bytes},
       {"parameters", json_of(model.costs.parameters)},
       {"platform", model.platform.xml()},
       {"covariance", {{"names", model.covariance.names}, {"values", model.covariance.values}}},
       {"runs", runs}});
  if (!model.power.all().empty()) document["power"] = json_of(model.power);
  for (const scenarios::Described& application : model.applications) {
    document["applications"].push_back(
        {{"file", application->file_name()}, {"text", application->text()}});
  }
  for (const auto& [name, value] : model.ceilings)
    document["ceilings"].push_back({{"name", name}, {"value", value}});
  for (const auto& [family, phases] : model.phase_sums)
    document["phase_sums"].push_back({{"family", family}, {"phases", phases}});
  for (const scenarios::Rule& rule : model.costs.rules) {
    document["rules"].push_back({{"library", name_of(rule.library)},
                                 {"collective", name_of(rule.kind)},
                                 {"from_ranks", rule.from_ranks},
                                 {"from_bytes", rule.from_bytes},
                                 {"algorithm", name_of(rule.algorithm)},
                                 {"origin", origin_names[rule.fitted ? 1 : 0]}});
    if (rule.condition != scenarios::Condition::always)
      document["rules"].back()["condition"] = name_of(rule.condition);
    if (rule.scaled != scenarios::Scaled::no)
      document["rules"].back()["scaled"] = name_of(rule.scaled);
  }
  if (const auto& score = model.validation) {
    document["validation"] = {
        {"runs", score->runs}, {"mean_error", score->mean_error}, {"coverage", score->coverage}};
  }
  return sealed(laid_out(document));
}

}  // namespace orrery::model
