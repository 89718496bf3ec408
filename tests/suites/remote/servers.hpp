// The stores that the cases use. Each is on loopback, and is ended with its case.
#pragma once

#include "fleet.hpp"

#include <arpa/inet.h>

// install-servers.sh makes this folder only for a command that has the network stores.
inline void needs_network() {
    if (!fs::exists(project_path("build/tests/remote/servers")))
        skip("this build has no network stores; `make suites` tests them");
}

inline std::string installed(const std::string &name) {
    needs_network();
    return project_path("build/tests/remote/servers/" + name);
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

// See proxy.py.
struct Proxy {
    std::string port, host;

    explicit Proxy(const std::string &protocol, const std::string &store_port = "") {
        needs_network();
        port = reserve_port();
        host = "127.0.0.1:" + port;
        Strings command = {"/usr/bin/python3", project_path("tests/suites/remote/proxy.py"), port, protocol};
        if (!store_port.empty())
            command.push_back(store_port);
        serve(port, command);
    }

    // They replace the faults that it had.
    const Proxy &inject(const std::string &rules) const {
        write_file("faults", rules);
        fs::rename("faults", "faults-" + port);
        return *this;
    }
};

// Of all proxies, that hold this text.
inline size_t count_requests(const std::string &text) {
    return fs::exists("requests") ? count_of(read_file("requests"), text) : 0;
}

inline void make_certificate() {
    Process({installed("openssl"), "req", "-config", "/dev/null", "-x509", "-newkey", "ed25519", "-nodes",
             "-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1", "-keyout", "tls.key", "-out",
             "tls.pem"})
        .succeed();
}

// From here on, a server becomes the remote when it starts.
struct Valkey {
    std::string port = reserve_port();

    explicit Valkey(const Strings &more = {}) {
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
    }

    // Runs a command on it.
    std::string operator()(Strings words) const {
        words.insert(words.begin(), {installed("valkey-cli"), "-h", "127.0.0.1", "-p", port, "-a", PASSWORD});
        return Process(words).succeed();
    }
};

inline void use_bucket_at(const std::string &endpoint) {
    mock::set("OCLSHIM_REMOTE", "s3://kernels/our fleet é/");
    mock::set("AWS_ENDPOINT_URL", endpoint);
    mock::set("AWS_ACCESS_KEY_ID", "fleet");
    mock::set("AWS_SECRET_ACCESS_KEY", PASSWORD);
}

// MinIO, which also answers to the host kernels.store.test. Gives its port.
inline std::string start_s3() {
    const std::string port = reserve_port();
    fs::create_directories("s3/kernels");
    serve(port, {installed("minio"), "server", "--quiet", "--address", "127.0.0.1:" + port, "s3"},
          {{"MINIO_ROOT_USER", "fleet"},
           {"MINIO_ROOT_PASSWORD", PASSWORD},
           {"MINIO_DOMAIN", "store.test"},
           {"MINIO_UPDATE", "off"},
           {"MINIO_BROWSER", "off"},
           {"MINIO_CALLHOME_ENABLE", "off"},
           {"MINIO_CI_CD", "on"}});
    use_bucket_at("http://127.0.0.1:" + port);
    wait_until([] {
        return !Process({project_path("build/stage/bin/oclshim"), "cache", "pull"}).wait().status;
    });
    return port;
}

inline Proxy start_s3_behind_proxy() {
    const Proxy proxy("http", start_s3());
    use_bucket_at("http://" + proxy.host);
    return proxy;
}

inline void start_webdav() {
    const std::string port = reserve_port();
    fs::create_directories("dav");
    serve(port, {installed("rclone"), "serve", "webdav", "dav", "--addr", "127.0.0.1:" + port, "--user",
                 "fleet", "--pass", PASSWORD});
    mock::set("OCLSHIM_REMOTE", "webdav://fleet:" + PASSWORD + "@127.0.0.1:" + port + "/our fleet é/kernels");
}

inline void start_gcs() {
    const std::string port = reserve_port();
    serve(port, {installed("gcp-storage-emulator"), "start", "--host", "127.0.0.1", "--port", port, "--quiet",
                 "--no-store-on-disk", "--default-bucket", "kernels"});
    mock::set("STORAGE_EMULATOR_HOST", "127.0.0.1:" + port);
    mock::set("OCLSHIM_REMOTE", "gs://kernels/fleet");
}

// Azurite, Microsoft's emulator.
inline void start_azure() {
    const std::string port = reserve_port(),
                      key = "b3Blbi1zZXNhbWUtNDI=", azurite = installed("azurite-blob");
    serve(port,
          {azurite, "--blobHost", "127.0.0.1", "--blobPort", port, "--inMemoryPersistence", "--silent",
           "--disableTelemetry", "--skipApiVersionCheck"},
          {{"AZURITE_ACCOUNTS", "fleet:" + key}});
    mock::set("AZURE_STORAGE_CONNECTION_STRING",
              "AccountName=fleet;AccountKey=" + key + ";BlobEndpoint=http://127.0.0.1:" + port + "/fleet");
    Process({"/usr/bin/python3", project_path("tests/suites/remote/create_container.py"), port, "fleet", key,
             "kernels"})
        .succeed();
    mock::set("OCLSHIM_REMOTE", "az://kernels/our fleet é");
}
