#include "platforms/loadable.hpp"

#include "platforms/content.hpp"

namespace orrery::platforms {

namespace {

/// What is added leaves the platform's lines their numbers, if `opening` has no line end.
std::string in_a_zone(const Platform::Content& content, const std::string& opening,
                      const std::string& closing) {
  const std::size_t start = content.root.children.back().offset;
  const std::size_t end = content.xml.rfind("</platform");
  Edits edits(content.xml);
  edits.replace(start, start, opening);
  edits.replace(end, end, closing);
  return edits.result();
}

}  // namespace

std::string loadable_xml(const Platform& platform) {
  const Platform::Content& content = platform.content();
  if (content.root.children.back().value("topology", "FLAT") == "FLAT") return content.xml;
  return in_a_zone(content, "<zone id=\"whole-machine\" routing=\"Full\">\n  ", "  </zone>\n");
}

std::string loadable_xml_beside(const Platform* platform, std::string_view zone) {
  if (platform != nullptr) {
    return in_a_zone(platform->content(), R"(<zone id="orrery:all" routing="Full">)",
                     std::string(zone) + "</zone>");
  }
  return R"(<?xml version="1.0"?><!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">)"
         R"(<platform version="4.1">)" +
         std::string(zone) + "</platform>";
}

}  // namespace orrery::platforms
