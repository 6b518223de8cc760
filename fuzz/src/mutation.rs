//! Changes to an input: libFuzzer's own to its bytes, and ours to the tree that it holds.

use ciborium::Value;
use rand::Rng;
use rand::rngs::SmallRng;
use rand::seq::{IndexedMutRandom, IndexedRandom};

use crate::containers::CONTAINERS;

/// How often a container is changed as bytes, which tries its framing.
const RAW_SHARE: f64 = 0.15;
/// How often a list or a table is changed itself, and not one of its items.
const RESHAPING_SHARE: f64 = 0.15;
/// How often a size changes wherever it stands, so that the file may still agree with itself.
const EVERYWHERE_SHARE: f64 = 0.3;
const ROOM_TO_GROW_BYTES: usize = 128;

const INTEGERS: [i128; 12] =
    [-1, 0, 1, 2, 3, 255, 1024, 1 << 16, 1 << 31, 1 << 40, i64::MAX as i128, u64::MAX as i128];
const FLOATS: [f64; 14] = [
    0.0,
    -1.0,
    0.5,
    1.0,
    1e-320,
    1e-40,
    1e-9,
    1e9,
    3e38,
    f64::MAX,
    f64::MIN,
    f64::INFINITY,
    f64::NEG_INFINITY,
    f64::NAN,
];

/// A size, and what it has become.
type Resizing = (Value, Value);

pub fn of_file(bytes: &[u8], random: &mut SmallRng) -> Vec<u8> {
    of_nested_file(bytes, random).0
}

fn of_nested_file(bytes: &[u8], random: &mut SmallRng) -> (Vec<u8>, Option<Resizing>) {
    let unpacked = CONTAINERS.iter().find_map(|it| Some((it, (it.unpack)(bytes)?)));
    if let Some((container, mut tree)) = unpacked.filter(|_| !random.random_bool(RAW_SHARE)) {
        let resizing = change(&mut tree, random);
        resizing.iter().for_each(|resizing| resize(&mut tree, resizing));
        if let Some(packed) = (container.pack)(&tree) {
            return (packed, resizing);
        }
    }
    (of_bytes(bytes, random), None)
}

fn of_bytes(bytes: &[u8], random: &mut SmallRng) -> Vec<u8> {
    let (mut mutant, float) = (bytes.to_vec(), *FLOATS.choose(random).unwrap());
    match random.random_range(0..10) {
        0 => overwrite_element(&mut mutant, float.to_le_bytes(), random),
        1 => overwrite_element(&mut mutant, (float as f32).to_le_bytes(), random),
        _ => {
            let room = bytes.len() + ROOM_TO_GROW_BYTES;
            mutant.resize(room, 0);
            let len = libfuzzer_sys::fuzzer_mutate(&mut mutant, bytes.len(), room);
            mutant.truncate(len);
        }
    }
    mutant
}

fn overwrite_element<const LEN: usize>(bytes: &mut [u8], value: [u8; LEN], random: &mut SmallRng) {
    if let Some(element) = bytes.as_chunks_mut().0.choose_mut(random) {
        *element = value;
    }
}

/// Changes one node, and says if others of its value are to follow.
fn change(node: &mut Value, random: &mut SmallRng) -> Option<Resizing> {
    let reshapes = random.random_bool(RESHAPING_SHARE);
    match node {
        Value::Array(items) if reshapes => reshape(items, random),
        Value::Map(entries) if reshapes && random.random() => reshape(entries, random),
        Value::Map(entries) if reshapes => {
            return change(&mut entries.choose_mut(random)?.0, random);
        }
        Value::Array(_) | Value::Map(_) => {
            // One record in a thousand may hold most of what a file says.
            let power = if random.random() { 0 } else { 2 };
            let mut children = children(node);
            let weights: Vec<_> =
                children.iter_mut().map(|it| node_count(it).powi(power)).collect();
            let indices: Vec<_> = (0..children.len()).collect();
            let index = indices.choose_weighted(random, |&index| weights[index]).ok()?;
            return change(children[*index], random);
        }
        Value::Integer(number) => {
            let old = i128::from(*number);
            let near = [old - 1, old + 1, old / 2, old * 2];
            let choices = if random.random() { &near[..] } else { &INTEGERS };
            let resizing = (node.clone(), Value::from(*choices.choose(random)?));
            *node = resizing.1.clone();
            return random.random_bool(EVERYWHERE_SHARE).then_some(resizing);
        }
        Value::Float(number) if random.random() => *number *= random.random_range(-1.0..3.0),
        Value::Float(number) => *number = *FLOATS.choose(random)?,
        Value::Bool(flag) => *flag = !*flag,
        Value::Text(text) => {
            let (mutant, resizing) = of_nested_file(text.as_bytes(), random);
            *text = String::from_utf8_lossy(&mutant).into();
            return resizing;
        }
        Value::Bytes(bytes) => {
            let old_len = bytes.len() as u64;
            *bytes = of_file(bytes, random);
            return random.random::<bool>().then(|| (old_len.into(), (bytes.len() as u64).into()));
        }
        _ => *node = [1.into(), 0.5.into(), Value::Array(Vec::new())].choose(random).cloned()?,
    }
    None
}

fn reshape<T: Clone>(items: &mut Vec<T>, random: &mut SmallRng) {
    if items.is_empty() {
        return;
    }
    let [one, other] = [(); 2].map(|()| random.random_range(0..items.len()));
    match random.random_range(0..4) {
        0 => drop(items.remove(one)),
        1 => items.insert(one, items[other].clone()),
        2 => items.swap(one, other),
        _ => items.truncate(one),
    }
}

fn resize(node: &mut Value, resizing @ (old, new): &Resizing) {
    match node {
        Value::Integer(_) if node == old => *node = new.clone(),
        // The header of a tensor file.
        Value::Text(text) if text.starts_with('{') => {
            if let Ok(mut tree) = serde_json::from_str(text) {
                resize(&mut tree, resizing);
                *text = serde_json::to_string(&tree).unwrap_or_default();
            }
        }
        _ => children(node).into_iter().for_each(|child| resize(child, resizing)),
    }
}

fn children(node: &mut Value) -> Vec<&mut Value> {
    match node {
        Value::Array(items) => items.iter_mut().collect(),
        Value::Map(entries) => entries.iter_mut().map(|(_, value)| value).collect(),
        _ => Vec::new(),
    }
}

/// A long text or byte string counts as several.
fn node_count(node: &Value) -> f64 {
    match node {
        Value::Array(items) => 1.0 + items.iter().map(node_count).sum::<f64>(),
        Value::Map(entries) => 1.0 + entries.iter().map(|(_, it)| node_count(it)).sum::<f64>(),
        Value::Text(text) => 1.0 + (text.len() as f64).sqrt(),
        Value::Bytes(bytes) => 1.0 + (bytes.len() as f64).sqrt(),
        _ => 1.0,
    }
}
