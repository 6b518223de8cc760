//! Files whose checksums are right, and whose contents contradict themselves.

use std::fs;
use std::ops::ControlFlow;
use std::path::Path;

use ciborium::{Value, cbor};
use exoflow::flow::Source;
use exoflow::{Config, Error, Posterior, Result, header_keys};

use crate::common::*;
use crate::containers::{pack_journal, pack_tensors, unpack_journal, unpack_tensors};
use crate::decay::Decay;

#[track_caller]
fn assert_damaged<T>(result: Result<T>, cause: &str) {
    let error = result.err().expect(cause);
    assert!(matches!(&error, Error::Format(text) if text.contains(cause)), "{error}");
}

fn member<'a>(tree: &'a mut Value, path: &[&str]) -> Option<&'a mut Value> {
    path.iter().try_fold(tree, |node, &key| {
        let mut entries = node.as_map_mut()?.iter_mut();
        entries.find(|(name, _)| name.as_text() == Some(key)).map(|(_, value)| value)
    })
}

#[test]
fn a_batch_must_suit_its_problem() {
    let (file, model) = (tempfile::NamedTempFile::new().unwrap(), Decay::new(6));
    let run = || {
        let mut retrieval = model.retrieval(&format!("retrieval.checkpoint = {:?}", file.path()));
        let mut batches = 0..2;
        let mut watcher =
            |_| batches.next().map_or(ControlFlow::Break(()), |_| ControlFlow::Continue(()));
        retrieval.run_watched(&model, Some(&mut watcher))
    };
    assert!(matches!(run(), Err(Error::Stopped(_))));
    let records = unpack_journal(&fs::read(&file).unwrap()).unwrap();

    let no_columns = cbor!({ "v" => 1, "dim" => [1_u64 << 40, 0], "data" => [] }).unwrap();
    for (path, value) in [
        (&["state", "request", "cube"][..], no_columns),
        (&["state", "calls"], u64::MAX.into()),
        (&["evaluated", "finding", "slopes"], vec![0_u8; 800].into()),
    ] {
        let mut forged = records.clone();
        let mut all = forged.as_array_mut().unwrap().iter_mut();
        *all.find_map(|record| member(record, path)).unwrap() = value;
        fs::write(&file, pack_journal(&forged).unwrap()).unwrap();
        assert_damaged(run(), "contradict each other");
    }
}

#[test]
fn chains_cannot_outlast_the_calls() {
    let file = include_bytes!("../data/posterior_v1.safetensors");
    let chains = "\"chains\":{\"count\":2,\"steps\":1000000000},\"draws\"";
    let forged = with_changed_header(file, "\"draws\"", chains);
    assert_damaged(Posterior::from_bytes(&forged), "more steps than the model had calls");
}

#[test]
fn a_small_file_cannot_claim_the_memory_of_long_chains() {
    let file = include_bytes!("../data/posterior_v1.safetensors");
    let chains = "\"chains\":{\"count\":2,\"steps\":1000000000},\"model_calls\":200000000";
    let forged = with_changed_header(file, "\"model_calls\":", chains);
    let posterior = Posterior::from_bytes(&forged).unwrap();
    let refusal = posterior.mixing(0);
    assert!(matches!(refusal, Err(Error::Unavailable(text)) if text.contains("did not mix")));
}

#[test]
fn a_training_checkpoint_must_agree_with_itself() {
    let folder = tempfile::tempdir().unwrap();
    let train = |width: usize, path: &Path| {
        let config = Config::parse(&format!(
            "network = {{ blocks = 1, hidden = [{width}] }}
             training = {{ simulations = 100, epochs = 1, checkpoint = {path:?} }}"
        ))?;
        let source = Source::Model(&Decay::new(2));
        config.trainer().train_from(source, &mut |_| ControlFlow::Continue(()))
    };
    let path = folder.path().join("narrow");
    let narrow = train(3, &path).unwrap().to_bytes().unwrap();
    let wide = train(4, &folder.path().join("wide")).unwrap().to_bytes().unwrap();
    assert_ne!(narrow.len(), wide.len());
    let file = fs::read(&path).unwrap();

    let forged =
        with_changed_header(&file, "\"rows_done\":0", "\"rows_done\":18446744073709551615");
    fs::write(&path, forged).unwrap();
    assert_damaged(train(3, &path), "more rows than a set can have");

    let mut tree = unpack_tensors(&file).unwrap();
    let [texts, tensors] = &mut tree.as_array_mut().unwrap()[..] else { panic!("it is a pair") };
    let header = member(texts, &[header_keys::TRAINING_CHECKPOINT]).unwrap().as_text_mut().unwrap();
    let mut fields: serde_json::Value = serde_json::from_str(header).unwrap();
    fields["best_bytes"] = wide.len().into();
    *header = fields.to_string();
    let layout = cbor!(["U8", [wide.len()]]).unwrap();
    *member(tensors, &["weights.best"]).unwrap() = vec![layout, wide.into()].into();
    fs::write(&path, pack_tensors(&tree).unwrap()).unwrap();
    assert_damaged(train(3, &path), "two networks");
}
