//! A thousand faults in one run.

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{RngCore, SeedableRng};

use super::project::{JUDGED_DTYPES, Project};

const FAULTY_CELL_COUNT: usize = 1000;
const OP_COUNT: usize = 100;
/// Few cells hang, because each hang costs one or two time limits.
const HANG_COUNT: usize = 10;
/// Each fault, with the status that its cell must get.
const FAULTS: [(&str, &str); 14] = [
    ("segfault", "crashed"),
    ("abort", "crashed"),
    ("exit", "crashed"),
    ("kill", "crashed"),
    ("overflow", "crashed"),
    ("close-private", "crashed"),
    ("write-garbage", "crashed"),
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
    let in_each_dtype = |op| JUDGED_DTYPES.split(',').map(move |dtype| (op, dtype));
    let mut cells = Vec::from_iter((0..OP_COUNT).flat_map(in_each_dtype));
    cells.sort_by_cached_key(|_| random.next_u64());
    let mut scripts = Vec::from_iter((0..OP_COUNT).map(|op| format!("op{op}:")));
    let mut expected = Vec::new();
    for (index, &(op, dtype)) in cells[..FAULTY_CELL_COUNT].iter().enumerate() {
        let drawn = FAULTS[random.next_u32() as usize % FAULTS.len()];
        let (fault, status) = if index < HANG_COUNT { ("stall", "hung") } else { drawn };
        scripts[op] += &format!("{dtype}={fault},");
        expected.extend((status != "ok").then(|| (format!("op{op}/{dtype}"), status)));
    }

    let project = Project::new(&scripts.join(" ")).without_claims().env("QUICK", "1");
    let project = project.env("OPINFO_WORKERS", "4").env("RUST_TEST_THREADS", "4");
    let mut project = project.env("OPINFO_TIMEOUT", "1");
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
