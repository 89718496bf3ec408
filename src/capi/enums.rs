//! The core's enums and limits, as C's constants.

use oclshim_core::base::{self, Error, Result, limits};
use oclshim_core::model::opencv::Vendor;
use oclshim_core::model::{Cause, Kind, Origin, Reason};
use oclshim_core::report::counters::Counter;
use oclshim_core::settings::{Mode, StoreTime};

use super::constants::*;

pub trait Constant: Sized {
    fn to_c(self) -> u32;
    fn from_c(value: u32) -> Result<Self>;
}

macro_rules! constants {
    ($enum:ident, $family:literal: $($variant:ident = $constant:ident,)*) => {
        impl Constant for $enum {
            fn to_c(self) -> u32 {
                match self {
                    $($enum::$variant => $constant,)*
                }
            }

            fn from_c(value: u32) -> Result<Self> {
                match value {
                    $($constant => Ok($enum::$variant),)*
                    _ => Err(Error::argument(format!("{value} is not an OCLSHIM_{}_* value", $family))),
                }
            }
        }
    };
}

constants! { Kind, "SOURCE":
    Text = OCLSHIM_SOURCE_TEXT,
    Binary = OCLSHIM_SOURCE_BINARY,
    Spir = OCLSHIM_SOURCE_SPIR,
    SpirV = OCLSHIM_SOURCE_SPIRV,
}

constants! { Vendor, "OPENCV_VENDOR":
    Other = OCLSHIM_OPENCV_VENDOR_OTHER,
    Amd = OCLSHIM_OPENCV_VENDOR_AMD,
    Intel = OCLSHIM_OPENCV_VENDOR_INTEL,
    Nvidia = OCLSHIM_OPENCV_VENDOR_NVIDIA,
}

constants! { Origin, "ORIGIN":
    Caller = OCLSHIM_ORIGIN_CALLER,
    Built = OCLSHIM_ORIGIN_BUILT,
    Memory = OCLSHIM_ORIGIN_MEMORY,
    Disk = OCLSHIM_ORIGIN_DISK,
    CachePath = OCLSHIM_ORIGIN_CACHE_PATH,
    Blob = OCLSHIM_ORIGIN_BLOB,
    Worker = OCLSHIM_ORIGIN_WORKER,
    Bundle = OCLSHIM_ORIGIN_BUNDLE,
    Remote = OCLSHIM_ORIGIN_REMOTE,
}

constants! { Mode, "CACHE":
    On = OCLSHIM_CACHE_ON,
    Readonly = OCLSHIM_CACHE_READONLY,
    Off = OCLSHIM_CACHE_OFF,
}

constants! { StoreTime, "STORE":
    Now = OCLSHIM_STORE_NOW,
    Background = OCLSHIM_STORE_BACKGROUND,
}

constants! { Counter, "COUNTER":
    MemoryHits = OCLSHIM_COUNTER_MEMORY_HITS,
    DiskHits = OCLSHIM_COUNTER_DISK_HITS,
    CachePathHits = OCLSHIM_COUNTER_CACHE_PATH_HITS,
    Misses = OCLSHIM_COUNTER_MISSES,
    Bypasses = OCLSHIM_COUNTER_BYPASSES,
    Damaged = OCLSHIM_COUNTER_DAMAGED,
    Refused = OCLSHIM_COUNTER_REFUSED,
    Evicted = OCLSHIM_COUNTER_EVICTED,
    MicrosecondsSaved = OCLSHIM_COUNTER_MICROSECONDS_SAVED,
    RemoteHits = OCLSHIM_COUNTER_REMOTE_HITS,
    RemoteUploads = OCLSHIM_COUNTER_REMOTE_UPLOADS,
    RemoteRejected = OCLSHIM_COUNTER_REMOTE_REJECTED,
    RemoteFailures = OCLSHIM_COUNTER_REMOTE_FAILURES,
}

constants! { Reason, "BYPASS":
    Disabled = OCLSHIM_BYPASS_DISABLED,
    Requested = OCLSHIM_BYPASS_REQUESTED,
    InvalidSetting = OCLSHIM_BYPASS_INVALID_SETTING,
    AlreadyBinary = OCLSHIM_BYPASS_ALREADY_BINARY,
    MacroInclude = OCLSHIM_BYPASS_MACRO_INCLUDE,
    TimeMacro = OCLSHIM_BYPASS_TIME_MACRO,
    ForcedInclude = OCLSHIM_BYPASS_FORCED_INCLUDE,
    UnknownFlag = OCLSHIM_BYPASS_UNKNOWN_FLAG,
    UnreadableInclude = OCLSHIM_BYPASS_UNREADABLE_INCLUDE,
    IncludeLimit = OCLSHIM_BYPASS_INCLUDE_LIMIT,
    UncertainSource = OCLSHIM_BYPASS_UNCERTAIN_SOURCE,
    LostInBinary = OCLSHIM_BYPASS_LOST_IN_BINARY,
    VariablesChanged = OCLSHIM_BYPASS_VARIABLES_CHANGED,
    InputsChanged = OCLSHIM_BYPASS_INPUTS_CHANGED,
    UnusableDir = OCLSHIM_BYPASS_UNUSABLE_DIR,
    WaitExpired = OCLSHIM_BYPASS_WAIT_EXPIRED,
    ExportFailed = OCLSHIM_BYPASS_EXPORT_FAILED,
    StoreFailed = OCLSHIM_BYPASS_STORE_FAILED,
    SomeDevices = OCLSHIM_BYPASS_SOME_DEVICES,
    NoWorker = OCLSHIM_BYPASS_NO_WORKER,
    Specialized = OCLSHIM_BYPASS_SPECIALIZED,
    UnknownPart = OCLSHIM_BYPASS_UNKNOWN_PART,
}

constants! { Cause, "MISS":
    New = OCLSHIM_MISS_NEW,
    Source = OCLSHIM_MISS_SOURCE,
    ChangingSource = OCLSHIM_MISS_CHANGING_SOURCE,
    Header = OCLSHIM_MISS_HEADER,
    Flags = OCLSHIM_MISS_FLAGS,
    Variable = OCLSHIM_MISS_VARIABLE,
    Device = OCLSHIM_MISS_DEVICE,
    Driver = OCLSHIM_MISS_DRIVER,
    Evicted = OCLSHIM_MISS_EVICTED,
    Removed = OCLSHIM_MISS_REMOVED,
    Pending = OCLSHIM_MISS_PENDING,
    Damaged = OCLSHIM_MISS_DAMAGED,
    Refused = OCLSHIM_MISS_REFUSED,
    Unreadable = OCLSHIM_MISS_UNREADABLE,
    NotLoadable = OCLSHIM_MISS_NOT_LOADABLE,
}

/// `OCLSHIM_MISS_NONE` is no cause.
pub fn cause_from_c(value: u32) -> Result<Option<Cause>> {
    (value != OCLSHIM_MISS_NONE).then(|| Cause::from_c(value)).transpose()
}

/// `OCLSHIM_BYPASS_NONE` is no reason.
pub fn reason_from_c(value: u32) -> Result<Option<Reason>> {
    (value != OCLSHIM_BYPASS_NONE).then(|| Reason::from_c(value)).transpose()
}

const _: () = assert!(
    OCLSHIM_VERSION == base::RELEASE
        && OCLSHIM_MAX_SOURCE_SIZE == limits::MAX_SOURCE_SIZE
        && OCLSHIM_MAX_FLAGS_SIZE == limits::MAX_FLAGS_SIZE
        && OCLSHIM_MAX_BLOB_SIZE == limits::MAX_BLOB_SIZE
);
