// Machines that share a remote. Each is a process with a cache folder of its own, and every server is
// on loopback, and is ended with its case.
#pragma once

#include <mock.hpp>
#include <shim.hpp>

#include <arpa/inet.h>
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

inline std::string installed(const std::string &name) {
    return project_path("build/tests/remote/servers/bin/" + name);
}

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

inline void wait_for_uploads(const std::string &machine) { oclshim(0, {"cache", "wait"}, on(machine)); }
inline std::string stats(const std::string &machine) {
    return oclshim(0, {"cache", "stats"}, on(machine)).out;
}

// Keys for the fleet, and an environment that leads nowhere off this machine.
inline void set_up() {
    Strings unwanted;
    for (char **entry = environ; *entry; entry++)
        if (const std::string name(*entry, std::string(*entry).find('='));
            count_of(name, "AWS_") || count_of(name, "ECS_") || count_of(name, "_proxy") ||
            count_of(name, "_PROXY"))
            unwanted.push_back(name);
    for (const auto &name : unwanted)
        unsetenv(name.c_str());
    mock::set("AWS_EC2_METADATA_DISABLED", "true");
    write_file("fleet.pub", oclshim(0, {"keygen", "fleet.key"}).out);
    mock::set("OCLSHIM_REMOTE_TRUST", "fleet.pub");
    mock::set("OCLSHIM_REMOTE_SIGNING_KEY", "fleet.key");
    mock::set("OCLSHIM_REMOTE_TIMEOUT", "60s");
    mock::set("OCLSHIM_CACHE_WAIT", "10m");
    write_file("k.cl", K);
    mock::keep_journal();
}

inline sockaddr_in loopback(int port) { return {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {}}; }

// Nothing listens on it. It stays bound, so only a server that is given its number can take it.
inline std::string reserve_port() {
    const int file = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), yes = 1;
    sockaddr_in address = loopback(0);
    socklen_t size = sizeof address;
    CHECK(!setsockopt(file, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes));
    CHECK(!bind(file, reinterpret_cast<sockaddr *>(&address), size));
    CHECK(!getsockname(file, reinterpret_cast<sockaddr *>(&address), &size));
    return to_string(ntohs(address.sin_port));
}

inline void serve(const std::string &port, const Strings &command, const Variables &variables = {}) {
    const Process server(command, variables);
    wait_until([&] {
        const int file = socket(AF_INET, SOCK_STREAM, 0);
        const sockaddr_in address = loopback(std::stoi(port));
        const bool listens = !connect(file, reinterpret_cast<const sockaddr *>(&address), sizeof address);
        close(file);
        return listens;
    });
}

// See server.py. Gives its host and port.
inline std::string start_server(const std::string &protocol, const std::string &behaviour) {
    const std::string port = reserve_port();
    serve(port,
          {"/usr/bin/python3", project_path("tests/suites/remote/server.py"), port, protocol, behaviour});
    return "127.0.0.1:" + port;
}

inline void make_certificate() {
    Process({installed("openssl"), "req", "-config", "/dev/null", "-x509", "-newkey", "ed25519", "-nodes",
             "-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1", "-keyout", "tls.key", "-out",
             "tls.pem"})
        .succeed();
}

// It becomes the remote. Gives a function that runs a command on it.
inline std::function<std::string(Strings)> start_valkey(const Strings &more = {}) {
    const std::string port = reserve_port();
    Strings command = {installed("valkey-server"),
                       "--bind",
                       "127.0.0.1",
                       "--port",
                       port,
                       "--save",
                       "",
                       "--requirepass",
                       PASSWORD};
    command.insert(command.end(), more.begin(), more.end());
    serve(port, command);
    mock::set("OCLSHIM_REMOTE", "valkey://:" + PASSWORD + "@127.0.0.1:" + port);
    return [port](Strings words) {
        words.insert(words.begin(), {installed("valkey-cli"), "-h", "127.0.0.1", "-p", port, "-a", PASSWORD});
        return Process(words).succeed();
    };
}

// It becomes the remote.
inline void start_s3() {
    const std::string port = reserve_port();
    fs::create_directories("s3/kernels");
    serve(port, {installed("minio"), "server", "--quiet", "--address", "127.0.0.1:" + port, "s3"},
          {{"MINIO_ROOT_USER", "fleet"},
           {"MINIO_ROOT_PASSWORD", PASSWORD},
           {"MINIO_UPDATE", "off"},
           {"MINIO_BROWSER", "off"},
           {"MINIO_CALLHOME_ENABLE", "off"},
           {"MINIO_CI_CD", "on"}});
    mock::set("OCLSHIM_REMOTE", "s3://kernels/our fleet é/");
    mock::set("AWS_ENDPOINT_URL", "http://127.0.0.1:" + port);
    mock::set("AWS_ACCESS_KEY_ID", "fleet");
    mock::set("AWS_SECRET_ACCESS_KEY", PASSWORD);
    wait_until([] {
        return !Process({project_path("build/stage/bin/oclshim"), "cache", "pull"}).wait().status;
    });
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

// The live helpers of this case.
inline std::vector<pid_t> helpers() { return processes_with("remote-helper"); }
