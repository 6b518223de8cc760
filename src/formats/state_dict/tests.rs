use rand::{Rng, SeedableRng};

use super::*;
use crate::numerics::random::Stream;

/// An old-format file around a pickle, with no storage.
fn legacy_file(body: &[u8]) -> Vec<u8> {
    let preamble = b"\x80\x02\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19.N.N.";
    [preamble, body, b".]."].concat()
}

fn refusal(body: &[u8]) -> String {
    match StateDict::parse(&legacy_file(body)) {
        Err(Error::Format(message)) => message,
        _ => panic!("it was not refused as a format"),
    }
}

#[test]
fn a_call_is_never_made() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("made");
    let name = path.to_str().unwrap().as_bytes();
    let body = [b"cos\nmkdir\nX", &(name.len() as u32).to_le_bytes()[..], name, b"\x85R"].concat();
    assert!(refusal(&body).contains("no tensor"));
    assert!(!path.exists());
}

#[test]
fn each_limit_is_named() {
    let nested = |depth: usize| [&b"N"[..], &b"\x85".repeat(depth)].concat();
    assert!(refusal(&nested(32)).contains("no tensor"));
    assert!(refusal(&nested(33)).contains("32 deep"));
    assert!(refusal(&nested(1_000_000)).contains("32 deep"));
    // A list that holds itself.
    assert!(refusal(b"]q\x00h\x00a").contains("32 deep"));
    // Pairs of pairs, which stand for 2^30 objects.
    assert!(
        refusal(&[&b"N"[..], &b"q\x00h\x00\x86".repeat(30)].concat()).contains("4000000 objects")
    );
    assert!(refusal(&b"N0".repeat(2_000_001)).contains("4000000 instructions"));
    assert!(refusal(b"\x8d\xff\xff\xff\xff\xff\xff\xff\xff").contains("ends early"));
    assert!(refusal(b"Nr\xff\xff\xff\xff").contains("malformed"));
}

#[test]
fn random_instructions_are_refused() {
    const OPCODES: &[u8] = b"()01KNQR]abehqstu}\x81\x85\x86\x87\x92\x93\x94\x00\x01";
    let mut stream = Stream::seed_from_u64(1);
    for _ in 0..20_000 {
        let len = stream.random_range(0..12);
        let random = (0..len).map(|_| OPCODES[stream.random_range(0..OPCODES.len())]);
        refusal(&b"}(]N]".iter().copied().chain(random).collect::<Vec<u8>>());
    }
}

#[test]
fn strides_are_followed_within_the_storage() {
    let storage = [0.0_f64, 1.0, 2.0, 3.0, 4.0, 5.0];
    let tensor = |shape: [usize; 2], strides: [usize; 2]| {
        let bytes = bytemuck::cast_slice(&storage);
        Tensor::strided(safetensors::Dtype::F64, shape.into(), strides.into(), bytes)
    };
    assert_eq!(tensor([2, 3], [1, 2]).unwrap().values("").unwrap(), [0.0, 2.0, 4.0, 1.0, 3.0, 5.0]);
    assert_eq!(tensor([2, 4], [1, 0]).unwrap().values("").unwrap()[3..5], [0.0, 1.0]);
    assert!(matches!(tensor([8192, 8192], [0, 0]).unwrap().values(""), Err(Error::Format(_))));
    assert!(tensor([2, 3], [2, 2]).is_none());
    assert!(tensor([3, 3], [usize::MAX / 2 + 1, 1]).is_none());
}
