//! A thousand faults in one run.

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{RngCore, SeedableRng};

use super::{JUDGED, Project};

const FAULTY_CELLS: usize = 1000;
const OPS: usize = 100;
/// Each costs a time limit, or two.
const HANGS: usize = 10;
const ACTS: [(&str, &str); 14] = [
    ("segfault", "crashed"),
    ("abort", "crashed"),
    ("exit", "crashed"),
    ("kill", "crashed"),
    ("overflow", "crashed"),
    ("close-private", "crashed"),
    ("scribble", "crashed"),
    ("panic", "panicked"),
    ("overwrite", "wrong"),
    ("refuse", "partial"),
    ("flood", "ok"),
    ("fork", "ok"),
    ("read-stdin", "ok"),
    ("close-standard", "ok"),
];

#[test]
fn a_thousand_faults_lose_no_cell_and_leave_no_process() {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let in_each_dtype = |op| JUDGED.split(',').map(move |dtype| (op, dtype));
    let mut cells = Vec::from_iter((0..OPS).flat_map(in_each_dtype));
    cells.sort_by_cached_key(|_| random.next_u64());
    let mut scripts = Vec::from_iter((0..OPS).map(|op| format!("op{op}:")));
    let mut expected = Vec::new();
    for (place, &(op, dtype)) in cells[..FAULTY_CELLS].iter().enumerate() {
        let drawn = ACTS[random.next_u32() as usize % ACTS.len()];
        let (act, status) = if place < HANGS { ("stall", "hung") } else { drawn };
        scripts[op] += &format!("{dtype}={act},");
        expected.extend((status != "ok").then(|| (format!("op{op}/{dtype}"), status)));
    }

    let project = Project::new(&scripts.join(" ")).without_claims().with("QUICK", "1");
    let project = project.with("OPINFO_WORKERS", "4").with("RUST_TEST_THREADS", "4");
    let mut project = project.with("OPINFO_TIMEOUT", "1");
    let run = project.run();
    assert_eq!(run.cells.len(), cells.len());
    run.exits(101)
        .blames(&Vec::from_iter(expected.iter().map(|(cell, status)| (&**cell, *status))));
    for (cell, _) in &expected {
        assert_eq!(
            run.cells[cell]["findings"][0]["samples"],
            serde_json::json!(["second"]),
            "{cell}"
        );
    }
    println!("{} cells, {} blamed, {} workers", cells.len(), expected.len(), run.workers);
}
