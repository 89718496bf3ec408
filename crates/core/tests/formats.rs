//! Every stored format gives back what was put in, and refuses all damage.

mod seeded;

use std::sync::Arc;
use std::time::Duration;

use oclshim_core::base::Result;
use oclshim_core::base::status::{OCLSHIM_ERROR_DAMAGED, OCLSHIM_ERROR_NEWER_FORMAT, Status};
use oclshim_core::format::blob::{Blob, DeviceBinary};
use oclshim_core::format::entry::{Answer, DriverFile, Entry, Facts, KernelDetails, KernelFacts};
use oclshim_core::format::history::{History, Input, PastBuild};
use oclshim_core::format::recording::{Header, Recorded};
use oclshim_core::model::{Flags, Identity, Kind, Launch, Launches, Part, Recipe, SentFlags, Source};
use proptest::collection::vec;
use proptest::option;
use proptest::prelude::*;
use twox_hash::XxHash3_128;

const VERSION_OFFSET: usize = 8;
const CHECKSUM_SIZE: usize = 16;

fn bytes() -> impl Strategy<Value = Vec<u8>> {
    vec(any::<u8>(), 1..12)
}

fn source() -> impl Strategy<Value = Arc<Source>> {
    let part = (bytes(), any::<u64>()).prop_map(|(name, lines_before)| Part { name, lines_before });
    (vec(1..=255u8, 0..20), vec(part, 0..3))
        .prop_map(|(text, parts)| Arc::new(Source::with_parts(Kind::Text, text, parts).unwrap()))
}

fn identity() -> impl Strategy<Value = Identity> {
    (prop::array::uniform7(".{0,4}"), any::<u64>()).prop_map(|(texts, address_bits)| {
        let [platform, vendor, device, platform_version, device_version, driver_version, extensions] = texts;
        Identity {
            platform,
            vendor,
            device,
            address_bits,
            platform_version,
            device_version,
            driver_version,
            extensions,
            ..Identity::default()
        }
    })
}

fn answer() -> impl Strategy<Value = Answer> {
    prop_oneof![bytes().prop_map(Ok), (-2000..0).prop_map(Err)]
}

fn kernel() -> impl Strategy<Value = KernelFacts> {
    let details = (answer(), vec(vec(answer(), 0..3), 0..3))
        .prop_map(|(attributes, arguments)| KernelDetails { attributes, arguments });
    (bytes(), proptest::option::of(details)).prop_map(|(name, details)| KernelFacts { name, details })
}

fn launches() -> impl Strategy<Value = Launches> {
    proptest::collection::btree_set(
        (".{0,4}", ".{0,4}").prop_map(|(kernel, shape)| Launch { kernel, shape }),
        0..3,
    )
}

fn facts() -> impl Strategy<Value = Facts> {
    let files =
        option::of(vec((".{0,4}", bytes()).prop_map(|(path, bytes)| DriverFile { path, bytes }), 0..3));
    (any::<[u8; 32]>(), ".{0,4}", ".{0,4}", bytes(), any::<u64>(), bytes(), launches(), files).prop_map(
        |(key, name, device, flags, micros, log, launches, driver_files)| Facts {
            key,
            name,
            device,
            flags,
            build_time: Duration::from_micros(micros),
            log_folders: log.chunks(3).map(Vec::from).collect(),
            log,
            launches,
            driver_files,
        },
    )
}

fn past_build() -> impl Strategy<Value = PastBuild> {
    let input = (any::<(u64, u32)>(), ".{0,4}", ".{0,4}").prop_map(|((kind, hash), name, shown)| Input {
        kind,
        name,
        hash,
        shown,
    });
    (any::<([u8; 32], u64, u64)>(), ".{0,4}", vec(input, 0..3))
        .prop_map(|((key, run, changes), name, inputs)| PastBuild { key, name, run, changes, inputs })
}

fn header() -> impl Strategy<Value = Header> {
    (vec(".{1,6}".prop_map(Into::into), 1..3), bytes())
        .prop_map(|(paths, contents)| Header { paths, contents })
}

fn contents(source: &Source) -> (Kind, &[u8], &[Part]) {
    (source.kind(), source.bytes(), source.parts())
}

fn sealed(body: &[u8]) -> Vec<u8> {
    [body, &XxHash3_128::oneshot(body).to_le_bytes()].concat()
}

fn check_refusals<T>(good: &[u8], mask: u8, decode: impl Fn(&[u8]) -> Result<T>) {
    let refusal = |bytes: &[u8]| -> Option<Status> { decode(bytes).err().map(|error| error.status) };
    let flipped = |bytes: &[u8], at: usize| [&bytes[..at], &[bytes[at] ^ mask], &bytes[at + 1..]].concat();
    for at in 0..good.len() {
        assert_eq!(refusal(&good[..at]), Some(OCLSHIM_ERROR_DAMAGED), "cut at {at}");
        assert_eq!(refusal(&flipped(good, at)), Some(OCLSHIM_ERROR_DAMAGED), "flipped at {at}");
    }
    assert_eq!(refusal(&[good, &[mask]].concat()), Some(OCLSHIM_ERROR_DAMAGED));

    // With a right checksum, it is the fields' own checks that have to hold.
    let body = &good[..good.len() - CHECKSUM_SIZE];
    for at in VERSION_OFFSET + 8..body.len() {
        assert_eq!(refusal(&sealed(&body[..at])), Some(OCLSHIM_ERROR_DAMAGED), "sealed at {at}");
        assert!(matches!(refusal(&sealed(&flipped(body, at))), None | Some(OCLSHIM_ERROR_DAMAGED)));
    }
    assert_eq!(refusal(&sealed(&[body, &[mask]].concat())), Some(OCLSHIM_ERROR_DAMAGED));
    assert_eq!(refusal(&sealed(&flipped(body, VERSION_OFFSET + 1))), Some(OCLSHIM_ERROR_NEWER_FORMAT));
}

proptest! {
    #![proptest_config(seeded::config(12))]

    #[test]
    fn blob(
        flags in "(-D [AB]=[12] |-w ){0,3}",
        injected_flags in bytes(),
        binary_type in prop::sample::select(&[1u32, 2, 4][..]),
        source in option::of(source()),
        devices in vec((identity(), bytes(), bytes()), 1..3),
        mask in 1..=255u8,
    ) {
        let binaries = devices.iter().cloned().map(|(identity, log, binary)| DeviceBinary { identity, log, binary });
        let flags = Flags::parse(flags.as_bytes()).unwrap();
        let blob = Blob { flags, injected_flags, binary_type, source, binaries: binaries.collect() };
        let encoded = blob.encode().unwrap();
        let read = Blob::decode(&encoded).unwrap();
        prop_assert_eq!(read.flags.canonical(), blob.flags.canonical());
        prop_assert_eq!((read.injected_flags, read.binary_type), (blob.injected_flags, binary_type));
        prop_assert_eq!(read.source.as_deref().map(contents), blob.source.as_deref().map(contents));
        let read_devices: Vec<_> = read.binaries.into_iter().map(|own| (own.identity, own.log, own.binary)).collect();
        prop_assert_eq!(read_devices, devices);
        check_refusals(&encoded, mask, Blob::decode);
    }

    #[test]
    fn cache_entry(facts in facts(), kernels in vec(kernel(), 0..3), binary in bytes(), mask in 1..=255u8) {
        let entry = Entry::new(facts.clone(), &kernels, &binary);
        let read = Entry::decode(entry.encoded().to_vec()).unwrap();
        prop_assert_eq!(read.kernels(), kernels);
        prop_assert_eq!((&read.facts, read.binary(), entry.binary()), (&facts, &binary[..], &binary[..]));
        check_refusals(entry.encoded(), mask, |bytes| Entry::decode(bytes.to_vec()));
    }

    #[test]
    fn history(salt in any::<u64>(), builds in vec(past_build(), 0..3), evicted in vec(any::<[u8; 8]>(), 0..3), mask in 1..=255u8) {
        let history = History { salt, builds, evicted };
        let encoded = history.encode();
        prop_assert_eq!(&History::decode(&encoded).unwrap(), &history);
        let sizes = history.builds.iter().map(PastBuild::encoded_size).sum::<usize>() + 8 * history.evicted.len();
        prop_assert_eq!(encoded.len(), History::default().encode().len() + sizes);
        check_refusals(&encoded, mask, History::decode);
    }

    #[test]
    fn recording(
        source in source(),
        flags in option::of(bytes()),
        working_dir in ".{0,6}",
        headers in vec(header(), 0..3),
        mask in 1..=255u8,
    ) {
        let sent = || SentFlags::verbatim(flags.as_deref());
        let build = Recipe::Build { source: source.clone(), flags: sent() };
        let compile = Recipe::Compile { source: source.clone(), flags: sent(), headers: vec![source] };
        let link = Recipe::Link { parts: vec![compile.clone().into(); 2], flags: sent() };
        let recipe = [build, compile, link][usize::from(mask % 3)].clone().into();
        let launches = [Launch { kernel: "k".into(), shape: mask.to_string() }].into();
        let recorded = Recorded { recipe, working_dir: working_dir.into(), headers, launches };
        let encoded = recorded.encode();
        let read = Recorded::decode(&encoded).unwrap();
        prop_assert_eq!(format!("{:?}", read.recipe), format!("{:?}", recorded.recipe));
        prop_assert_eq!(read.working_dir, recorded.working_dir);
        prop_assert_eq!(read.headers, recorded.headers);
        prop_assert_eq!(read.launches, recorded.launches);
        check_refusals(&encoded, mask, Recorded::decode);
    }
}
