#include "symbols.hpp"

#include <boost/core/demangle.hpp>
#include <dwarf.h>
#include <elfutils/libdwfl.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <regex>

namespace headroom {
namespace {

namespace fs = std::filesystem;

std::string text_of(const char* text) { return text != nullptr ? text : ""; }

std::string attribute_text(Dwarf_Die* entry, unsigned name) {
  Dwarf_Attribute attribute;
  return text_of(dwarf_formstring(dwarf_attr_integrate(entry, name, &attribute)));
}

Dwarf_Word attribute_number(Dwarf_Die* entry, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word number = 0;
  dwarf_formudata(dwarf_attr(entry, name, &attribute), &number);
  return number;
}

/// "Solver::step" for the symbol of `Solver::step(int)`.
std::string plain_name(const std::string& symbol) {
  if (!symbol.starts_with("_Z")) return symbol;
  std::string name =
      std::regex_replace(boost::core::demangle(symbol.c_str()), std::regex(R"(\(anonymous namespace\)::)"), "");
  int depth = 0;
  for (std::size_t i = name.rfind(')') + 1; i-- > 0;) {
    depth += name[i] == ')' ? 1 : name[i] == '(' ? -1 : 0;
    if (depth == 0) return name.substr(0, i);
  }
  return name;
}

std::string function_name(Dwarf_Die* entry) {
  const std::string symbol = attribute_text(entry, DW_AT_linkage_name);
  return symbol.starts_with("_Z") ? plain_name(symbol) : attribute_text(entry, DW_AT_name);
}

void place(Frame& frame, const std::string& file, int line, const fs::path& compiled_in) {
  // smpif90 compiles a temporary copy, solver.f90_AbCdEfGhIj.f90, with the same lines.
  static const std::regex temporary(R"((\.[fF]\w*)_\w{10}\.[fF](90)?$)");
  const fs::path path = (compiled_in / std::regex_replace(file, temporary, "$1")).lexically_normal();
  const fs::path relative = path.lexically_relative(compiled_in);
  frame.path = path;
  frame.file = relative.empty() || (*relative.begin() == ".." && fs::path(file).is_absolute()) ? path : relative;
  frame.line = line;
  frame.in_library = frame.in_library || frame.path.starts_with("/usr/include/");
}

/// The language's own start-up and allocation code says nothing about the program.
bool is_runtime(const std::string& object) {
  static const std::regex runtime(R"((libc|libstdc\+\+|libgfortran|libgcc_s|libgomp|libpthread|ld-linux[\w-]*)[-.].*)");
  return std::regex_match(object, runtime);
}

} // namespace

std::string line_of(const std::string& path, int number) {
  constexpr std::size_t kLongest = 400;
  std::error_code error;
  if (!fs::is_regular_file(path, error)) return {};
  std::ifstream file(path);
  std::string line;
  for (int i = 0; i < number; ++i)
    if (!std::getline(file, line)) return {};
  if (line.ends_with('\r')) line.pop_back();
  return line.substr(0, kLongest);
}

class Symbols::Module {
 public:
  explicit Module(const std::string& path) : session_(dwfl_begin(&kCallbacks), dwfl_end) {
    module_ = dwfl_report_elf(session_.get(), path.c_str(), path.c_str(), -1, 0, true);
    dwfl_report_end(session_.get(), nullptr, nullptr);
  }

  /// Stacks share most of their addresses, and libdw searches all symbols for each.
  const std::vector<Frame>& frames_at(const Frame& frame) {
    const auto [known, is_new] = frames_.try_emplace(frame.offset);
    if (is_new) add_frames(frame, known->second);
    return known->second;
  }

 private:
  /// Adds the frame of an address, after those of the functions that were inlined there.
  void add_frames(Frame frame, std::vector<Frame>& frames) const {
    const Dwarf_Addr address = frame.offset;
    const bool in_library = frame.in_library;
    GElf_Sym symbol;
    if (module_ != nullptr)
      frame.function = plain_name(
          text_of(dwfl_module_addrinfo(module_, address, &frame.offset, &symbol, nullptr, nullptr, nullptr)));
    if (frame.function.empty()) frame.offset = address;
    Dwarf_Addr bias = 0;
    Dwarf_Die* unit = module_ != nullptr ? dwfl_module_addrdie(module_, address, &bias) : nullptr;
    Dwarf_Line* line = unit != nullptr ? dwarf_getsrc_die(unit, address - bias) : nullptr;
    if (line == nullptr) {
      frames.push_back(frame);
      return;
    }
    const fs::path compiled_in = attribute_text(unit, DW_AT_comp_dir);
    int number = 0;
    dwarf_lineno(line, &number);
    place(frame, text_of(dwarf_linesrc(line, nullptr, nullptr)), number, compiled_in);
    Dwarf_Files* files = nullptr;
    dwarf_getsrcfiles(unit, &files, nullptr);

    for (Dwarf_Die& scope : scopes_at(unit, address - bias)) {
      const int tag = dwarf_tag(&scope);
      if (tag != DW_TAG_subprogram && tag != DW_TAG_inlined_subroutine) continue;
      if (std::string name = function_name(&scope); !name.empty()) frame.function = std::move(name);
      if (tag == DW_TAG_subprogram) break;
      frames.push_back(frame);
      frame.in_library = in_library;
      place(frame, text_of(dwarf_filesrc(files, attribute_number(&scope, DW_AT_call_file), nullptr, nullptr)),
            static_cast<int>(attribute_number(&scope, DW_AT_call_line)), compiled_in);
    }
    frames.push_back(frame);
  }

  /// The entries whose code covers an address, innermost first. libdw's own search skips Fortran's
  /// modules and contained procedures, which have no range or lie outside their parent's.
  static std::vector<Dwarf_Die> scopes_at(Dwarf_Die* parent, Dwarf_Addr address) {
    Dwarf_Die child;
    for (int status = dwarf_child(parent, &child); status == 0; status = dwarf_siblingof(&child, &child)) {
      const int tag = dwarf_tag(&child);
      const bool covers = dwarf_haspc(&child, address) > 0;
      if (!covers && tag != DW_TAG_namespace && tag != DW_TAG_module && tag != DW_TAG_subprogram) continue;
      std::vector<Dwarf_Die> scopes = scopes_at(&child, address);
      if (covers) scopes.push_back(child);
      if (!scopes.empty()) return scopes;
    }
    return {};
  }

  // Separate debug files are found by build id, on this machine only.
  static constexpr Dwfl_Callbacks kCallbacks{dwfl_build_id_find_elf, dwfl_build_id_find_debuginfo,
                                             dwfl_offline_section_address, nullptr};

  std::unique_ptr<Dwfl, decltype(&dwfl_end)> session_;
  Dwfl_Module* module_;
  std::map<Dwarf_Addr, std::vector<Frame>> frames_;
};

Symbols::Symbols(std::string program) : program_(std::move(program)) {}
Symbols::~Symbols() = default;

Site Symbols::resolve(std::span<const capture::CodeAddress> stack, const std::vector<std::string>& modules) {
  Site site;
  for (const auto& [index, offset] : stack) {
    const std::string& path = modules.at(index);
    const std::string object = fs::path(path).filename();
    if (is_runtime(object)) continue;
    auto& module = modules_[path];
    if (!module) module = std::make_unique<Module>(path);
    std::ranges::copy(module->frames_at({.object = object, .offset = offset, .in_library = path != program_}),
                      std::back_inserter(site.stack));
  }
  // Above a Fortran program stands a main of the compiler's, and above that the C start-up code.
  if (!site.stack.empty() && site.stack.back().function == "_start") site.stack.pop_back();
  if (site.stack.size() > 1 && site.stack.back().function == "main" &&
      std::tolower(fs::path(site.stack.back().file).extension().string().append("  ")[1]) == 'f')
    site.stack.pop_back();
  if (site.stack.empty()) return site;

  // A library that was linked in statically shows by its lack of lines.
  auto own = std::ranges::find_if(site.stack, [](const Frame& frame) { return !frame.in_library && frame.line > 0; });
  for (auto frame = site.stack.begin(); own != site.stack.end() && frame != own; ++frame) frame->in_library = true;
  if (own == site.stack.end()) own = std::ranges::find(site.stack, false, &Frame::in_library);
  static_cast<Frame&>(site) = own != site.stack.end() ? *own : site.stack.front();
  site.source = line_of(site.path, site.line);
  return site;
}

} // namespace headroom
