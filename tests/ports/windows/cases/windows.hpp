// What the cases that are particular to Windows share.
#pragma once

#include "../../../suites/cache/cache.hpp"

#include <windows.h>

// After windows.h, which it needs.
#include <aclapi.h>
#include <sddl.h>

// Opens a file as another program would, letting others do this much meanwhile.
inline HANDLE hold(const std::string &path, DWORD sharing) {
    const HANDLE file = CreateFileA(path.c_str(), GENERIC_READ, sharing, nullptr, OPEN_EXISTING, 0, nullptr);
    CHECK(file != INVALID_HANDLE_VALUE);
    return file;
}

constexpr DWORD ANYTHING = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;

inline Ended command(Strings arguments, const Variables &variables = {}) {
    arguments.insert(arguments.begin(), project_path("build/stage/bin/oclshim"));
    return Process(arguments, variables).wait();
}
