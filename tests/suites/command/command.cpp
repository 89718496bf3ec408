#include "command.hpp"

#include <iostream>

namespace command {

Ended oclshim(int status, const Strings &arguments, const Variables &variables) {
    const Ended ended = Process(line(arguments), variables).wait();
    if (ended.status != status)
        fail(__FILE__, __LINE__,
             "`" + arguments.at(0) + "` gave " + std::to_string(ended.status) + ":\n" + ended.out +
                 ended.err);
    return ended;
}

void refuses(int status, const Strings &arguments, const std::string &cause, const Variables &variables) {
    const Ended ended = oclshim(status, arguments, variables);
    CHECK_HAS(ended.err, cause);
    CHECK_EQ(ended.out + ended.err.substr(ended.err.find('\n')), "\n");
}

std::string from_json(const std::string &text, const std::string &expression) {
    const std::string script =
        "import json, sys; j = json.loads(sys.argv[1]); print(" + expression + ", end='')";
    return Process({"/usr/bin/python3", "-X", "utf8", "-c", script, text}).succeed();
}

Strings application(Strings before, const std::string &flags, const Strings &files) {
    before.insert(before.end(),
                  {project_path("build/tests/command/command"), "--step", "application", flags});
    before.insert(before.end(), files.begin(), files.end());
    return before;
}

std::vector<pid_t> workers() { return processes_with("compiler"); }

} // namespace command

STEP(application) {
    const auto context = shim::value<cl_context>(oclshim_context_native, shim::context());
    for (size_t index = 1; index < args.size(); index++) {
        const std::string source = harness::read_file(args[index]);
        const char *text = source.c_str();
        cl_int code;
        const cl_program program = clCreateProgramWithSource(context, 1, &text, nullptr, &code);
        OK(clBuildProgram(program, 0, nullptr, args[0].c_str(), nullptr, nullptr));
        const cl_kernel kernel = clCreateKernel(program, "k", &code);
        std::cout << shim::run(kernel) << " ";
        OK(clReleaseKernel(kernel));
        OK(clReleaseProgram(program));
    }
}
