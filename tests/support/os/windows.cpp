// The harness on Windows, as Wine provides it. A crash or a kill gives the status that it does on Linux.
#include "os.hpp"

#include <algorithm>
#include <atomic>
#include <thread>

#include <windows.h>
#include <winternl.h>

namespace fs = std::filesystem;
using namespace harness;

namespace {

// The exit status that Wine gives when a Linux driver calls abort().
constexpr DWORD STATUS_HOST_ABORT = 0x80000101;
// Tools that never see a Windows path, and so can be the host's.
const Strings HOST_TOOLS = {"/usr/bin/python3", "clang-15", "llvm-spirv-15"};

// A byte that is no part of UTF-8 is taken for Latin-1.
std::wstring wide(const std::string &text) {
    std::wstring result(text.size(), 0);
    const auto convert = [&](UINT page) {
        return MultiByteToWideChar(page, MB_ERR_INVALID_CHARS, text.data(), text.size(), result.data(),
                                   result.size());
    };
    const int length = convert(CP_UTF8);
    result.resize(length ? length : convert(28591));
    return result;
}

std::string narrow(const std::wstring &text) { return fs::path(text).string(); }

std::string quote(const std::string &word) {
    std::string result = "\"";
    size_t backslashes = 0;
    for (const char letter : word) {
        result += std::string(letter == '"' ? backslashes + 1 : 0, '\\') + letter;
        backslashes = letter == '\\' ? backslashes + 1 : 0;
    }
    return result + std::string(backslashes, '\\') + '"';
}

std::string unused_name() {
    static std::atomic<int> count;
    return (fs::temp_directory_path() / "oclshim-test-").string() + std::to_string(GetCurrentProcessId()) +
           "-" + std::to_string(GetTickCount()) + "-" + std::to_string(count++);
}

HANDLE temporary_file(const std::string &name) {
    SECURITY_ATTRIBUTES inherited = {sizeof inherited, nullptr, TRUE};
    const HANDLE file = CreateFileW(wide(name).c_str(), GENERIC_READ | GENERIC_WRITE,
                                    FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, &inherited,
                                    CREATE_NEW, FILE_FLAG_DELETE_ON_CLOSE, nullptr);
    CHECK(file != INVALID_HANDLE_VALUE);
    return file;
}

std::string drain(intptr_t handle) {
    const auto file = reinterpret_cast<HANDLE>(handle);
    std::string text(GetFileSize(file, nullptr), 0);
    OVERLAPPED start = {};
    DWORD size = 0;
    CHECK(text.empty() || ReadFile(file, text.data(), text.size(), &size, &start));
    CloseHandle(file);
    return text;
}

// Empty if the process has ended.
std::string command_line_of(DWORD id) {
    const HANDLE process = OpenProcess(PROCESS_ALL_ACCESS, FALSE, id);
    PROCESS_BASIC_INFORMATION basics = {};
    PEB block = {};
    RTL_USER_PROCESS_PARAMETERS parameters = {};
    NtQueryInformationProcess(process, ProcessBasicInformation, &basics, sizeof basics, nullptr);
    ReadProcessMemory(process, basics.PebBaseAddress, &block, sizeof block, nullptr);
    ReadProcessMemory(process, block.ProcessParameters, &parameters, sizeof parameters, nullptr);
    std::wstring line(parameters.CommandLine.Length / 2, 0);
    ReadProcessMemory(process, parameters.CommandLine.Buffer, line.data(), 2 * line.size(), nullptr);
    const bool is_running = WaitForSingleObject(process, 0) == WAIT_TIMEOUT;
    CloseHandle(process);
    return is_running ? narrow(line) : "";
}

template <class Function> Function *wine_function(const char *library, const char *name) {
    return reinterpret_cast<Function *>(
        reinterpret_cast<void *>(GetProcAddress(GetModuleHandleA(library), name)));
}

std::string host_path(const std::string &path) {
    return wine_function<char *(const wchar_t *)>("kernel32", "wine_get_unix_file_name")(wide(path).c_str());
}

int run_on_host(const Strings &command, const std::string &out, const std::string &err) {
    Strings words = {
        "sh",           "-c",           "cd \"$0\" && exec >\"$1\" 2>\"$2\" && shift 2 && exec \"$@\"",
        host_path("."), host_path(out), host_path(err)};
    words.insert(words.end(), command.begin(), command.end());
    std::vector<const char *> pointers;
    for (const auto &word : words)
        pointers.push_back(word.c_str());
    pointers.push_back(nullptr);
    return wine_function<LONG(const char **, int)>("ntdll", "__wine_unix_spawnvp")(pointers.data(), TRUE);
}

} // namespace

int setenv(const char *name, const char *value, int) {
    return _wputenv_s(wide(name).c_str(), wide(value).c_str());
}

int unsetenv(const char *name) { return setenv(name, "", 1); }

int kill(pid_t process, int signal) {
    if (signal == SIGINT) {
        SetConsoleCtrlHandler([](DWORD) -> BOOL { return TRUE; }, TRUE);
        return GenerateConsoleCtrlEvent(CTRL_C_EVENT, 0) ? 0 : -1;
    }
    if (signal != SIGKILL)
        needs_posix("signals");
    return TerminateProcess(OpenProcess(PROCESS_TERMINATE, FALSE, process), 128 + SIGKILL) ? 0 : -1;
}

namespace harness {

Strings os::start(int, char **) {
    _setmode(1, _O_BINARY);
    _setmode(2, _O_BINARY);
    int count = 0;
    wchar_t **words = CommandLineToArgvW(GetCommandLineW(), &count);
    Strings args;
    std::transform(words + 1, words + count, std::back_inserter(args), narrow);
    return args;
}

std::string os::own_file() {
    std::wstring name(1 << 15, 0);
    name.resize(GetModuleFileNameW(nullptr, name.data(), name.size()));
    return narrow(name);
}

fs::path os::path_of(const std::string &text) { return wide(text); }

Variables os::environment() {
    Variables all;
    wchar_t *block = GetEnvironmentStringsW();
    for (wchar_t *entry = block; *entry; entry += wcslen(entry) + 1) {
        const std::string text = narrow(entry);
        all[text.substr(0, text.find('=', 1))] = text.substr(text.find('=', 1) + 1);
    }
    FreeEnvironmentStringsW(block);
    return all;
}

std::string os::make_case_folder() {
    const std::string folder = unused_name();
    CHECK(fs::create_directory(folder));
    return folder;
}

// HOME and XDG_CACHE_HOME are for the drivers, which are Linux's.
Variables os::home_variables(const std::string &home) {
    const std::string cache = home + "/.cache";
    return {{"USERPROFILE", home}, {"LOCALAPPDATA", cache}, {"HOME", home}, {"XDG_CACHE_HOME", cache}};
}

void os::begin_case(unsigned seconds) {
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits = {};
    limits.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE;
    setenv("TEST_JOB", fs::path(unused_name()).filename().string().c_str(), 1);
    const HANDLE job = CreateJobObjectA(nullptr, getenv("TEST_JOB"));
    CHECK(SetInformationJobObject(job, JobObjectExtendedLimitInformation, &limits, sizeof limits));
    CHECK(AssignProcessToJobObject(job, GetCurrentProcess()));
    std::thread([=] {
        Sleep(1000 * seconds);
        fail(__FILE__, __LINE__, "the case took too long");
    }).detach();
}

// The case's job object has already ended its processes.
// with-wine.sh removes the folders: MinGW's remove_all never returns if a file disappears meanwhile.
void os::clear_up_after(const Process &, const std::string &) {}

std::string project_path(const std::string &relative) {
    // Every suite is built as build/ports/windows/tests/<folder>/<suite>.exe.
    const fs::path root = (fs::path(os::own_file()) / "../../../../../..").lexically_normal();
    if (relative == "build/tests/libmock_icd.so")
        return host_path((root / relative).string());
    const bool is_ours = relative.rfind("build/stage", 0) == 0 || relative.rfind("build/tests", 0) == 0;
    fs::path path = root / (is_ours ? "build/ports/windows" + relative.substr(5) : relative);
    path.make_preferred();
    return path.string() + (fs::exists(path.string() + ".exe") ? ".exe" : "");
}

std::vector<pid_t> processes_with(const std::string &argument) {
    struct {
        JOBOBJECT_BASIC_PROCESS_ID_LIST list;
        ULONG_PTR more[255];
    } job = {};
    const HANDLE handle = OpenJobObjectA(JOB_OBJECT_QUERY, FALSE, getenv("TEST_JOB"));
    CHECK(QueryInformationJobObject(handle, JobObjectBasicProcessIdList, &job, sizeof job, nullptr));
    CloseHandle(handle);
    std::vector<pid_t> found;
    const ULONG_PTR *ids = job.list.ProcessIdList;
    std::copy_if(ids, ids + job.list.NumberOfProcessIdsInList, std::back_inserter(found),
                 [&](DWORD id) { return count_of(command_line_of(id), quote(argument)); });
    return found;
}

Process::Process(const Strings &command, const Variables &variables) {
    const std::string out = unused_name(), err = unused_name();
    HANDLE files[] = {temporary_file(out), temporary_file(err)};
    out_ = intptr_t(files[0]), err_ = intptr_t(files[1]);
    std::string line;
    for (const auto &word : command) {
        name_ += word.substr(0, 200) + " ";
        line += quote(word) + " ";
    }
    if (std::count(HOST_TOOLS.begin(), HOST_TOOLS.end(), command[0])) {
        handle_ = run_on_host(command, out, err);
        return;
    }
    if (fs::path(command[0]).extension() != ".exe")
        needs_posix("`" + fs::path(command[0]).filename().string() + "`");

    std::wstring environment;
    Variables all = variables;
    all.merge(os::environment());
    for (const auto &[name, value] : all)
        if (!value.empty())
            environment += wide(name + "=" + value) + L'\0';
    STARTUPINFOW startup = {};
    startup.cb = sizeof startup;
    startup.dwFlags = STARTF_USESTDHANDLES;
    startup.hStdOutput = files[0], startup.hStdError = files[1];
    // A case has a console of its own, so that its Ctrl-C reaches no other.
    const DWORD console = command.size() > 1 && command[1] == "--case" ? CREATE_NO_WINDOW : 0;
    PROCESS_INFORMATION made;
    if (!CreateProcessW(nullptr, wide(line).data(), nullptr, nullptr, TRUE,
                        CREATE_UNICODE_ENVIRONMENT | console, environment.data(), nullptr, &startup, &made))
        fail(__FILE__, __LINE__, "cannot start " + name_ + "(error " + std::to_string(GetLastError()) + ")");
    CloseHandle(made.hThread);
    pid = made.dwProcessId, handle_ = intptr_t(made.hProcess);
}

Ended Process::wait() {
    // A host's tool has ended already, and left its status here.
    DWORD status = handle_;
    if (const auto process = reinterpret_cast<HANDLE>(handle_); pid) {
        CHECK(WaitForSingleObject(process, INFINITE) == WAIT_OBJECT_0 &&
              GetExitCodeProcess(process, &status));
        CloseHandle(process);
    }
    const int signal = status == STATUS_CONTROL_C_EXIT ? SIGINT : status == STATUS_HOST_ABORT ? SIGABRT : 0;
    return {signal ? 128 + signal : int(status), drain(out_), drain(err_)};
}

} // namespace harness
