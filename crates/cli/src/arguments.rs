//! The command line, and its help.

use std::ffi::OsString;
use std::num::NonZero;
use std::path::PathBuf;
use std::time::Duration;

use clap::builder::RangedU64ValueParser;
use clap::{Args, Parser, Subcommand, ValueHint};
use oclshim_core::base::Result;
use oclshim_core::jobs::{MAX_JOBS, Pool};
use oclshim_core::opencl::{Device, selector};
use oclshim_core::os::parse;
use oclshim_core::worker;

const OVERVIEW: &str = "\
Examples:
  oclshim info                      what is installed, what is missing
  oclshim build *.cl -- -I include  check kernels, and cache them
  oclshim run -- ./app              give any application the cache
  oclshim explain -54               what an error code means

Exit status:
  0    success
  1    a program did not build, `warm` did not cache one, a file is
       damaged, or `info` found no device or no usable cache
  2    wrong arguments, a missing file, no such device
  125  `run` failed; otherwise it ends as its command did
  126  the command cannot be run
  127  the command was not found

Environment:
  OCLSHIM_DEVICE      the default device, written as for --device
  OCLSHIM_CACHE       on, readonly or off
  OCLSHIM_CACHE_DIR   the cache's folder, which `cache stats` shows
  OCLSHIM_CACHE_SIZE  its size limit, such as 500M (default: 1 GiB)
  OCLSHIM_CACHE_PATH  read-only caches and bundles, separated as in PATH
  OCLSHIM_CACHE_WAIT  how long to wait for another builder (default: 20s)
  OCLSHIM_CACHE_STORE when a new entry is stored: now, or background (the default on PoCL)
  OCLSHIM_REMOTE      a shared cache: a folder, or a URL such as s3://bucket/folder
  OCLSHIM_REMOTE_TRUST        the public keys whose entries may be run
  OCLSHIM_REMOTE_SIGNING_KEY  the secret key's file, for one who uploads
  OCLSHIM_REMOTE_TIMEOUT      how long a process may wait for it in all (default: 3s)
  OCLSHIM_LOG         stderr or a file: a line for each build
  OCLSHIM_LOADER      the OpenCL loader (default: the system's)
  OCLSHIM_LIBRARY     the shared library that `run` uses as the layer";

/// Build, cache and inspect OpenCL programs
#[derive(Parser)]
#[command(name = "oclshim", version, after_help = OVERVIEW)]
pub struct Arguments {
    #[command(subcommand)]
    pub verb: Verb,
    /// Report in JSON
    #[arg(long, global = true)]
    pub json: bool,
}

#[derive(Subcommand)]
pub enum Verb {
    /// Show the devices, the cache, and whether the loader runs layers
    #[command(after_help = "Examples:\n  oclshim info\n  oclshim info --json")]
    Info,
    /// Check kernels, cache them, and optionally write them
    #[command(after_help = "Examples:
  oclshim build -j 4 kernels/*.cl -- -I kernels -cl-fast-relaxed-math
  oclshim build blur.cl -o blur.blob --depfile blur.d -- -D RADIUS=3
  oclshim build *.cl --device :GPU:1 --raw -o binaries/")]
    Build(Build),
    /// Run a command, and cache the OpenCL programs that it builds
    ///
    /// The cache is added as a loader layer, or through the forwarder if the loader runs no layers. OpenCV's and
    /// PyOpenCL's own caches are switched off, unless you set their variables.
    #[command(
        after_help = "Examples:\n  oclshim run -- ./app photo.jpg\n  oclshim run --record programs -- ./app"
    )]
    Run(Run),
    /// Build a recording into the cache
    #[command(after_help = "Examples:
  oclshim warm programs
  OCLSHIM_CACHE_DIR=shipped oclshim warm -j 8 --device :GPU:0 programs")]
    Warm(Warm),
    /// Put programs and their binaries into one file, to ship with an application
    #[command(after_help = "Examples:
  oclshim pack kernels/*.cl -o app.bundle -- -I kernels
  oclshim pack nvidia.bundle amd.bundle --strip-source -o all.bundle")]
    Pack(Pack),
    /// Look into the cache, or trim it
    #[command(
        subcommand,
        after_help = "Examples:\n  oclshim cache list --json\n  oclshim cache prune --size 200M\n  oclshim cache export /opt/app/kernels"
    )]
    Cache(Cache),
    /// Make a key that signs entries for a shared cache, and print its public key
    #[command(after_help = "Example:\n  oclshim keygen fleet.key > fleet.pub")]
    Keygen {
        /// A new file, for the secret key
        file: PathBuf,
    },
    /// Check and describe a written program, a bundle, a cache entry or a file of a recording
    #[command(
        after_help = "Examples:\n  oclshim inspect blur.blob\n  oclshim inspect --source blur.blob > blur.cl"
    )]
    Inspect {
        file: PathBuf,
        /// Print the source that it holds, and nothing else
        #[arg(long, conflicts_with = "json")]
        source: bool,
    },
    /// Show the canonical form of build flags, and their prefix
    #[command(after_help = "Example:\n  oclshim flags -- -DB=2 -DA -Iinclude")]
    Flags {
        #[command(flatten)]
        device: DeviceChoice,
        /// The build flags
        #[arg(last = true)]
        flags: Vec<OsString>,
    },
    /// Say what a status means
    #[command(after_help = "Examples:\n  oclshim explain -11\n  oclshim explain CL_INVALID_BINARY")]
    Explain {
        /// A number or a name
        #[arg(allow_negative_numbers = true)]
        code: String,
    },
    /// Print a shell's completion script
    #[command(after_help = "Example:\n  source <(oclshim completions bash)")]
    Completions { shell: clap_complete::Shell },
    /// Print the manual page
    #[command(after_help = "Example:\n  oclshim manpage | man -l -")]
    Manpage,
    #[command(name = worker::VERB, hide = true)]
    Worker { role: String },
    #[command(name = crate::layer::PROBE_VERB, hide = true)]
    LayerProbe,
    #[command(name = crate::enable::VERB, hide = true)]
    EnableParent { executable: PathBuf, bundled: Vec<PathBuf> },
}

#[derive(Args)]
pub struct Build {
    /// OpenCL C, SPIR or SPIR-V; each file is one program
    #[arg(required = true, value_name = "FILE")]
    pub files: Vec<PathBuf>,
    /// Write the program to this file, or each one into this folder as NAME.blob
    #[arg(short, long, value_name = "PATH")]
    pub output: Option<PathBuf>,
    /// Write the driver's binary (NAME.bin), which has no checksum, in place of a blob
    #[arg(long, requires = "output")]
    pub raw: bool,
    /// On success, write a rule for make or CMake that lists the files and their headers
    #[arg(long, value_name = "FILE")]
    pub depfile: Option<PathBuf>,
    /// The rule's target [default: what was written, or else the depfile]
    #[arg(long, value_name = "NAME", requires = "depfile")]
    pub depfile_target: Option<PathBuf>,
    /// Compile even what the cache has, and store nothing
    #[arg(long)]
    pub no_cache: bool,
    #[command(flatten)]
    pub device: DeviceChoice,
    #[command(flatten)]
    pub work: Work,
    /// The build flags
    #[arg(last = true)]
    pub flags: Vec<OsString>,
}

#[derive(Args)]
pub struct Run {
    /// Save what the command builds in this folder, for `oclshim warm`
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    pub record: Option<PathBuf>,
    /// Print no summary, only warnings
    #[arg(short, long)]
    pub quiet: bool,
    /// How long to spend on pending stores at the end, where they could not be finished later, as in a container
    #[arg(long, value_name = "TIME", default_value = "2m", value_parser = parse_time)]
    pub finish_timeout: Duration,
    /// The command, and its arguments
    #[arg(required = true, trailing_var_arg = true, value_hint = ValueHint::CommandWithArguments)]
    pub command: Vec<OsString>,
}

#[derive(Args)]
pub struct Warm {
    /// A folder that `oclshim run --record` filled. It is built for every device, unless one is chosen
    #[arg(value_hint = ValueHint::DirPath)]
    pub dir: PathBuf,
    #[command(flatten)]
    pub device: DeviceChoice,
    #[command(flatten)]
    pub work: Work,
}

#[derive(Args)]
pub struct Pack {
    /// A source file, a recording, a cache folder or a bundle. Programs are built for every device, unless one is chosen
    #[arg(required = true, value_name = "INPUT")]
    pub inputs: Vec<PathBuf>,
    /// The bundle to write
    #[arg(short, long, value_name = "FILE")]
    pub output: PathBuf,
    /// Leave out sources, headers and logs
    #[arg(long)]
    pub strip_source: bool,
    /// Add the flags that OpenCV adds for each device, as the C++ classes do
    #[arg(long)]
    pub opencv: bool,
    /// Build nothing, which needs no driver
    #[arg(long)]
    pub source_only: bool,
    /// Write a rule for make or CMake that lists the inputs and their headers
    #[arg(long, value_name = "FILE")]
    pub depfile: Option<PathBuf>,
    #[command(flatten)]
    pub device: DeviceChoice,
    #[command(flatten)]
    pub work: Work,
    /// The build flags of the source files
    #[arg(last = true)]
    pub flags: Vec<OsString>,
}

#[derive(Subcommand)]
pub enum Cache {
    /// Show the settings, and how full the cache is
    Stats,
    /// List the entries, most recently used first
    List,
    /// Check every entry
    Verify {
        /// Remove the damaged ones now; otherwise each is replaced when it is next wanted
        #[arg(long)]
        remove: bool,
    },
    /// Remove stray files, and evict entries until the cache takes no more disk than a size
    Prune {
        /// Such as 500M or "2 GiB" [default: the cache's size limit]
        #[arg(long, value_parser = parse_size)]
        size: Option<u64>,
    },
    /// Remove every entry, and stop the stores that are pending
    Clear,
    /// Finish the pending stores, and make a copy that other users can name in OCLSHIM_CACHE_PATH
    Export {
        /// A new folder, or an earlier copy to add to
        #[arg(value_hint = ValueHint::DirPath)]
        dir: PathBuf,
    },
    /// Upload the entries that OCLSHIM_REMOTE lacks, signing those that were built here
    Push {
        /// Write them into this folder instead, for a web server to serve
        #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
        site: Option<PathBuf>,
    },
    /// Download every entry of OCLSHIM_REMOTE that a trusted key has signed
    Pull,
    /// Finish the pending stores, and wait for the uploads
    Wait {
        /// Give up after this long, such as 30s or 5m, with exit status 1
        #[arg(long, value_name = "TIME", value_parser = parse_time)]
        timeout: Option<Duration>,
    },
}

#[derive(Args)]
pub struct DeviceChoice {
    /// <platform>:<type>:<name or index>, such as :GPU:0, NVIDIA:: or ::RTX [default: OCLSHIM_DEVICE]
    #[arg(long, value_name = "SELECTOR")]
    device: Option<String>,
}

impl DeviceChoice {
    pub fn is_made(&self) -> bool {
        self.device.is_some() || parse::variable(selector::VARIABLE).is_some()
    }

    pub fn or_default(&self) -> Result<Device> {
        self.device.as_deref().map_or_else(|| Ok(selector::default_device("")?.0), selector::select)
    }
}

#[derive(Args)]
pub struct Work {
    /// Compile in this many processes [default: one for each core, up to 8]
    #[arg(short, long, value_name = "N", value_parser = RangedU64ValueParser::<usize>::from(1..=MAX_JOBS as u64))]
    jobs: Option<usize>,
    /// Give up on a program after this long, such as 30s [default: 10m]
    #[arg(long, value_name = "TIME", value_parser = parse_time)]
    timeout: Option<Duration>,
    /// Show no progress, only the compiler's messages
    #[arg(short, long)]
    pub quiet: bool,
}

impl Work {
    pub fn pool(&self) -> Pool {
        Pool {
            adds_driver_files: true,
            jobs: self.jobs.and_then(NonZero::new),
            timeout: self.timeout,
            command: std::env::current_exe().ok(),
            cache_dir: None,
        }
    }
}

fn parse_size(text: &str) -> Result<u64, &'static str> {
    parse::parse_size(text).or((text == "0").then_some(0)).ok_or("it should be a size such as 500M or 2 GiB")
}

fn parse_time(text: &str) -> Result<Duration, &'static str> {
    parse::parse_time(text)
        .filter(|time| !time.is_zero())
        .ok_or("it should be a positive number of seconds, or a time such as 30s or 5m")
}
