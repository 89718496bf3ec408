// Libraries and processes.
#include "windows.hpp"

// The application of plain.c, in a folder of its own with these files of the installed tree.
static std::string install_application(const Strings &files) {
    write_file("app/plain.exe", read_file(project_path("build/tests/windows/plain")));
    for (const fs::path file : files)
        write_file("app" / file.filename(), read_file(project_path("build/stage/" + file.string())));
    return fs::absolute("app/plain.exe").string();
}

TEST(forwarder_beside_an_executable_gives_it_the_cache, "pocl") {
    const std::string application =
        install_application({"lib/oclshim/OpenCL.dll", "bin/oclshim.dll", "bin/oclshim.exe"});
    for (const char *how : {"miss built", "hit disk"}) {
        const Ended ended = Process({application}, {{"OCLSHIM_LOG", "stderr"}}).wait();
        CHECK_EQ(ended.out, "7");
        CHECK_HAS(ended.err, how);
        CHECK_EQ(command({"cache", "wait"}).status, 0);
    }
}

TEST(forwarder_works_without_the_library_and_takes_none_from_the_working_directory, "mock") {
    const std::string application = install_application({"lib/oclshim/OpenCL.dll"});
    write_file("oclshim.dll", read_file(project_path("build/stage/bin/oclshim.dll")));
    const Ended ended = Process({application}).wait();
    CHECK_EQ(ended.out, "7");
    CHECK_HAS(ended.err, "nothing is cached");
}

// Windows looks for a DLL in the working directory if its system folders have none.
TEST(loader_is_never_taken_from_the_working_directory, "mock") {
    write_file("Other.dll", read_file(project_path("build/tests/system/opencl.dll")));
    write_file("OpenCL.dll", "not a library");
    CHECK_EQ(command({"info"}).status, 0);
    CHECK_HAS(command({"flags", "--device", "0"}, {{"OCLSHIM_LOADER", "Other.dll"}}).err,
              "is no OpenCL loader");
    CHECK_HAS(command({"flags"}, {{"OCLSHIM_LOADER", ".\\Other.dll"}}).out, "prefix: ");
}

STEP(print_and_exit) {
    printf("%s|%s", args.at(0).c_str(), getenv("OPENCL_LAYERS"));
    exit(std::stoi(args.at(1)));
}

TEST(run_passes_on_arguments_and_a_status_of_any_size, "none") {
    const std::string own = project_path("build/tests/windows/windows"), odd = "a \"b\" é\\";
    for (const int status : {42, 70000}) {
        const Ended ended = command({"run", "--", project_path("build/stage/bin/oclshim"), "run", "--", own,
                                     "--step", "print_and_exit", odd, to_string(status)},
                                    {{"OPENCL_LAYERS", "C:\\a.dll"}});
        CHECK_EQ(ended.status, status);
        CHECK_EQ(ended.out, odd + "|C:\\a.dll;" + project_path("build/stage/bin/oclshim.dll"));
    }
    CHECK_EQ(command({"run", "--", "no-such-command"}).status, 127);
}

STEP(look_at_console) {
    FreeConsole();
    CHECK(AttachConsole(std::stoi(args.at(0))));
    DWORD processes[8];
    const DWORD count = GetConsoleProcessList(processes, std::size(processes));
    write_file("console", to_string(count) + " processes, " + (GetConsoleWindow() ? "a" : "no") + " window");
}

// The test driver is Linux's, and a worker has another working directory.
static std::string host_path(const std::string &path) {
    const auto convert = reinterpret_cast<char *(*)(const wchar_t *)>(reinterpret_cast<void (*)()>(
        GetProcAddress(GetModuleHandleA("kernel32"), "wine_get_unix_file_name")));
    return convert(fs::absolute(path).c_str());
}

TEST(background_worker_has_no_window_and_holds_nothing_of_the_hosts, "mock") {
    SECURITY_ATTRIBUTES inherited = {sizeof inherited, nullptr, TRUE};
    HANDLE from, to;
    CHECK(CreatePipe(&from, &to, &inherited, 0));
    // The store cannot begin while every worker slot is taken, which gives time to remove the file `gate`.
    const std::string content = "#pragma mock pause " + host_path(".") + "/gate\n" + INCLUDING;
    write_file("v.h", define_v(5));
    OK(oclshim_cache_set_store(OCLSHIM_STORE_BACKGROUND));
    write_file("gate", "");
    std::vector<HANDLE> slots;
    for (const char *digits : {"00", "01", "02", "03"}) {
        std::string slot = "cache/pending/";
        for (int count = 0; count < 32; count++)
            slot += digits;
        write_file(slot + ".slot", "");
        slots.push_back(hold(slot + ".slot", ANYTHING));
        CHECK(LockFile(slots.back(), 0, 0, MAXDWORD, MAXDWORD >> 1));
    }
    CHECK_EQ(run(get(usual_context(), content, "")), 5);
    fs::remove("gate");
    for (const HANDLE slot : slots)
        CloseHandle(slot);
    mock::wait_for_pause("gate");
    wait_until([] { return processes_with("compiler").size() == 1; });

    CloseHandle(to);
    CHECK(!PeekNamedPipe(from, nullptr, 0, nullptr, nullptr, nullptr) && GetLastError() == ERROR_BROKEN_PIPE);
    for (const char *verb : {"store", "compiler"}) {
        const pid_t worker = processes_with(verb).at(0);
        Process::step("look_at_console", {to_string(worker)}).succeed();
        CHECK_EQ(read_file("console"), "2 processes, no window");
    }
    CHECK_HAS(command({"cache", "wait", "--timeout", "50ms"}).out, "1 store still pending");
    mock::resume("gate");
    CHECK_EQ(command({"cache", "wait"}).status, 0);
    CHECK_EQ(ask_elsewhere(content, ""), "5 disk");
    wait_until([] { return strays().empty() && processes_with("store").empty(); });
}
