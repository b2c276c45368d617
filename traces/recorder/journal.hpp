// What a process writes to its log. It knows no MPI, and its user holds a lock.
#pragma once

#include "mapped_log.hpp"
#include "python.hpp"
#include "traces/capture/call_stacks.hpp"
#include "traces/log/event_codec.hpp"

#include <set>

namespace headroom::recorder {

class Journal {
 public:
  Journal(const std::string& folder, std::string_view library_version, const char* library_file);

  void write(const Event& event);
  void write_overflow(const BindingOverflow& overflow);
  /// `is_void`: the resource's limits must not apply to these events.
  void write_gap(const std::string& resource, const std::string& why, bool is_void = false);
  /// `script` holds the interpreter's frames, if there are any.
  SiteId site_of(capture::CallStacks::Cache& cache, const capture::Caller& caller, const std::string& script);

  MappedLog log;

 private:
  SiteId define_site(SiteId native, const std::string& script);
  void commit();

  capture::CallStacks stacks_;
  trace::EventEncoder encoder_{1};
  trace::Output output_;
  std::vector<SiteId> native_sites_;
  std::unordered_map<std::string, SiteId> script_sites_;
  std::set<std::string> gaps_;
  SiteId sites_ = 0;
  std::size_t modules_ = 1;
  std::uint64_t millisecond_ = 0;
};

} // namespace headroom::recorder
