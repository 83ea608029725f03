// Names and figures as the pictures and the report show them, whatever the program's locale.
#pragma once

#include <clweave/traced_task.h>

#include <chrono>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/graph/hazard.h"

namespace clweave::inspect {

/// Valid UTF-8 that XML allows, with no control character but the line break.
std::string printable(std::string_view text);
/// The same on one line, cut to about `most` characters.
std::string one_line(std::string_view text, std::size_t most = 60);

std::string fixed(double value, int decimals);
/// Three digits and a unit.
std::string text_of(std::chrono::nanoseconds time);
std::string size_text(std::size_t bytes);
/// As in "1 task" and "2 tasks".
std::string counted(std::size_t count, std::string_view noun);
/// Each of the first dozen names once, with its count, in the order in which they come.
std::string tally(const std::vector<std::string>& names, const char* separator);

const char* name_of(graph::Hazard hazard);
const char* name_of(TracedTask::Kind kind);
const char* name_of(TracedTask::State state);
/// With each run of digits as a star.
std::string without_numbers(const std::string& name);
/// A name that the task shares with its like. The number in a kernel's name tells it from others,
/// while the runtime's own tasks are named after their buffers.
std::string family_of(const TracedTask& task);
/// As in "blend #4".
std::string label_of(const TracedTask& task);

}  // namespace clweave::inspect
