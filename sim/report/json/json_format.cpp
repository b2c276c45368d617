#include "json.hpp"
#include "sim/report/formats.hpp"

namespace headroom {

Format json_format() {
  return {"json", "write the report as JSON", [](const Report& report, FailOn) { return render_json(report); }};
}

} // namespace headroom
