//! Intel's driver for GPUs, which is also called NEO.

use super::inputs::{CompilerFiles, HeaderSearch, MISSING_FOLDER_OPTION, OtherInputs, SettingNames};
use super::profile::{CAUTIOUS, LogFile, ONLY_OWN_SETTINGS, Profile};
use super::words::{is_number, split_at_white_space};
use crate::format::Writer;
use crate::model::{Kind, Recipe, hex};

pub const PROFILE: Profile = Profile {
    name: "Intel GPU",
    matches: |device| {
        device.platform.starts_with("Intel")
            && (device.platform.contains("Graphics") || device.device_version.contains("NEO"))
    },
    settings: SettingNames {
        change_code: "IGC_* NEO_* NEOReadDebugKeys* Override* Inject* ONEAPI_PVC_* \
            ZET_ENABLE_PROGRAM_* CL_CONFIG_* VOLCANO_*",
        leave_code_alone: "ZE_AFFINITY_MASK ZE_FLAT_DEVICE_HIERARCHY ZE_ENABLE_PCI_ID_DEVICE_ORDER ZEX_NUMBER_OF_CCS",
        add_flags: "IGC_ExtraOCLInternalOptions IGC_ExtraOCLOptions InjectApiBuildOptions InjectInternalBuildOptions",
        replace_code: "IGC_ShaderOverride",
        prefixes: &["NEO_OCL_", "NEO_"],
        debug_keys_switch: Some("NEOReadDebugKeys"),
        files: &["./igdrcl.config", "./neo.config", "/tmp/IntelIGC/debugFlags/Options.txt"],
        ..ONLY_OWN_SETTINGS
    },
    headers: HeaderSearch { path_variables: &[], ..CAUTIOUS.headers },
    compiler_files: CompilerFiles {
        opened: &["libigc.so.1", "libigc.so.2", "libigdfcl.so.1", "libigdfcl.so.2"],
        ..CAUTIOUS.compiler_files
    },
    own_cache_option,
    may_predefine_any_macro: false,
    harmless_options: "-igc_opts* -ze-* -auto-prefetch-level=* -fp32-correctly-rounded-divide-sqrt*",
    list_options: "*igc_opts*",
    fatal_word: language_other_than_spir,
    log_file: |path| is_number(path).then_some(LogFile::Source),
    creating_kernels_compiles: false,
    binaries_gain_kernels: false,
    binaries_lose_argument_info: false,
    binaries_reorder_kernels: false,
    may_return_early: false,
    ..CAUTIOUS
};

fn language_other_than_spir(flags: &[u8]) -> Option<Vec<u8>> {
    let mut words = split_at_white_space(flags);
    while let Some(word) = words.next() {
        if word == b"-x" && words.next() != Some(b"spir") {
            return Some(word.into());
        }
    }
    None
}

/// Its cache serves only builds. That cache ignores IGC's settings, and also the headers unless the source
/// spells `#include` exactly so. The option changes with whatever is ignored.
fn own_cache_option(step: &Recipe, inputs: &OtherInputs) -> Option<String> {
    let Recipe::Build { source, .. } = step else { return None };
    let headers = inputs.headers.filter(|_| memchr::memmem::find(source.bytes(), b"#include").is_none());
    let of_igc: Vec<_> = inputs.settings.iter().filter(|(name, _)| name.contains("IGC")).collect();
    (source.kind() == Kind::Text && (headers.is_some() || !of_igc.is_empty())).then(|| {
        let mut ignored = Writer::default();
        ignored.list(&of_igc, |out, (name, value)| _ = out.bytes(name).bytes(value));
        format!("{MISSING_FOLDER_OPTION}/{}", hex(&ignored.bytes(headers.unwrap_or_default()).hash()))
    })
}
