//! The macros that a driver may define before the program's first line.

use super::profile::Profile;
use crate::base::is_listed;

/// Built-in functions, which a driver may rename with a macro.
const BUILTINS: &str = "abs abs_diff acos acosh acospi add_sat all any asin asinh asinpi atan atan2 atan2pi \
    atanh atanpi bitselect cbrt ceil clamp clz copysign cos cosh cospi cross ctz degrees distance dot erf erfc \
    exp exp10 exp2 expm1 fabs fdim floor fma fmax fmax_common fmin fmin_common fmod fract frexp hadd hypot \
    ilogb isequal isfinite isgreater isgreaterequal isinf isless islessequal islessgreater isnan isnormal \
    isnotequal isordered isunordered ldexp length lgamma lgamma_r log log10 log1p log2 logb mad mad24 mad_hi \
    mad_sat max maxmag mem_fence min minmag mix modf mul24 mul_hi nan nextafter normalize popcount pow pown \
    powr prefetch radians read_mem_fence remainder remquo rhadd rint rootn rotate round rsqrt select shuffle \
    shuffle2 sign signbit sin sincos sinh sinpi smoothstep sqrt step sub_sat tan tanh tanpi tgamma trunc \
    upsample wait_group_events write_mem_fence async_* atom_* atomic_* convert_* fast_* get_* half_* intel_* \
    native_* read_image* sub_group_* vload* vstore* work_group_* write_image*";

/// The names of extensions and of systems.
const DEFINED_AS_ONE: &str = "cl_* cles_* i386 linux unix WIN32 WIN64 WINNT";

/// The specification's, and those in the drivers' own headers.
const OF_UNKNOWN_VALUE: &str = "__* _cl_* ALIGN4 ALIGN8 ATOMIC_* CHAR_* CL_* CLANG_* CLK_* DBL_* FLT_* FP_* HALF_* \
    HUGE_VAL* IMG_* INFINITY INT_* INTTYPE LLVM_* LONG_* M_* MAX_* MAXFLOAT NAN NULL POCL_* SCHAR_* SHRT_* \
    SPIR_* UCHAR_* UINT_* ULONG_* USHRT_* as_* convert_half* double kernel_exec printf size_t uintptr_t \
    bool false half inline long true ulong";

/// Those that only other languages' compilers define.
const OF_OTHER_LANGUAGES: &str = "__CUDACC__ __CUDACC_RTC__ __HIPCC__ __METAL_VERSION__";

/// What a driver's compiler may have made of a name.
#[derive(Debug, PartialEq, Eq)]
pub enum Predefined {
    /// It is surely defined, as a number.
    Number,
    /// It is either undefined, or has this text after its name in a `#define`.
    Perhaps(Vec<u8>),
    /// It may be defined as anything.
    Unknown,
    /// It is not defined, unless [`Profile::may_predefine_any_macro`].
    No,
    /// It is reserved, but no compiler of OpenCL C defines it.
    Never,
}

impl Profile {
    pub fn predefined(&self, name: &[u8]) -> Predefined {
        let is_renamed_builtin = name.strip_prefix(b"_cl_").is_some_and(|rest| is_listed(BUILTINS, rest));
        match name {
            b"__OPENCL_VERSION__" => Predefined::Number,
            b"__OPENCL_C_VERSION__" if !self.may_predefine_any_macro => Predefined::Number,
            // C++ for OpenCL takes an option, and with that option no condition is evaluated.
            b"__cplusplus" => Predefined::Never,
            _ if is_listed(OF_OTHER_LANGUAGES, name) => Predefined::Never,
            _ if is_renamed_builtin => Predefined::No,
            [b'_', b'A'..=b'Z', ..] => Predefined::Unknown,
            _ if is_listed(OF_UNKNOWN_VALUE, name) => Predefined::Unknown,
            _ if is_listed(DEFINED_AS_ONE, name) => Predefined::Perhaps(b" 1".into()),
            _ if !is_listed(BUILTINS, name) => Predefined::No,
            _ if self.may_predefine_any_macro => Predefined::Unknown,
            _ => Predefined::Perhaps([b" ", self.builtin_prefix.as_bytes(), name].concat()),
        }
    }
}
