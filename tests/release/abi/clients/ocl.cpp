#include "expect.h"

#include <oclshim/ocl.hpp>

namespace ocl = oclshim::ocl;

static int run(const ocl::Program &program) {
    return run_native(static_cast<cl_program>(program.ptr()), "k");
}

int main() {
    EXPECT(ocl::haveOpenCL());
    ocl::Context &context = ocl::Context::getDefault();
    EXPECT(context.ndevices() == 1 && context.device(0).name() == "Toy");
    std::vector<ocl::PlatformInfo> platforms;
    ocl::getPlatfomsInfo(platforms);
    EXPECT(platforms.at(0).name() == "Mock");

    const ocl::ProgramSource source(KERNEL);
    std::string errmsg, blob;
    ocl::Program program = context.getProg(source, "-DV=1", errmsg), read, failed;
    EXPECT(run(program) == 1 && program.source().source() == KERNEL);
    EXPECT(program.getPrefix() == "opencl=Toy_Works--Toy--1_0\nbuildflags=-D V=1");
    EXPECT(program.write(blob) && !read.read(blob, "-DV=2") && read.read(blob, "-DV=1") && run(read) == 1);
    EXPECT(!failed.create(source, "-DV=1 -D", errmsg) && errmsg.find("-D") != std::string::npos);
    context.unloadProg(program);

    const ocl::BatchResult batch = ocl::buildBatch(context, {{source, "-DV=2"}, {source, "-DV=3"}});
    EXPECT(run(batch.outcomes.at(0).program) == 2 && run(batch.outcomes.at(1).program) == 3);
}
