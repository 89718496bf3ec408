// Machines that share a remote. Each is a process with a cache folder of its own.
#pragma once

#include <mock.hpp>
#include <shim.hpp>

#include <csignal>
#include <fstream>
#include <sys/wait.h>
#include <unistd.h>

namespace fs = std::filesystem;
using namespace harness;
using shim::K;
using std::to_string;

inline const std::string PASSWORD = "open-sesame-42";
inline const Variables READER = {{"OCLSHIM_REMOTE_SIGNING_KEY", ""}};

// Fails the case unless the command ends with `status`.
inline Ended oclshim(int status, Strings arguments, const Variables &variables = {}) {
    arguments.insert(arguments.begin(), project_path("build/stage/bin/oclshim"));
    const Ended ended = Process(arguments, variables).wait();
    if (ended.status != status)
        fail(__FILE__, __LINE__, arguments[1] + " gave " + to_string(ended.status) + ended.out + ended.err);
    return ended;
}

inline Variables on(const std::string &machine, Variables variables = {}) {
    variables["OCLSHIM_CACHE_DIR"] = fs::absolute(machine);
    return variables;
}

// Gives its warnings.
inline std::string wait_for_uploads(const std::string &machine) {
    return oclshim(0, {"cache", "wait"}, on(machine)).err;
}
inline std::string stats(const std::string &machine) {
    return oclshim(0, {"cache", "stats"}, on(machine)).out;
}

// Keys for the fleet, the folder `store` as its remote, and an environment that leads nowhere off this
// machine.
inline void set_up() {
    Strings unwanted;
    for (char **entry = environ; *entry; entry++)
        for (const char *part : {"AWS_", "ECS_", "AZURE_", "AZBLOB_", "GOOGLE_", "_proxy", "_PROXY"})
            if (const std::string name(*entry, std::string(*entry).find('=')); count_of(name, part))
                unwanted.push_back(name);
    for (const auto &name : unwanted)
        unsetenv(name.c_str());
    // No cloud's client may ask a metadata service for credentials.
    mock::set("AWS_EC2_METADATA_DISABLED", "true");
    mock::set("NO_GCE_CHECK", "true");
    mock::set("AZURE_TOKEN_CREDENTIALS", "dev");
    mock::set("OCLSHIM_REMOTE", fs::absolute("store"));
    write_file("fleet.pub", oclshim(0, {"keygen", "fleet.key"}).out);
    mock::set("OCLSHIM_REMOTE_TRUST", "fleet.pub");
    mock::set("OCLSHIM_REMOTE_SIGNING_KEY", "fleet.key");
    mock::set("OCLSHIM_REMOTE_TIMEOUT", "60s");
    mock::set("OCLSHIM_CACHE_WAIT", "10m");
    write_file("k.cl", K);
    mock::keep_journal();
}

// Gets k.cl with each value of V, runs it, and prints how it was got. Then come the remote's four counters.
STEP(machine) {
    const oclshim_context context = shim::context();
    const oclshim_source source = shim::source(read_file("k.cl"));
    for (const auto &value : args) {
        oclshim_program program;
        if (oclshim_program_get(context, source, ("-DV=" + value).c_str(), nullptr, &program)) {
            printf("failed ");
            continue;
        }
        CHECK_EQ(to_string(shim::run(program)), value);
        const std::map<uint32_t, const char *> origins = {{OCLSHIM_ORIGIN_BUILT, "built"},
                                                          {OCLSHIM_ORIGIN_DISK, "disk"},
                                                          {OCLSHIM_ORIGIN_REMOTE, "remote"}};
        printf("%s ", origins.at(shim::origin(program)));
    }
    for (const auto &[which, name] :
         std::map<uint32_t, const char *>{{OCLSHIM_COUNTER_REMOTE_HITS, "hits"},
                                          {OCLSHIM_COUNTER_REMOTE_UPLOADS, "uploads"},
                                          {OCLSHIM_COUNTER_REMOTE_REJECTED, "rejected"},
                                          {OCLSHIM_COUNTER_REMOTE_FAILURES, "failures"}})
        if (const int count = shim::counter(which))
            printf("%s=%d ", name, count);
}

// Its log is the file <machine>.log.
inline Process start(const std::string &machine, const Strings &values, Variables variables = {}) {
    variables["OCLSHIM_LOG"] = fs::absolute(machine + ".log");
    write_file(machine + ".log", "");
    return Process::step("machine", values, on(machine, variables));
}

inline std::string log_of(const std::string &machine) { return read_file(machine + ".log"); }

inline std::string run_on(const std::string &machine, const Strings &values,
                          const Variables &variables = {}) {
    const std::string account = start(machine, values, variables).succeed();
    wait_for_uploads(machine);
    return account;
}

inline std::string secret_in(const std::string &key_file) {
    const std::string key = read_file(key_file);
    return key.substr(key.rfind(':') + 1, 64);
}

// "1" to `count`.
inline Strings values_up_to(int count) {
    Strings values;
    for (int value = 1; value <= count; value++)
        values.push_back(to_string(value));
    return values;
}

// The live helpers of this case.
inline std::vector<pid_t> helpers() { return processes_with("remote"); }
