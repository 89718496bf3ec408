//! What we declare ourselves agrees with the Khronos headers. The C compiler is the judge.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use oclshim_core::base::status;
use oclshim_core::opencl::table::DECLARATIONS;

const KHRONOS: &str = "#include <CL/cl_layer.h>\n#include <CL/cl_ext.h>\n#include <oclshim.h>\n";

/// Gives the compiler's standard output, and fails on any warning.
fn compile(flags: &[&str], source: &str) -> String {
    let mut compiler = Command::new("cc")
        .args(["-Wall", "-Wextra", "-Werror", concat!("-I", env!("CARGO_MANIFEST_DIR"), "/include")])
        .args(flags)
        .arg("-")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    compiler.stdin.take().unwrap().write_all(source.as_bytes()).unwrap();
    let output = compiler.wait_with_output().unwrap();
    assert!(output.status.success(), "{flags:?}\n{source}\n{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn assert_in_c(conditions: impl IntoIterator<Item = String>) {
    let assertion = |condition| format!("_Static_assert({condition}, \"{condition}\");\n");
    let source = KHRONOS.to_string() + &conditions.into_iter().map(assertion).collect::<String>();
    compile(
        &["-xc", "-fsyntax-only", "-Wno-deprecated-declarations", "-DCL_TARGET_OPENCL_VERSION=300"],
        &source,
    );
}

fn macros(target_version: u32, source: &str) -> BTreeMap<String, String> {
    let listing =
        compile(&["-xc", "-E", "-dM", &format!("-DCL_TARGET_OPENCL_VERSION={target_version}")], source);
    let definitions = listing.lines().filter_map(|line| line.strip_prefix("#define ")?.split_once(' '));
    definitions.map(|(name, value)| (name.into(), value.into())).collect()
}

fn c_type(rust: &str) -> String {
    let rust = rust.trim();
    if let Some(target) = rust.strip_prefix("*mut") {
        return c_type(target) + " *";
    }
    if let Some(target) = rust.strip_prefix("*const") {
        return c_type(target) + " const *";
    }
    match rust {
        "usize" => "size_t",
        "c_void" => "void",
        "c_char" => "char",
        "c_uchar" => "unsigned char",
        "ProgramCallback" => "void (*)(cl_program, void *)",
        "ContextCallback" => "void (*)(const char *, const void *, size_t, void *)",
        same => same,
    }
    .into()
}

#[test]
fn the_function_table_has_the_khronos_signatures_and_slots() {
    assert_in_c(DECLARATIONS.iter().flat_map(|(name, slot, arguments, result)| {
        let arguments: Vec<String> = arguments.iter().copied().map(c_type).collect();
        let ours = format!("{} ({})", c_type(result), arguments.join(", "));
        [
            format!("__builtin_types_compatible_p(__typeof__({name}), {ours})"),
            format!("offsetof(cl_icd_dispatch, {name}) == {slot} * sizeof(void *)"),
        ]
    }));
}

/// Reads the sources, so that a constant which is added later cannot be left out.
#[test]
fn each_opencl_constant_that_we_declare_has_the_khronos_value() {
    fn declared_in(path: &Path, found: &mut Vec<String>) {
        if path.is_dir() {
            return path.read_dir().unwrap().for_each(|file| declared_in(&file.unwrap().path(), found));
        }
        for line in String::from_utf8_lossy(&std::fs::read(path).unwrap()).lines() {
            if let Some((name, rest)) =
                line.split_once("const CL_").and_then(|(_, rest)| rest.split_once(':'))
            {
                found.push(format!("CL_{name} == {}", rest.split(['=', ';']).nth(1).unwrap()));
            }
        }
    }
    let mut conditions = Vec::new();
    ["src", "crates"].iter().for_each(|folder| declared_in(folder.as_ref(), &mut conditions));
    assert!(conditions.len() >= 5);
    assert_in_c(conditions);
}

#[test]
fn the_headers_constants_that_stand_for_opencls_have_their_values() {
    let names = macros(300, "#include <oclshim.h>\n").into_keys();
    let twins =
        names.filter(|name| name.starts_with("OCLSHIM_DEVICE_TYPE_") || name.starts_with("OCLSHIM_BUILD_"));
    let conditions: Vec<String> =
        twins.map(|name| format!("{name} == {}", name.replace("OCLSHIM_", "CL_"))).collect();
    assert_eq!(conditions.len(), 10);
    assert_in_c(conditions);
}

#[test]
fn every_khronos_error_code_has_its_name_and_a_sentence() {
    // Read as text, since some need Direct3D or VA-API to compile.
    let listing = compile(&["-xc", "-M", "-DCL_TARGET_OPENCL_VERSION=300"], "#include <CL/cl.h>\n");
    let main_header = listing.split_whitespace().find(|path| path.ends_with("/CL/cl.h")).unwrap();
    let mut names: BTreeMap<i32, Vec<String>> = BTreeMap::new();
    for header in std::path::Path::new(main_header).parent().unwrap().read_dir().unwrap() {
        let text = std::fs::read(header.unwrap().path()).unwrap();
        for line in String::from_utf8_lossy(&text).lines() {
            if let ["#define", name, value] = line.split_whitespace().collect::<Vec<_>>()[..]
                && let Ok(code @ ..0) = value.parse::<i32>()
            {
                names.entry(code).or_default().push(name.into());
            }
        }
    }
    // These numbers are limits of floating-point types.
    names.retain(|_, names| !names.iter().all(|name| name.ends_with("_EXP")));
    assert!(names.len() > 90);
    for (code, names) in names {
        let (name, sentence) = status::meaning(code);
        assert!(
            names.iter().any(|own| own.as_bytes() == name.to_bytes()),
            "{code} is {names:?}, not {name:?}"
        );
        assert!(sentence.to_bytes().ends_with(b"."));
    }
}

#[test]
fn every_status_of_ours_has_its_name() {
    let mut ours = macros(300, "#include <oclshim.h>\n");
    ours.retain(|name, _| name.starts_with("OCLSHIM_ERROR_"));
    assert!(ours.len() >= 22);
    for (name, value) in ours {
        assert_eq!(status::meaning(value.parse().unwrap()).0.to_str(), Ok(&*name));
    }
}

#[test]
fn cl_compat_supplies_the_khronos_values_at_every_target_version() {
    const COMPAT: &str = "#include <oclshim/cl_compat.h>\n";
    const OPENCL: &str = "#include <CL/cl.h>\n#include <CL/cl_ext.h>\n";
    let (mut supplied, khronos) = (macros(300, COMPAT), macros(300, OPENCL));
    supplied.retain(|name, _| name.starts_with("CL_") && name != "CL_TARGET_OPENCL_VERSION");
    assert_eq!(supplied.len(), 12);
    assert!(!macros(110, OPENCL).contains_key("CL_COMMAND_BARRIER"));
    for version in [100, 110, 120, 200, 300] {
        for source in [COMPAT.to_string(), [COMPAT, OPENCL].concat(), [OPENCL, COMPAT].concat()] {
            let defined = macros(version, &source);
            supplied.keys().for_each(|name| assert_eq!(defined[name], khronos[name], "{name} at {version}"));
        }
    }
    for name in supplied.keys() {
        assert_eq!(macros(110, &format!("#define {name} own\n{COMPAT}"))[name], "own");
    }
}

#[test]
fn the_header_compiles_alone_and_on_either_side_of_opencl_with_no_casts() {
    const OURS: &str = "#include <oclshim.h>\n";
    const OPENCL: &str = "#define CL_TARGET_OPENCL_VERSION 120\n#include <CL/cl.h>\n";
    const USE: &str = "
        void use(cl_platform_id a, cl_device_id b, cl_context c, cl_program d, cl_kernel e) {
            oclshim_platform platform; oclshim_device device; oclshim_context context; oclshim_program program;
            oclshim_platform_adopt(a, &platform); oclshim_platform_native(platform, &a);
            oclshim_device_adopt(b, &device); oclshim_device_native(device, &b);
            oclshim_context_adopt(c, OCLSHIM_ADOPT_RETAIN, &context); oclshim_context_native(context, &c);
            oclshim_program_adopt(d, OCLSHIM_ADOPT_TAKE, &program); oclshim_program_native(program, &d);
            oclshim_program_create_kernel(program, \"k\", &e); oclshim_program_create_kernels(program, &e, 1, 0);
        }";
    for [language, standard] in [["-xc", "-std=c99"], ["-xc", "-std=c11"], ["-xc++", "-std=c++11"]] {
        for source in [[OURS, OURS].concat(), [OURS, OPENCL, USE].concat(), [OPENCL, OURS, USE].concat()] {
            compile(&[language, standard, "-pedantic", "-fsyntax-only"], &source);
        }
    }
    assert!(!macros(300, OURS).contains_key("CL_SUCCESS"));
}
