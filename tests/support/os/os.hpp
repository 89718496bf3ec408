// What the harness needs of a system. Each system's file also defines project_path and processes_with, and
// starts and awaits a Process.
#pragma once

#include "../harness.hpp"

namespace harness::os {

// Called first. Gives the arguments after the program's name, in UTF-8.
Strings start(int argc, char **argv);
std::string own_file();
std::filesystem::path path_of(const std::string &text);
Variables environment();
// Makes an empty temporary folder, and gives its path.
std::string make_case_folder();
// The variables that put a user's files in `home`.
Variables home_variables(const std::string &home);
// Called in a case's process, which is killed if it takes longer than this.
void begin_case(unsigned seconds);
// Ends whatever a case that has ended left running, and removes its folder.
void clear_up_after(const Process &ended, const std::string &folder);

} // namespace harness::os
