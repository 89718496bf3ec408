// Every public member of Boost 1.74's program and platform. Both sets of headers must compile this.
#include <boost/compute/program.hpp>

#include <boost/compute/platform.hpp>

#include <type_traits>

using namespace boost::compute;
using std::string;
using std::vector;
using bytes = vector<unsigned char>;

// The cast picks one overload, and fails unless one has exactly that type.
#define HAS(member, ...) static_assert(sizeof(static_cast<__VA_ARGS__>(&member)), "")
#define CALLS(...) static_assert(sizeof(decltype(__VA_ARGS__) *), "")
#define ANSWERS(type, query, ...) HAS(type::get_info<query>, __VA_ARGS__ (type::*)() const)

extern program p;
extern platform f;
extern context c;

static_assert(sizeof(program) == sizeof(cl_program) && std::is_standard_layout<program>::value, "");
static_assert(std::is_default_constructible<program>::value && std::is_copy_constructible<program>::value,
              "");
static_assert(std::is_nothrow_move_constructible<program>::value, "");
static_assert(std::is_nothrow_move_assignable<program>::value, "");
static_assert(std::is_nothrow_destructible<program>::value, "");
static_assert(std::is_constructible<program, cl_program>::value, "");
static_assert(std::is_constructible<program, cl_program, bool>::value, "");
static_assert(!std::is_convertible<cl_program, program>::value, "");
static_assert(std::is_convertible<program, cl_program>::value, "");
HAS(program::operator=, program &(program::*)(const program &));
HAS(program::operator=, program &(program::*)(program &&));
HAS(program::operator==, bool (program::*)(const program &) const);
HAS(program::operator!=, bool (program::*)(const program &) const);
HAS(program::operator cl_program, cl_program (program::*)() const);
HAS(program::get, cl_program &(program::*)() const);
HAS(program::source, string (program::*)() const);
HAS(program::binary, bytes (program::*)() const);
HAS(program::get_devices, vector<device> (program::*)() const);
HAS(program::get_context, context (program::*)() const);
HAS(program::get_info<int>, int (program::*)(cl_program_info) const);
HAS(program::get_build_info<int>, int (program::*)(cl_program_build_info, const device &) const);
HAS(program::build, void (program::*)(const string &));
HAS(program::build_log, string (program::*)() const);
HAS(program::create_kernel, kernel (program::*)(const string &) const);
HAS(program::create_with_source, program (*)(const string &, const context &));
HAS(program::create_with_source, program (*)(const vector<string> &, const context &));
HAS(program::create_with_source_file, program (*)(const string &, const context &));
HAS(program::create_with_source_file, program (*)(const vector<string> &, const context &));
HAS(program::create_with_binary, program (*)(const unsigned char *, size_t, const context &));
HAS(program::create_with_binary, program (*)(const bytes &, const context &));
HAS(program::create_with_binary_file, program (*)(const string &, const context &));
HAS(program::build_with_source, program (*)(const string &, const context &, const string &));
HAS(program::build_with_source_file, program (*)(const string &, const context &, const string &));
CALLS(p.build(), program::build_with_source("", c), program::build_with_source_file("", c));
ANSWERS(program, CL_PROGRAM_REFERENCE_COUNT, cl_uint);
ANSWERS(program, CL_PROGRAM_CONTEXT, cl_context);
ANSWERS(program, CL_PROGRAM_NUM_DEVICES, cl_uint);
ANSWERS(program, CL_PROGRAM_DEVICES, vector<cl_device_id>);
ANSWERS(program, CL_PROGRAM_SOURCE, string);
ANSWERS(program, CL_PROGRAM_BINARY_SIZES, vector<size_t>);
ANSWERS(program, CL_PROGRAM_BINARIES, vector<unsigned char *>);
static_assert(std::is_base_of<opencl_error, program_build_failure>::value, "");

#ifdef BOOST_COMPUTE_CL_VERSION_1_2
HAS(program::compile, void (program::*)(const string &, const vector<std::pair<string, program>> &));
HAS(program::link, program (*)(const vector<program> &, const context &, const string &));
HAS(program::create_with_builtin_kernels,
    program (*)(const context &, const vector<device> &, const string &));
CALLS(p.compile(), p.compile(""), program::link({}, c));
ANSWERS(program, CL_PROGRAM_NUM_KERNELS, size_t);
ANSWERS(program, CL_PROGRAM_KERNEL_NAMES, string);
#endif

#ifdef BOOST_COMPUTE_CL_VERSION_2_1
HAS(program::il_binary, bytes (program::*)() const);
HAS(program::create_with_il, program (*)(const void *, size_t, const context &));
HAS(program::create_with_il, program (*)(const bytes &, const context &));
HAS(program::create_with_il_file, program (*)(const string &, const context &));
ANSWERS(program, CL_PROGRAM_IL, bytes);
ANSWERS(platform, CL_PLATFORM_HOST_TIMER_RESOLUTION, cl_ulong);
#endif

static_assert(sizeof(platform) == sizeof(cl_platform_id) && std::is_standard_layout<platform>::value, "");
static_assert(!std::is_default_constructible<platform>::value, "");
static_assert(std::is_constructible<platform, cl_platform_id>::value, "");
static_assert(!std::is_convertible<cl_platform_id, platform>::value, "");
// This decides whether it is passed in a register.
static_assert(std::is_copy_constructible<platform>::value && !std::is_trivially_copyable<platform>::value,
              "");
HAS(platform::operator=, platform &(platform::*)(const platform &));
HAS(platform::operator==, bool (platform::*)(const platform &) const);
HAS(platform::operator!=, bool (platform::*)(const platform &) const);
HAS(platform::id, cl_platform_id (platform::*)() const);
HAS(platform::name, string (platform::*)() const);
HAS(platform::vendor, string (platform::*)() const);
HAS(platform::profile, string (platform::*)() const);
HAS(platform::version, string (platform::*)() const);
HAS(platform::extensions, vector<string> (platform::*)() const);
HAS(platform::supports_extension, bool (platform::*)(const string &) const);
HAS(platform::devices, vector<device> (platform::*)(cl_device_type) const);
HAS(platform::device_count, size_t (platform::*)(cl_device_type) const);
HAS(platform::get_info<int>, int (platform::*)(cl_platform_info) const);
HAS(platform::get_extension_function_address, void *(platform::*)(const char *) const);
HAS(platform::unload_compiler, void (platform::*)());
HAS(platform::check_version, bool (platform::*)(int, int) const);
HAS(device::platform, platform (device::*)() const);
CALLS(f.devices(), f.device_count());
ANSWERS(platform, CL_PLATFORM_PROFILE, string);
ANSWERS(platform, CL_PLATFORM_VERSION, string);
ANSWERS(platform, CL_PLATFORM_NAME, string);
ANSWERS(platform, CL_PLATFORM_VENDOR, string);
ANSWERS(platform, CL_PLATFORM_EXTENSIONS, string);
