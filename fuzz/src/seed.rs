//! Writes valid inputs for each target to start from, under the folder that its argument names.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;
use std::{env, fs};

use oclshim_core::format::blob::{self, Blob, DeviceBinary};
use oclshim_core::format::bundle::{Contents, PROGRAM_FORMAT, PackedProgram};
use oclshim_core::format::entry::{self, DriverFile, Entry, Facts, KernelDetails, KernelFacts};
use oclshim_core::format::history;
use oclshim_core::format::recording::{self, Header, Recorded};
use oclshim_core::format::signed::{self, Signed};
use oclshim_core::model::{Flags, Identity, Kind, Launch, Launches, Recipe, SentFlags, Source};
use oclshim_fuzz::unsealed;

const FLAGS: &[&str] = &[
    "-DB=2 -D A -UA -I inc -cl-std=CL1.2 -cl-fast-relaxed-math -w",
    "-D \"A=a b\" -D\"F(x)=x+1\" -I\"my inc\"\t-DC='c' -x spir -Wp,-v",
    "-DA=a\\ b -DB='1 + 2' -include v.h -DT=__TIME__ @file",
    "-Wf,-Iinc,-DA=1 -igc_opts 'A=1, B=2' -qcom-x -DSTR(x)=#x -I my\\ inc",
];

const TEXTS: &[&str] = &[
    "#include \"a.h\"\n%: /* b */ import <b.h> // c\r\n??=inc\\\nlude_next \"c??/\n.h\"\nchar c = '\"';\n",
    "#if defined __has_include && __has_include_next(<a.h>)\n#define F(x) #x __FILE__ 1'0\n#endif\n",
    "#warning it's /* a */\n#pragma once\n#ifdef __has_embed\n#error R\"(\" __TIME__\n#embed \"a\"\n",
    "#define Q(x) #x\n#define S(...) Q(__VA_ARGS__)\n#define J(a, b) a##b\n#include S(J(d, 1e+)/v .h)\n#include A<b>\n",
];

/// A header, an entry point, and the start and end of its function.
const SPIRV: [u32; 15] =
    [0x0723_0203, 0x1_0000, 0, 9, 0, 0x4_000F, 6, 1, 0x6B, 0x5_0036, 2, 1, 0, 3, 0x1_0038];

fn blob(source: &Arc<Source>) -> oclshim_core::base::Result<Vec<u8>> {
    let identity = Identity {
        platform: "Mock".into(),
        vendor: "Toy Works".into(),
        device: "Toy".into(),
        address_bits: 64,
        platform_version: "OpenCL 3.0".into(),
        device_version: "OpenCL 3.0".into(),
        driver_version: "1.0".into(),
        extensions: "cl_khr_spir".into(),
        ..Identity::default()
    };
    let binaries = vec![DeviceBinary { identity, log: b"warning".into(), binary: b"code".into() }];
    let (flags, source) = (Flags::parse(FLAGS[0].as_bytes())?, Some(source.clone()));
    Blob { flags, injected_flags: b"-DX".into(), binary_type: 4, source, binaries }.encode()
}

fn launches() -> Launches {
    [Launch { kernel: "k".into(), shape: "8-1-1".into() }].into()
}

fn entry() -> Entry {
    let arguments = vec![vec![Ok(b"int*".into()), Err(-19)]];
    let facts = Facts {
        key: [7; 32],
        name: "k.cl".into(),
        device: "Toy".into(),
        flags: FLAGS[0].into(),
        build_time: Duration::from_millis(5),
        log: b"warning".into(),
        log_folders: vec![b"inc".into()],
        launches: launches(),
        driver_files: Some(vec![DriverFile { path: "9/2/7c".into(), bytes: b"machine code".into() }]),
    };
    Entry::new(
        facts,
        &[KernelFacts {
            name: b"k".into(),
            details: Some(KernelDetails { attributes: Ok(Vec::new()), arguments }),
        }],
        b"code",
    )
}

fn recording(source: &Arc<Source>) -> Vec<u8> {
    let headers = vec![Header { paths: vec!["inc/a.h".into()], contents: b"#define V 1\n".into() }];
    let (source, flags) = (source.clone(), SentFlags::verbatim(Some(FLAGS[0].as_bytes())));
    let recipe = match source.kind() {
        Kind::Text => {
            let part =
                Recipe::Compile { source: source.clone(), flags: flags.clone(), headers: vec![source] };
            Recipe::Link { parts: vec![part.into()], flags }
        }
        _ => Recipe::Build { source, flags },
    };
    Recorded { recipe: recipe.into(), working_dir: "/app".into(), headers, launches: launches() }.encode()
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let corpus = PathBuf::from(env::args_os().nth(1).ok_or("usage: seed FOLDER")?);
    let write = |target: &str, index: usize, input: &[u8]| {
        fs::create_dir_all(corpus.join(target))?;
        fs::write(corpus.join(target).join(format!("seed-{index}")), input)
    };
    for (index, (flags, text)) in FLAGS.iter().zip(TEXTS).enumerate() {
        write("flags", index, flags.as_bytes())?;
        write("scan", index, text.as_bytes())?;
    }
    let sources = [
        Source::new(Kind::Text, TEXTS[0].into(), b"k.cl")?,
        Source::new(Kind::Spir, b"BC\xC0\xDE".into(), b"")?,
        Source::new(Kind::SpirV, SPIRV.map(u32::to_le_bytes).concat(), b"")?,
    ];
    for (index, source) in sources.map(Arc::new).iter().enumerate() {
        write("blob", index, unsealed(&blob::FORMAT, &blob(source)?))?;
        write("recording", index, unsealed(&recording::FORMAT, &recording(source)))?;
    }
    let mut contents = Contents::default();
    let mut program = PackedProgram::new(
        b"k.cl",
        Recorded::decode(&recording(&Source::new(Kind::Text, TEXTS[0].into(), b"")?.into()))?,
        true,
    )?;
    contents.add_binary(&mut program, &Identity::default(), b"-DX".into(), &entry());
    write("bundle", 0, unsealed(&PROGRAM_FORMAT, &program.encode(0)))?;
    contents.add_program(program)?;
    write("bundle", 1, &contents.encode())?;
    let signed =
        Signed { key: [7; 32], signer: [1; 32], signature: [2; 64], entry: entry().encoded() }.encode();
    write("signed", 0, unsealed(&signed::FORMAT, &signed))?;
    let sample = include_bytes!(
        "../../tests/release/samples/stored/history-1/243b53b2f19fc8b8a3f504f876201fc717af221a7f5cb78f2e59c8bb6353eccb.history"
    );
    write("history", 0, unsealed(&history::FORMAT, sample))?;
    write("blob", 3, b"name=Toy\ndriver=1.0\nbuildflags=-DA\ncode")?;
    Ok(write("entry", 0, unsealed(&entry::FORMAT, entry().encoded()))?)
}
