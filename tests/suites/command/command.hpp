// Running the installed command, and an application for it to run.
#pragma once

#include "mock.hpp"
#include "shim.hpp"

namespace command {

using namespace harness;
namespace fs = std::filesystem;
using shim::K;

inline Strings line(Strings arguments) {
    arguments.insert(arguments.begin(), project_path("build/stage/bin/oclshim"));
    return arguments;
}

// Fails the case unless the command ends with `status`.
Ended oclshim(int status, const Strings &arguments, const Variables &variables = {});
// It must end with `status`, having said nothing but one line that holds `cause`.
void refuses(int status, const Strings &arguments, const std::string &cause, const Variables &variables = {});
// Parses the text with Python as `j`, and prints `expression`.
std::string from_json(const std::string &text, const std::string &expression);

// A plain OpenCL application, after `before`. It builds each file with `flags`, and prints its kernel's
// value.
Strings application(Strings before, const std::string &flags, const Strings &files);
// The live workers that have this case's cache.
std::vector<pid_t> workers();

} // namespace command
