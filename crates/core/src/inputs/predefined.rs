//! The macros that a driver may define before the program's first line.

/// The built-in functions that PoCL renames with a macro, as `#define step _cl_step`.
const RENAMED: &str = "abs abs_diff acos acosh acospi add_sat all any asin asinh asinpi atan atan2 atan2pi \
    atanh atanpi bitselect cbrt ceil clamp clz copysign cos cosh cospi cross ctz degrees distance dot erf erfc \
    exp exp10 exp2 expm1 fabs fdim floor fma fmax fmax_common fmin fmin_common fmod fract frexp hadd hypot \
    ilogb isequal isfinite isgreater isgreaterequal isinf isless islessequal islessgreater isnan isnormal \
    isnotequal isordered isunordered ldexp length lgamma lgamma_r log log10 log1p log2 logb mad mad24 mad_hi \
    mad_sat max maxmag mem_fence min minmag mix modf mul24 mul_hi nan nextafter normalize popcount pow pown \
    powr prefetch radians read_mem_fence remainder remquo rhadd rint rootn rotate round rsqrt select shuffle \
    shuffle2 sign signbit sin sincos sinh sinpi smoothstep sqrt step sub_sat tan tanh tanpi tgamma trunc \
    upsample wait_group_events write_mem_fence async_* atom_* atomic_* convert_* fast_* get_* half_* intel_* \
    native_* read_image* sub_group_* vload* vstore* work_group_* write_image*";

/// Extensions and systems.
const DEFINED_AS_ONE: &str = "cl_* cles_* i386 linux unix WIN32 WIN64 WINNT";

/// The specification's, and those in the drivers' own headers.
const OF_UNKNOWN_VALUE: &str = "__* _cl_* ALIGN4 ALIGN8 ATOMIC_* CHAR_* CL_* CLANG_* CLK_* DBL_* FLT_* FP_* HALF_* \
    HUGE_VAL* IMG_* INFINITY INT_* INTTYPE LLVM_* LONG_* M_* MAX_* MAXFLOAT NAN NULL POCL_* SCHAR_* SHRT_* \
    SPIR_* UCHAR_* UINT_* ULONG_* USHRT_* as_* convert_half* double kernel_exec printf size_t uintptr_t";

fn is_in(list: &str, name: &[u8]) -> bool {
    list.as_bytes().split(|byte| *byte == b' ').any(|entry| match entry {
        [start @ .., b'*'] => name.starts_with(start),
        _ => name == entry,
    })
}

/// What follows the name in a `#define` that a driver may have.
pub fn definition(name: &[u8]) -> Option<Vec<u8>> {
    let renamed = is_in(RENAMED, name).then(|| [b" _cl_", name].concat());
    renamed.or_else(|| is_in(DEFINED_AS_ONE, name).then(|| b" 1".to_vec()))
}

/// Whether a driver may define it as we know not what.
pub fn is_reserved(name: &[u8]) -> bool {
    let is_listed = matches!(name, [b'_', b'A'..=b'Z', ..]) || is_in(OF_UNKNOWN_VALUE, name);
    is_listed && !name.strip_prefix(b"_cl_").is_some_and(|rest| is_in(RENAMED, rest))
}
