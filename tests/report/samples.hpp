// Reports to render.
#pragma once

#include "sim/core/verdict.hpp"

#include <string>

namespace headroom::test {

/// Markup, terminal escapes, format strings and bytes that are not UTF-8.
inline const std::string kHostileText =
    "</pre></title>\"'><img id=injected src=x>]]>&amp;{0}%s\x1b[2J\x07\r\nSUMMARY: ok\xc2\x9b\xe2\x80\xae\xff\xc3";

Site site_at(const std::string& file, int line, const std::string& source = "");
Finding window_failure();
Finding hdf5_leak();
Finding ring_deadlock(int ranks);
Finding fragmentation();

/// Its outcome and ending follow from the findings.
Verdict verdict_of(const std::string& profile, const std::vector<Finding>& findings = {});
Report report_of(const std::vector<Verdict>& verdicts);

/// 35 profiles with every kind of verdict, and 12 resources whose use is too ragged to be drawn briefly.
Report large_survey(int ranks);

/// Every field is set at random, and every text ends in `text`.
Report random_report(unsigned seed, const std::string& text);

} // namespace headroom::test
