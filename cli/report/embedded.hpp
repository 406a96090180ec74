#pragma once

// The page's files as strings. The Vega script is empty if the build did not find Vega.
extern "C" {
extern const char orrery_page_html[];
extern const char orrery_page_js[];
extern const char orrery_vega_js[];
}
