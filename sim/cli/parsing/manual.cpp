#include "manual.hpp"

#include "sim/report/output_file.hpp"

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/replace.hpp>
#include <fmt/core.h>

namespace headroom::cli {
namespace {

constexpr const char* kCommonSections = R"(.SH EXIT STATUS
Of the commands that judge a program:
.IP 0
The program ended well and hit no limit.
.IP 1
The program failed for a reason of its own.
.IP 2
headroom could not do the job: bad usage, unreadable input.
.IP 3
A limit was hit under at least one profile.
.IP 4
No limit was hit, but \fB\-\-fail\-on\fR matched.
.IP 5
No limit was hit so far, but the events ended before the program did.
.SH FILES
.TP
.I PREFIX/share/headroom/docs
The manual, real failures to run, and the lessons.
.TP
.I PREFIX/share/headroom/profiles
The MPI libraries.
.SH SEE ALSO
.BR headroom\-cc (1)
)";

std::string roff(std::string text) {
  boost::replace_all(text, "\\", "\\e");
  boost::replace_all(text, "-", "\\-");
  boost::replace_all(text, "'", "\\(aq");
  return "\\&" + text;
}

std::string page_head(const std::string& name, const std::string& summary, const std::string& synopsis) {
  return fmt::format(".TH {} 1 \"\" \"headroom " HEADROOM_VERSION
                     "\"\n.SH NAME\n{} \\- {}\n.SH SYNOPSIS\n.nf\n{}\n.fi\n",
                     boost::to_upper_copy(name), name, summary, roff(synopsis));
}

std::string command_page(const Command::Syntax& syntax) {
  std::string page = page_head("headroom-" + syntax.name, syntax.summary,
                               fmt::format("headroom {} [OPTIONS] {}", syntax.name, syntax.operands));
  if (!syntax.options.empty()) page += ".SH OPTIONS\n";
  for (const Option& option : syntax.options)
    page += fmt::format(".TP\n\\fB{}\\fR \\fI{}\\fR\n{}\n", roff(boost::replace_all_copy(option.names, ",", ", ")),
                        option.value, roff(option.help));
  return page + ".SH SEE ALSO\n.BR headroom (1)\n";
}

} // namespace

void write_man_pages(const std::vector<Command*>& commands, const std::filesystem::path& folder) {
  std::filesystem::create_directories(folder);
  std::string index = page_head("headroom", "find where an MPI program runs out of its MPI library's resources",
                                "headroom COMMAND [OPTIONS]");
  index += fmt::format(".SH DESCRIPTION\n{}\n.SH COMMANDS\n", kPurpose);
  for (Command* command : commands) {
    const Command::Syntax syntax = command->syntax();
    index += fmt::format(".TP\n.BR headroom\\-{} (1)\n{}\n", syntax.name, roff(syntax.summary));
    report::OutputFile(folder / fmt::format("headroom-{}.1", syntax.name)).write(command_page(syntax));
  }
  report::OutputFile(folder / "headroom.1").write(index + kCommonSections);
}

} // namespace headroom::cli
