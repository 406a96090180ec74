#include "support/timeline.hpp"

#include <algorithm>
#include <cstring>
#include <map>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "support/files.hpp"

namespace orrery {
namespace {

/// Numbers the lanes from 1, with "rank 2" before "rank 10".
std::map<std::string, int> lane_numbers(const Timeline& timeline) {
  std::map<std::string, int> numbers;
  for (const Span& span : timeline.spans) numbers[span.lane];
  std::vector<std::string> lanes;
  for (const auto& [lane, number] : numbers) lanes.push_back(lane);
  std::ranges::sort(lanes, [](const std::string& a, const std::string& b) {
    return ::strverscmp(a.c_str(), b.c_str()) < 0;
  });
  int next = 0;
  for (const std::string& lane : lanes) numbers[lane] = ++next;
  return numbers;
}

std::string as_trace_events(const Timeline& timeline) {
  using nlohmann::json;
  json events = json::array();
  const auto add_name = [&](const char* kind, int lane, const std::string& name) {
    events.push_back(
        {{"ph", "M"}, {"name", kind}, {"pid", 1}, {"tid", lane}, {"args", {{"name", name}}}});
  };
  const auto lanes = lane_numbers(timeline);
  add_name("process_name", 0, timeline.title);
  for (const auto& [lane, number] : lanes) add_name("thread_name", number, lane);
  for (const Span& span : timeline.spans) {
    events.push_back({{"ph", "X"},
                      {"name", span.name},
                      {"pid", 1},
                      {"tid", lanes.at(span.lane)},
                      {"ts", span.start_seconds * 1e6},
                      {"dur", (span.end_seconds - span.start_seconds) * 1e6}});
  }
  const json trace{{"otherData", {{"checksum", blank_checksum}}}, {"traceEvents", events}};
  return trace.dump(-1, ' ', false, json::error_handler_t::replace) + '\n';
}

/// Paje has no escapes.
std::string paje_text(std::string text) {
  std::ranges::replace_if(text, [](char c) { return c == '"' || c == '\n' || c == '\r'; }, ' ');
  return '"' + text + '"';
}

std::string as_paje(const Timeline& timeline) {
  std::string text = fmt::format("# {}\n# {}\n", paje_text(timeline.title), blank_checksum);
  auto define = [&, id = 0](const char* event, const std::vector<const char*>& fields) mutable {
    text += fmt::format("%EventDef {} {}\n", event, id++);
    for (const std::string field : fields) {
      text += fmt::format("% {} {}\n", field, field == "Time" ? "date" : "string");
    }
    text += "%EndEventDef\n";
  };
  define("PajeDefineContainerType", {"Alias", "Type", "Name"});
  define("PajeDefineStateType", {"Alias", "Type", "Name"});
  define("PajeCreateContainer", {"Time", "Alias", "Type", "Container", "Name"});
  define("PajePushState", {"Time", "Type", "Container", "Value"});
  define("PajePopState", {"Time", "Type", "Container"});
  text += "0 L 0 Lane\n1 S L Activity\n";
  const auto lanes = lane_numbers(timeline);
  for (const auto& [lane, number] : lanes) {
    text += fmt::format("2 0 l{} L 0 {}\n", number, paje_text(lane));
  }
  std::multimap<double, std::string> events;
  for (const Span& span : timeline.spans) {
    const int lane = lanes.at(span.lane);
    events.emplace(span.start_seconds, fmt::format("3 {:.9f} S l{} {}\n", span.start_seconds, lane,
                                                   paje_text(span.name)));
    events.emplace(span.end_seconds, fmt::format("4 {:.9f} S l{}\n", span.end_seconds, lane));
  }
  for (const auto& [seconds, line] : events) text += line;
  return text;
}

}  // namespace

const FileKind predicted_timeline{
    "a predicted timeline", [](std::string_view text) {
      // The title comes first in both formats.
      const std::string_view start = text.substr(0, 200);
      return (start.starts_with(R"({"otherData":)") || start.starts_with("# \"")) &&
             has_checksum(text) && start.find("\"measured: ") == std::string_view::npos;
    }};

Timeline without_overlaps(Timeline timeline) {
  std::ranges::stable_sort(timeline.spans, {}, &Span::start_seconds);
  std::map<std::string, std::vector<double>> busy_until_seconds;
  for (Span& span : timeline.spans) {
    auto& rows = busy_until_seconds[span.lane];
    const auto row =
        std::ranges::find_if(rows, [&](double end) { return end <= span.start_seconds; });
    const auto index = row - rows.begin();
    (row == rows.end() ? rows.emplace_back() : *row) = span.end_seconds;
    if (index > 0) span.lane += fmt::format(" ({})", index + 1);
  }
  return timeline;
}

void write_timeline(const std::filesystem::path& path, const Timeline& timeline) {
  const bool paje = path.extension() == ".paje" || path.extension() == ".trace";
  write_file(path, sealed((paje ? as_paje : as_trace_events)(without_overlaps(timeline))));
}

}  // namespace orrery
