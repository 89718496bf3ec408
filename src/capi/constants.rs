//! The numbers of the C interface. cbindgen reads this file,
//! so every value is a literal. Append; never renumber.

/// The release of this header, as major * 1000000 + minor * 1000 + patch.
pub const OCLSHIM_VERSION: u32 = 1002000;

/// The most bytes in a program's text or IL, all parts together: 256 MiB.
pub const OCLSHIM_MAX_SOURCE_SIZE: usize = 268435456;
/// The most bytes in a string of flags: 1 MiB.
pub const OCLSHIM_MAX_FLAGS_SIZE: usize = 1048576;
/// The most bytes in a driver binary or a written program: 1 GiB.
pub const OCLSHIM_MAX_BLOB_SIZE: usize = 1073741824;
/// The most bytes in a name, a path or a setting.
pub const OCLSHIM_MAX_NAME_SIZE: usize = 65536;
/// The most elements in an input array.
pub const OCLSHIM_MAX_COUNT: usize = 65536;

/// Device type: the platform's default device. These bits equal `CL_DEVICE_TYPE_*`.
pub const OCLSHIM_DEVICE_TYPE_DEFAULT: u64 = 1;
/// Device type: a CPU.
pub const OCLSHIM_DEVICE_TYPE_CPU: u64 = 2;
/// Device type: a GPU.
pub const OCLSHIM_DEVICE_TYPE_GPU: u64 = 4;
/// Device type: a dedicated accelerator.
pub const OCLSHIM_DEVICE_TYPE_ACCELERATOR: u64 = 8;
/// Device type: a device that runs only built-in kernels.
pub const OCLSHIM_DEVICE_TYPE_CUSTOM: u64 = 16;
/// Device type: any.
pub const OCLSHIM_DEVICE_TYPE_ALL: u64 = 0xFFFFFFFF;

/// Vendor, as OpenCV tells them apart: none of those below.
pub const OCLSHIM_OPENCV_VENDOR_OTHER: u32 = 0;
/// Vendor: AMD.
pub const OCLSHIM_OPENCV_VENDOR_AMD: u32 = 1;
/// Vendor: Intel.
pub const OCLSHIM_OPENCV_VENDOR_INTEL: u32 = 2;
/// Vendor: NVIDIA.
pub const OCLSHIM_OPENCV_VENDOR_NVIDIA: u32 = 3;

/// Adopting: oclshim takes a reference of its own, and you still release yours.
pub const OCLSHIM_ADOPT_RETAIN: u32 = 0;
/// Adopting: on success your reference passes to oclshim.
pub const OCLSHIM_ADOPT_TAKE: u32 = 1;

/// Source kind: OpenCL C text.
pub const OCLSHIM_SOURCE_TEXT: u32 = 0;
/// Source kind: a driver's raw binary.
pub const OCLSHIM_SOURCE_BINARY: u32 = 1;
/// Source kind: SPIR bitcode. `-x spir -spir-std=1.2` is added to flags that lack it.
pub const OCLSHIM_SOURCE_SPIR: u32 = 2;
/// Source kind: a SPIR-V module.
pub const OCLSHIM_SOURCE_SPIRV: u32 = 3;

/// Program option: compile now, and neither read nor fill the cache.
pub const OCLSHIM_PROGRAM_BYPASS_CACHE: u64 = 1;
/// Program option: give a program that no other caller has, and that may be built again. If it was
/// loaded from a binary, building it with other flags gives its handle a new `cl_program`, because
/// a binary ignores flags.
pub const OCLSHIM_PROGRAM_UNSHARED: u64 = 2;
/// Program option: append the flags that OpenCV appends for a text source: `-D AMD_DEVICE` or
/// `-D INTEL_DEVICE`, then `OPENCV_OPENCL_BUILD_EXTRA_OPTIONS`.
pub const OCLSHIM_PROGRAM_OPENCV_FLAGS: u64 = 4;
/// Program option, for code that asks on every frame: the context also remembers a program that
/// cannot be cached, and a build failure that would happen again. It still notices an edited
/// header. Since 1.1.0.
pub const OCLSHIM_PROGRAM_REMEMBER: u64 = 8;
/// Program option, for code that loads binaries itself: a cached binary is verified, but reaches
/// the driver only when a call needs the `cl_program`. Asking for the binary, the flags, the log
/// or a blob does not. Since 1.1.0.
pub const OCLSHIM_PROGRAM_LOAD_LATER: u64 = 16;

/// Build state: built, compiled or linked. These values equal `CL_BUILD_*`.
pub const OCLSHIM_BUILD_SUCCESS: i32 = 0;
/// Build state: not built for this device.
pub const OCLSHIM_BUILD_NONE: i32 = -1;
/// Build state: the last attempt failed.
pub const OCLSHIM_BUILD_ERROR: i32 = -2;
/// Build state: being built.
pub const OCLSHIM_BUILD_IN_PROGRESS: i32 = -3;

/// Origin: created step by step, or adopted.
pub const OCLSHIM_ORIGIN_CALLER: u32 = 0;
/// Origin: built by the driver, in this process, when it was asked for.
pub const OCLSHIM_ORIGIN_BUILT: u32 = 1;
/// Origin: loaded from a cache entry held in memory.
pub const OCLSHIM_ORIGIN_MEMORY: u32 = 2;
/// Origin: loaded from the cache folder.
pub const OCLSHIM_ORIGIN_DISK: u32 = 3;
/// Origin: loaded from one of the further, read-only caches.
pub const OCLSHIM_ORIGIN_CACHE_PATH: u32 = 4;
/// Origin: read from a blob.
pub const OCLSHIM_ORIGIN_BLOB: u32 = 5;
/// Origin: compiled by a batch's worker process.
pub const OCLSHIM_ORIGIN_WORKER: u32 = 6;
/// Origin: got from a bundle by its name. Since 1.1.0.
pub const OCLSHIM_ORIGIN_BUNDLE: u32 = 7;
/// Origin: loaded from the shared cache that `OCLSHIM_REMOTE` names. Since 1.1.0.
pub const OCLSHIM_ORIGIN_REMOTE: u32 = 8;

/// Forgetting: the context stops sharing the program, and the next request loads it afresh.
pub const OCLSHIM_FORGET_IN_CONTEXT: u32 = 0;
/// Forgetting: its cache entries go too, and the next request compiles it.
pub const OCLSHIM_FORGET_EVERYWHERE: u32 = 1;

/// Cache mode: whatever `OCLSHIM_CACHE` says.
pub const OCLSHIM_CACHE_DEFAULT: u32 = 0;
/// Cache mode: read and write.
pub const OCLSHIM_CACHE_ON: u32 = 1;
/// Cache mode: read, and change nothing on disk.
pub const OCLSHIM_CACHE_READONLY: u32 = 2;
/// Cache mode: no cache, in memory or on disk.
pub const OCLSHIM_CACHE_OFF: u32 = 3;

/// Storing: whatever `OCLSHIM_CACHE_STORE` says. If that is unset, a program is stored in the
/// background on drivers that compile when asked for a binary, such as PoCL, and at once on others.
/// Since 1.1.0.
pub const OCLSHIM_STORE_DEFAULT: u32 = 0;
/// Storing: before the call that built the program returns.
pub const OCLSHIM_STORE_NOW: u32 = 1;
/// Storing: by a worker process, which builds the program again while the caller goes on. If the
/// worker is stopped, the store stays pending, and a later worker or `oclshim cache wait` finishes
/// it.
pub const OCLSHIM_STORE_BACKGROUND: u32 = 2;

/// Counter: requests answered from memory.
pub const OCLSHIM_COUNTER_MEMORY_HITS: u32 = 0;
/// Counter: requests answered from the cache folder.
pub const OCLSHIM_COUNTER_DISK_HITS: u32 = 1;
/// Counter: requests answered from the further, read-only caches.
pub const OCLSHIM_COUNTER_CACHE_PATH_HITS: u32 = 2;
/// Counter: cacheable requests that had to be compiled, failed builds included.
pub const OCLSHIM_COUNTER_MISSES: u32 = 3;
/// Counter: requests that were built and could not be stored, for any `OCLSHIM_BYPASS_*` reason.
pub const OCLSHIM_COUNTER_BYPASSES: u32 = 4;
/// Counter: entries that failed their checksum, and never reached the driver.
pub const OCLSHIM_COUNTER_DAMAGED: u32 = 5;
/// Counter: entries that passed their checksum, and that the driver refused.
pub const OCLSHIM_COUNTER_REFUSED: u32 = 6;
/// Counter: entries removed to keep the folder within its size.
pub const OCLSHIM_COUNTER_EVICTED: u32 = 7;
/// Counter: the time saved, which is each loaded entry's first build time minus its load time,
/// summed.
pub const OCLSHIM_COUNTER_MICROSECONDS_SAVED: u32 = 8;
/// Counter: requests answered from the remote. Since 1.1.0.
pub const OCLSHIM_COUNTER_REMOTE_HITS: u32 = 9;
/// Counter: entries handed over for upload to the remote, which happens in the background. Since 1.1.0.
pub const OCLSHIM_COUNTER_REMOTE_UPLOADS: u32 = 10;
/// Counter: entries of the remote that no trusted key had signed, and that never reached the driver. Since 1.1.0.
pub const OCLSHIM_COUNTER_REMOTE_REJECTED: u32 = 11;
/// Counter: times that the remote was down, slow, refusing or wrongly set up. Since 1.1.0.
pub const OCLSHIM_COUNTER_REMOTE_FAILURES: u32 = 12;

/// Bypass reason: none.
pub const OCLSHIM_BYPASS_NONE: u32 = 0;
/// Bypass reason: the cache is off.
pub const OCLSHIM_BYPASS_DISABLED: u32 = 1;
/// Bypass reason: the caller asked to bypass the cache.
pub const OCLSHIM_BYPASS_REQUESTED: u32 = 2;
/// Bypass reason: a cache setting is malformed.
pub const OCLSHIM_BYPASS_INVALID_SETTING: u32 = 3;
/// Bypass reason: the source is a binary already. The program is still shared in memory.
pub const OCLSHIM_BYPASS_ALREADY_BINARY: u32 = 4;
/// Bypass reason: a macro names an included file.
pub const OCLSHIM_BYPASS_MACRO_INCLUDE: u32 = 5;
/// Bypass reason: the program uses `__DATE__`, `__TIME__` or `__TIMESTAMP__`.
pub const OCLSHIM_BYPASS_TIME_MACRO: u32 = 6;
/// Bypass reason: a flag forces an include.
pub const OCLSHIM_BYPASS_FORCED_INCLUDE: u32 = 7;
/// Bypass reason: a flag that oclshim cannot interpret may make the compiler read files.
pub const OCLSHIM_BYPASS_UNKNOWN_FLAG: u32 = 8;
/// Bypass reason: an included name leads to something other than a readable regular file.
pub const OCLSHIM_BYPASS_UNREADABLE_INCLUDE: u32 = 9;
/// Bypass reason: the includes are too deep, too many or too large.
pub const OCLSHIM_BYPASS_INCLUDE_LIMIT: u32 = 10;
/// Bypass reason: the text has a construct whose effect on includes is uncertain.
pub const OCLSHIM_BYPASS_UNCERTAIN_SOURCE: u32 = 11;
/// Bypass reason: a flag or a debugger needs something that this driver's binaries lose.
/// The program is still shared in memory.
pub const OCLSHIM_BYPASS_LOST_IN_BINARY: u32 = 12;
/// Bypass reason: one of the driver's environment variables changed while the process ran.
pub const OCLSHIM_BYPASS_VARIABLES_CHANGED: u32 = 13;
/// Bypass reason: a header changed during the build.
pub const OCLSHIM_BYPASS_INPUTS_CHANGED: u32 = 14;
/// Bypass reason: the cache folder cannot be made, written or trusted.
pub const OCLSHIM_BYPASS_UNUSABLE_DIR: u32 = 15;
/// Bypass reason: another builder of the same program did not finish in time.
pub const OCLSHIM_BYPASS_WAIT_EXPIRED: u32 = 16;
/// Bypass reason: the driver gave no usable binary.
pub const OCLSHIM_BYPASS_EXPORT_FAILED: u32 = 17;
/// Bypass reason: the entry could not be written, or is larger than the cache.
pub const OCLSHIM_BYPASS_STORE_FAILED: u32 = 18;
/// Bypass reason: the layer saw a device that is listed twice, or is not the context's.
pub const OCLSHIM_BYPASS_SOME_DEVICES: u32 = 19;
/// Bypass reason: it was to be stored in the background, and the `oclshim` command cannot be
/// started. Since 1.1.0.
pub const OCLSHIM_BYPASS_NO_WORKER: u32 = 20;
/// Bypass reason: the layer saw a program with specialization constants. Since 1.1.0.
pub const OCLSHIM_BYPASS_SPECIALIZED: u32 = 21;
/// Bypass reason: the layer saw a link of a part whose source is not known, such as a binary.
/// Since 1.1.0.
pub const OCLSHIM_BYPASS_UNKNOWN_PART: u32 = 22;

/// Miss cause: none, because the request was not a miss. Since 1.2.0.
pub const OCLSHIM_MISS_NONE: u32 = 0;
/// Miss cause: the cache knows no program like it. Since 1.2.0.
pub const OCLSHIM_MISS_NEW: u32 = 1;
/// Miss cause: the source, or a linked part, differs from that of an earlier build. Since 1.2.0.
pub const OCLSHIM_MISS_SOURCE: u32 = 2;
/// Miss cause: the source has been different on each of three or more runs in a row. Since 1.2.0.
pub const OCLSHIM_MISS_CHANGING_SOURCE: u32 = 3;
/// Miss cause: a header differs. Since 1.2.0.
pub const OCLSHIM_MISS_HEADER: u32 = 4;
/// Miss cause: a flag differs. Since 1.2.0.
pub const OCLSHIM_MISS_FLAGS: u32 = 5;
/// Miss cause: one of the driver's variables or settings files differs. Since 1.2.0.
pub const OCLSHIM_MISS_VARIABLE: u32 = 6;
/// Miss cause: it was built for another device. Since 1.2.0.
pub const OCLSHIM_MISS_DEVICE: u32 = 7;
/// Miss cause: the driver's version or build differs. Since 1.2.0.
pub const OCLSHIM_MISS_DRIVER: u32 = 8;
/// Miss cause: its entry was evicted. Since 1.2.0.
pub const OCLSHIM_MISS_EVICTED: u32 = 9;
/// Miss cause: its entry was removed in another way, or never written. Since 1.2.0.
pub const OCLSHIM_MISS_REMOVED: u32 = 10;
/// Miss cause: it is still being stored in the background. Since 1.2.0.
pub const OCLSHIM_MISS_PENDING: u32 = 11;
/// Miss cause: its entry was damaged. Since 1.2.0.
pub const OCLSHIM_MISS_DAMAGED: u32 = 12;
/// Miss cause: the driver refused its entry. Since 1.2.0.
pub const OCLSHIM_MISS_REFUSED: u32 = 13;
/// Miss cause: a cache or an entry cannot be read or trusted. Since 1.2.0.
pub const OCLSHIM_MISS_UNREADABLE: u32 = 14;
/// Miss cause: no stored binary could serve this request. Since 1.2.0.
pub const OCLSHIM_MISS_NOT_LOADABLE: u32 = 15;
