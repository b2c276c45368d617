// Runs of one program may go side by side only while they leave all files alone.
#pragma once

namespace headroom::smpi {

/// Before a rank changes a file, or starts a process that could. From then on the run holds Job::file_lock.
void note_file_change();

} // namespace headroom::smpi
