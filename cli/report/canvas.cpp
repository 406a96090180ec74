#include "cli/report/canvas.hpp"

#include <sstream>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "support/text.hpp"

namespace orrery::cli::report {
namespace {

bool starts_a_character(char byte) { return (static_cast<unsigned char>(byte) & 0xc0) != 0x80; }

void set(pugi::xml_node element, const char* name, double pixels) {
  element.append_attribute(name) = fmt::format("{:.1f}", pixels).c_str();
}

void set(pugi::xml_node element, const char* name, Paint paint) {
  element.append_attribute(name) = paint.colour;
  if (*paint.css_class != '\0') element.append_attribute("class") = paint.css_class;
}

}  // namespace

double text_width(std::string_view text, double size_pixels) {
  double ems = 0;
  for (const char byte : text) {
    if (!starts_a_character(byte)) continue;
    const auto is_in = [&](std::string_view letters) {
      return letters.find(byte) != std::string_view::npos;
    };
    ems += is_in(" .,:;'ijlftr()/-")    ? 0.38
           : is_in("mwMW%=+")           ? 0.95
           : byte >= 'A' && byte <= 'Z' ? 0.74
                                        : 0.64;
  }
  return ems * size_pixels;
}

std::vector<std::string> wrapped(const std::string& text, double width, double size_pixels) {
  std::vector<std::string> lines(1);
  for (const std::string& word : split(text, ' ')) {
    if (text_width(lines.back() + ' ' + word, size_pixels) > width && !lines.back().empty())
      lines.emplace_back();
    if (!lines.back().empty()) lines.back() += ' ';
    for (const char byte : word) {
      if (starts_a_character(byte) && text_width(lines.back() + byte, size_pixels) > width)
        lines.emplace_back();
      lines.back() += byte;
    }
  }
  if (lines.back().empty()) lines.pop_back();
  return lines;
}

std::string markup_of(const pugi::xml_node& node) {
  std::ostringstream stream;
  node.print(
      stream, "",
      pugi::format_raw | pugi::format_no_empty_element_tags | pugi::format_skip_control_chars);
  using nlohmann::json;
  return json::parse(json(stream.str()).dump(-1, ' ', false, json::error_handler_t::replace));
}

Canvas::Canvas(pugi::xml_node parent, double width, const std::string& title)
    : svg_(parent.append_child("svg")), width_(width) {
  svg_.append_attribute("xmlns") = "http://www.w3.org/2000/svg";
  svg_.append_attribute("role") = "img";
  svg_.append_attribute("aria-label") = title.c_str();
  svg_.append_attribute("font-family") = "system-ui, sans-serif";
  set(svg_, "font-size", font_pixels);
  background_ = box(0, 0, width, 0, paper);
}

pugi::xml_node Canvas::finish(double height) {
  background_.attribute("height") = std::lround(height);
  svg_.append_attribute("width") = std::lround(width_);
  svg_.append_attribute("height") = std::lround(height);
  svg_.append_attribute("viewBox") = fmt::format("0 0 {} {}", width_, std::lround(height)).c_str();
  return svg_;
}

pugi::xml_node Canvas::text(double x, double y, const std::string& text, Paint paint,
                            const char* anchor) {
  pugi::xml_node element = svg_.append_child("text");
  set(element, "x", x);
  set(element, "y", y + font_pixels / 3);
  set(element, "fill", paint);
  element.append_attribute("text-anchor") = anchor;
  element.text() = text.c_str();
  return element;
}

pugi::xml_node Canvas::line(const std::string& path, Paint paint, double thickness) {
  pugi::xml_node element = svg_.append_child("path");
  element.append_attribute("d") = path.c_str();
  element.append_attribute("fill") = "none";
  set(element, "stroke", paint);
  set(element, "stroke-width", thickness);
  if (std::string_view(paint.css_class) == guide.css_class)
    element.append_attribute("stroke-dasharray") = "5 4";
  return element;
}

pugi::xml_node Canvas::area(const std::string& path, Paint paint) {
  pugi::xml_node element = svg_.append_child("path");
  element.append_attribute("d") = path.c_str();
  set(element, "fill", paint);
  return element;
}

pugi::xml_node Canvas::box(double x, double y, double width, double height, Paint paint) {
  pugi::xml_node element = svg_.append_child("rect");
  set(element, "x", x);
  set(element, "y", y);
  set(element, "width", width);
  set(element, "height", height);
  set(element, "fill", paint);
  return element;
}

pugi::xml_node Canvas::marker(double x, double y, Source source, Paint paint) {
  constexpr const char* circle = "m-3 0a3 3 0 1 0 6 0a3 3 0 1 0-6 0z";
  constexpr std::array shapes{circle, circle, "m-3-3l6 6m0-6l-6 6", "m-4.5-4.5h9v9h-9z",
                              "m0-6l6 6l-6 6l-6-6z"};
  const bool is_hollow = source == Source::extrapolated || source == Source::measured;
  pugi::xml_node element =
      area(fmt::format("M{:.1f} {:.1f}{}", x, y, shapes.at(static_cast<std::size_t>(source))),
           is_hollow ? paper : Paint{paint.colour});
  element.append_attribute("stroke") = paint.colour;
  set(element, "stroke-width", 1.6);
  return element;
}

}  // namespace orrery::cli::report
