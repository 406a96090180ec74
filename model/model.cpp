#include "model/model.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "model/costs/parameter_names.hpp"
#include "scenarios/described/in_use.hpp"
#include "scenarios/names.hpp"
#include "scenarios/table/columns.hpp"
#include "scenarios/table/numbers.hpp"
#include "support/error.hpp"
#include "support/files.hpp"
#include "support/installed.hpp"
#include "support/require.hpp"
#include "support/statistics.hpp"

namespace orrery::model {
namespace {

// The type for reading sorts an object's members, since keeping their order takes quadratic time.
using Json = nlohmann::json;
using OrderedJson = nlohmann::ordered_json;

constexpr auto kind_names = scenarios::name_list("cost", "bottleneck", "efficiency", "size");
constexpr auto origin_names = scenarios::name_list("assumed", "fitted");
constexpr int max_nesting = 8;

/// The members that have been read.
using Visited = std::set<const Json*>;

/// A JSON value with its path in the document, so that an error can name the place.
class Field {
 public:
  Field(const Json& json, std::string path, Visited& visited)
      : json_(json), path_(std::move(path)), visited_(visited) {}

  Field operator[](const std::string& key) const {
    if (!json_.is_object() || !json_.contains(key))
      refuse(fmt::format("an object with \"{}\"", key));
    visited_.insert(&json_[key]);
    return {json_[key], path_ + "/" + key, visited_};
  }

  bool has(const std::string& key) const { return json_.contains(key); }

  bool flag() const {
    if (!json_.is_boolean()) refuse("true or false");
    return json_.get<bool>();
  }

  std::vector<Field> items() const {
    if (!json_.is_array()) refuse("a list");
    std::vector<Field> fields;
    for (const Json& item : json_)
      fields.emplace_back(item, fmt::format("{}/{}", path_, fields.size()), visited_);
    return fields;
  }

  std::vector<Field> optional_items(const std::string& key) const {
    return has(key) ? (*this)[key].items() : std::vector<Field>();
  }

  std::string text() const {
    if (!json_.is_string()) refuse("text");
    return json_.get<std::string>();
  }

  double number(double lowest, double highest) const {
    if (json_.is_number() && json_ >= lowest && json_ <= highest) return json_.get<double>();
    refuse(fmt::format("a number from {:g} to {:g}", lowest, highest));
  }

  double positive() const { return number(1e-30, 1e15); }

  std::size_t choice(std::span<const std::string_view> names) const {
    return scenarios::index_of_name(path_, text(), names);
  }

  /// Appends the paths of the members, at any depth, that were never read.
  void list_unread(std::vector<std::string>& paths) const {
    if (!json_.is_structured()) return;
    for (const auto& [key, value] : json_.items()) {
      if (json_.is_object() && !visited_.contains(&value)) {
        paths.push_back(path_ + "/" + key);
      } else if (value.is_structured()) {
        Field(value, path_ + "/" + key, visited_).list_unread(paths);
      }
    }
  }

  [[noreturn]] void refuse(const std::string& expected) const {
    throw InputError(fmt::format("{} must be {}; correct it, or run orrery fit again",
                                 path_.empty() ? "a model" : path_, expected));
  }

 private:
  const Json& json_;
  std::string path_;
  Visited& visited_;
};

std::vector<long> breaks_of(const Field& list) {
  std::vector<long> breaks;
  for (const Field& item : list.items()) {
    breaks.push_back(static_cast<long>(item.number(breaks.empty() ? 1 : breaks.back() + 1, 1e15)));
    if (breaks.size() > 64) list.refuse("at most 64 sizes");
  }
  return breaks;
}

Parameter parameter_of(const Field& field) {
  const auto kind = static_cast<ParameterKind>(field["kind"].choice(kind_names));
  const double lowest = kind == ParameterKind::size         ? 1
                        : kind == ParameterKind::efficiency ? 1e-12
                                                            : 0;
  return {field["name"].text(),
          field["unit"].text(),
          field["value"].number(lowest, 1e15),
          field["log_sd"].number(0, 20),
          kind,
          field["origin"].choice(origin_names) == 1};
}

Observation observation_of(const Field& field) {
  std::vector<std::string> settings;
  for (const Field& setting : field["run"].items()) settings.push_back(setting.text());
  Observation observation{.run = scenarios::from_settings(settings),
                          .simulated_seconds = field["simulated_seconds"].positive(),
                          .throughput_share = field["steady_share"].number(0, 1),
                          .disturbed = field.has("disturbed") && field["disturbed"].flag()};
  for (const Field& seconds : field["measured_seconds"].items())
    observation.measured_seconds.push_back(seconds.positive());
  if (observation.measured_seconds.empty()) field["measured_seconds"].refuse("at least one time");
  if (field.has("messages")) observation.messages = field["messages"].number(0, 1e30);
  if (field.has("beaten_wire_seconds"))
    observation.beaten_wire_seconds = field["beaten_wire_seconds"].positive();
  if (field.has("beaten_peak_seconds"))
    observation.beaten_peak_seconds = field["beaten_peak_seconds"].positive();
  for (const Field& phase : field.optional_items("phases")) {
    for (const Field& seconds : phase["measured_seconds"].items())
      observation.phase_seconds[phase["name"].text()].push_back(seconds.number(0, 1e15));
  }
  return observation;
}

scenarios::Rule rule_of(const Field& field) {
  using namespace scenarios;
  const Rule rule{static_cast<Library>(field["library"].choice(names<Library>)),
                  static_cast<CollectiveKind>(field["collective"].choice(names<CollectiveKind>)),
                  static_cast<long>(field["from_ranks"].number(1, 1e15)),
                  static_cast<long>(field["from_bytes"].number(0, 2e15)),
                  static_cast<Algorithm>(field["algorithm"].choice(names<Algorithm>)),
                  field["origin"].choice(origin_names) == 1};
  require_algorithm(rule.kind, rule.algorithm);
  return rule;
}

Covariance covariance_of(const Field& field) {
  Covariance covariance;
  for (const Field& name : field["names"].items()) covariance.names.push_back(name.text());
  for (const Field& value : field["values"].items())
    covariance.values.push_back(value.number(-400, 400));
  if (covariance.values.size() != covariance.names.size() * covariance.names.size()) {
    field["values"].refuse("a square matrix over the names");
  }
  return covariance;
}

void add_parameter(const Parameter& parameter, const std::optional<std::string>& doubt,
                   Parameters& all, std::vector<std::string>& warnings) {
  if (doubt) warnings.push_back(fmt::format("parameter {:.80}: {}", parameter.name, *doubt));
  if (all.find(parameter.name) != nullptr)
    warnings.push_back(fmt::format(
        "parameter {:.80} is given twice, and the last value is used; remove one", parameter.name));
  all.set(parameter);
}

Model model_of(const Field& root) {
  scenarios::check_format("model", fmt::to_string(root["format"].number(1, 1e6)), model_format);
  Model model{.platform = platforms::Platform::parse(root["platform"].text(), "its platform")};
  model.machine = root["machine"].text();
  model.description = root["description"].text();
  model.costs.program = root["program"].text();
  model.costs.api =
      static_cast<scenarios::Api>(root["api"].choice(scenarios::names<scenarios::Api>));
  model.costs.core_flops_per_second = root["core_flops_per_second"].number(1e-3, 1e30);
  model.costs.gpu_flops_per_second = root["gpu_flops_per_second"].number(1e-3, 1e30);
  model.costs.network_breaks_bytes = breaks_of(root["network_breaks_bytes"]);
  model.costs.memory_breaks_bytes = breaks_of(root["memory_breaks_bytes"]);
  for (const Field& field : root["parameters"].items()) {
    const Parameter parameter = parameter_of(field);
    add_parameter(parameter, doubt_about(parameter), model.costs.parameters, model.file_warnings);
  }
  for (const Field& field : root.optional_items("power")) {
    const Parameter parameter = parameter_of(field);
    add_parameter(parameter,
                  parameter.unit == "W" ? std::nullopt
                                        : std::optional("its unit is not converted; give it in W"),
                  model.power, model.file_warnings);
  }
  for (const Field& field : root.optional_items("applications")) {
    model.applications.push_back(
        scenarios::application_with_text(field["text"].text(), field["file"].text()));
  }
  scenarios::use_applications(model.applications);
  for (const Field& field : root.optional_items("phase_sums")) {
    PhaseSum& sum = model.phase_sums.emplace_back(field["family"].text());
    for (const Field& phase : field["phases"].items()) sum.phases.push_back(phase.text());
  }
  for (const Field& field : root["runs"].items())
    model.observations.push_back(observation_of(field));
  model.covariance = covariance_of(root["covariance"]);
  for (const std::string& name : model.covariance.names) {
    if (model.costs.parameters.find(name) == nullptr)
      model.file_warnings.push_back(
          fmt::format("parameter {:.80} was removed or renamed, so its default is used", name));
  }
  for (const Field& field : root.optional_items("ceilings"))
    model.ceilings[field["name"].text()] = field["value"].number(0, 1e300);
  model.growth = {root["growth"]["steady"].number(0, 20), root["growth"]["other"].number(0, 20)};
  if (root["growth"].has("drift")) model.drift = root["growth"]["drift"].number(-1, 1);
  model.growth_is_fitted = root["growth"]["origin"].choice(origin_names) == 1;
  for (const Field& field : root.optional_items("rules"))
    model.costs.rules.push_back(rule_of(field));
  if (root.has("validation")) {
    const Field score = root["validation"];
    model.validation = {static_cast<long>(score["runs"].number(1, 1e9)),
                        score["mean_error"].number(0, 1e300), score["coverage"].number(0, 1)};
  }
  return model;
}

std::string compact(const OrderedJson& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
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
                    {"steady_share", observation.throughput_share}});
  if (observation.messages) json["messages"] = *observation.messages;
  if (observation.disturbed) json["disturbed"] = true;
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

double Observation::median_seconds() const { return median(measured_seconds); }

std::string PhaseSum::name() const { return fmt::to_string(fmt::join(phases, " + ")); }

std::string PhaseSum::warning() const {
  return fmt::format(
      "the timings fix only the sum {}; its split is assumed until they have "
      "columns such as seconds_{}",
      name(), phases.empty() ? "NAME" : phases.front());
}

std::vector<std::string> Model::warnings() const {
  std::vector<std::string> warnings;
  if (validation && !validation->passed()) {
    warnings.push_back(fmt::format(
        "this model failed its validation: it missed its {} held-out runs by {:.0f}% on average, "
        "and its 90% intervals held {:.0f}% of their times; calibrate again into a new folder, on "
        "an idle machine or with a larger --run-seconds",
        validation->runs, 100 * validation->mean_error, 100 * validation->coverage));
  }
  if (const long disturbed = std::ranges::count_if(observations, &Observation::disturbed);
      disturbed > 0) {
    warnings.push_back(fmt::format(
        "this model was measured on a busy machine: other jobs took processor time from {} of its "
        "{} runs; measure them again on an idle one",
        disturbed, observations.size()));
  }
  warnings.insert(warnings.end(), file_warnings.begin(), file_warnings.end());
  return warnings;
}

Model parse_model(std::string_view text, const std::string& file_name) {
  try {
    std::vector<std::string> warnings;
    // The keys seen so far in each open object.
    std::vector<std::set<std::string>> keys;
    const auto watch = [&](int depth, Json::parse_event_t event, const Json& parsed) {
      require(depth <= max_nesting,
              "nested deeper than the limit of {}; give a file that orrery fit wrote", max_nesting);
      if (event == Json::parse_event_t::object_start) keys.emplace_back();
      if (event == Json::parse_event_t::object_end) keys.pop_back();
      if (event == Json::parse_event_t::key &&
          !keys.back().insert(parsed.get<std::string>()).second)
        warnings.push_back(fmt::format(
            "the key {:.60} is given twice in one object, and the last value is used; remove one",
            parsed.get<std::string>()));
      return true;
    };
    const Json document = Json::parse(text, watch, true, true);
    Visited visited;
    const Field root(document, "", visited);
    Model model = model_of(root);
    std::vector<std::string> unread;
    root.list_unread(unread);
    for (const std::string& path : unread)
      warnings.push_back(fmt::format("{:.80} is no part of a model, and is ignored", path));
    std::ranges::move(warnings, std::back_inserter(model.file_warnings));
    constexpr std::size_t most_warnings = 8;
    if (model.file_warnings.size() > most_warnings) {
      model.file_warnings.resize(most_warnings);
      model.file_warnings.back() = "more follow from here on, and are not listed";
    }
    for (std::string& warning : model.file_warnings) warning.insert(0, file_name + ": ");
    return model;
  } catch (const Json::parse_error& error) {
    const auto line = 1 + std::ranges::count(text.substr(0, error.byte), '\n');
    throw InputError(
        file_name, line,
        fmt::format("not a model's JSON ({:.200}); give a UTF-8 file that orrery fit wrote",
                    error.what()));
  } catch (const Json::exception& error) {
    throw InputError(
        fmt::format("{}: {:.200}; correct it, or run orrery fit again", file_name, error.what()));
  } catch (const InputError& error) {
    throw InputError(file_name + ": " + error.what());
  }
}

Model read_model(const std::filesystem::path& path) {
  return parse_model(read_file(file_or_shipped(path, Shipped::model), max_model_bytes),
                     path.string());
}

std::string model_text(const Model& model) {
  auto runs = OrderedJson::array();
  for (const Observation& observation : model.observations) runs.push_back(json_of(observation));
  OrderedJson document(
      {{"format", model_format},
       {"description", model.description},
       {"machine", model.machine},
       {"program", model.costs.program},
       {"api", scenarios::name_of(model.costs.api)},
       {"core_flops_per_second", model.costs.core_flops_per_second},
       {"gpu_flops_per_second", model.costs.gpu_flops_per_second},
       {"network_breaks_bytes", model.costs.network_breaks_bytes},
       {"memory_breaks_bytes", model.costs.memory_breaks_bytes},
       {"parameters", json_of(model.costs.parameters)},
       {"growth",
        {{"steady", model.growth.throughput},
         {"other", model.growth.overhead},
         {"origin", origin_names[model.growth_is_fitted ? 1 : 0]}}},
       {"platform", model.platform.xml()},
       {"covariance", {{"names", model.covariance.names}, {"values", model.covariance.values}}},
       {"runs", runs}});
  if (!model.power.all().empty()) document["power"] = json_of(model.power);
  if (model.drift != 0) document["growth"]["drift"] = model.drift;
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
  }
  if (const auto& score = model.validation) {
    document["validation"] = {
        {"runs", score->runs}, {"mean_error", score->mean_error}, {"coverage", score->coverage}};
  }
  return laid_out(document);
}

}  // namespace orrery::model
