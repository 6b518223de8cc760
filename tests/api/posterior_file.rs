use exoflow::{Error, Flow, Posterior, Quantity, Verdict};

use crate::common::*;

/// Written by release 0.1. It must open, and mean the same, in every later one.
const VERSION_1: &[u8] = include_bytes!("../data/posterior_v1.safetensors");

#[test]
fn a_posterior_comes_back_whole() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("posterior");
    for posterior in [corrected(&k2_111b(), &to_ess(1)), uncorrected(10)] {
        posterior.save(&path).unwrap();
        assert!(Posterior::load(&path).unwrap() == posterior);
    }
    let refusal = Flow::load(&path).err().unwrap().to_string();
    assert!(refusal.contains("load a weight file"), "{refusal}");
}

fn uncorrected(draws: usize) -> Posterior {
    FLOW.posterior(&k2_111b(), None, &to_ess(draws), threads(1)).unwrap()
}

#[test]
fn version_1_opens_whole() {
    let posterior = Posterior::from_bytes(VERSION_1).unwrap();
    assert!(posterior.to_bytes().unwrap() == VERSION_1);
    assert_eq!(posterior.columns()[2], Quantity::new("radius", "R_Earth"));
    assert_eq!(posterior.samples().row(1).to_vec(), [5.0, 0.25, 1.75]);
    assert_eq!(posterior.weights(), [0.5, 0.25, 0.25]);
    assert_eq!((posterior.dim(), posterior.model_calls()), (2, 1000));
    assert_eq!(posterior.verdict(), Verdict::NotConverged);
    assert_eq!(posterior.explanation(), "not converged: too few draws; a second remark");
    assert_eq!(posterior.evidence().unwrap().value, -3.5);
    assert_eq!(posterior.elbo().unwrap().value, f64::NEG_INFINITY);
    // It is of K2-111 b, so the fingerprint of the data must not have changed either.
    assert!(posterior.compare(&corrected(&k2_111b(), &to_ess(1)), 1.0).is_ok());
}

#[test]
fn any_damage_is_refused_or_harmless() {
    for (trial, bytes) in damaged_copies(VERSION_1).enumerate() {
        match Posterior::from_bytes(&bytes) {
            Ok(posterior) => assert!(posterior.to_bytes().unwrap() == VERSION_1, "trial {trial}"),
            Err(error) => assert!(matches!(error, Error::Format(_)), "trial {trial}: {error}"),
        }
    }
}

#[test]
fn an_impossible_header_is_refused_with_its_cause() {
    for (from, to, cause) in [
        ("\"version\":1", "\"version\":2,\"new\":0", "format version 2"),
        ("\"parameters\":2", "\"parameters\":4", "more than it has columns"),
        ("\"draws\":3", "\"draws\":4000000000000", "lacks the F64 tensor samples"),
        ("not_converged", "splendid", "unknown variant"),
    ] {
        let error = Posterior::from_bytes(&with_changed_header(VERSION_1, from, to)).unwrap_err();
        assert!(matches!(&error, Error::Format(text) if text.contains(cause)), "{to}: {error}");
    }
}
