//! What this machine's processor can run.

macro_rules! present {
    ($is_detected:ident: $($feature:tt)*) => {
        [$(($feature, std::arch::$is_detected!($feature))),*]
    };
}

/// The architecture, and those of its features that a compiler may use unasked.
pub fn features() -> String {
    #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
    let features = present!(is_x86_feature_detected: "sse3" "ssse3" "sse4.1" "sse4.2" "sse4a" "popcnt" "lzcnt"
        "movbe" "bmi1" "bmi2" "adx" "f16c" "fma" "avx" "avx2" "avxvnni" "avxvnniint8" "avxifma" "gfni" "avx512f"
        "avx512cd" "avx512bw" "avx512dq" "avx512vl" "avx512ifma" "avx512vbmi" "avx512vbmi2" "avx512vnni"
        "avx512bitalg" "avx512vpopcntdq" "avx512bf16" "avx512fp16");
    #[cfg(target_arch = "aarch64")]
    let features = present!(is_aarch64_feature_detected: "neon" "fp16" "fhm" "bf16" "i8mm" "dotprod" "rdm" "fcma"
        "lse" "rcpc" "sha3" "sve" "sve2");
    #[cfg(not(any(target_arch = "x86", target_arch = "x86_64", target_arch = "aarch64")))]
    let features: [(&str, bool); 0] = [];
    let names = features.into_iter().filter_map(|(name, is_present)| is_present.then_some(name));
    Vec::from_iter([std::env::consts::ARCH].into_iter().chain(names)).join(" ")
}
