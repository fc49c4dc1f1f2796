//! However a run is split, merging its parts gives the results of the whole run.

use std::path::PathBuf;

use opinfo_reports::results::Results;

use crate::common::project::Project;
use crate::common::random::{FEW_CASTS, OPS, Random};

type Part = (PathBuf, Results);

/// Known entries that name no device. Only the results of all devices can show that one is stale.
const SPANNING: &str = "
[[known]]\nreason = 'gone'\nops = ['copy', 'twin']\ndtypes = ['u8', 'f16']\nstatus = 'hung'\n
[[known]]\nreason = 'somewhere'\nops = 'twin'\ndtypes = ['u8', 'f16', 'f32', 'f64']\nstatus = 'wrong'\n";

/// Merges some parts first, and then those with the rest, as a pipeline of jobs may.
fn merged(mut parts: Vec<Part>, random: &mut Random) -> Results {
    parts = random.shuffled(parts);
    let first = parts.split_off(random.below(parts.len()));
    let joined = Results::merge(first).unwrap();
    if parts.is_empty() {
        return joined;
    }
    let place = random.below(parts.len() + 1);
    parts.insert(place, ("joined".into(), Results::parse(joined.to_json().as_bytes()).unwrap()));
    merged(parts, random)
}

#[test]
fn any_split_merges_to_the_whole_in_any_order() {
    for seed in 0..4 {
        let mut random = Random::new(seed);
        // Beside an absent device, such an entry is never stale.
        let has_absent = seed % 4 == 3;
        let devices = if has_absent { "cpu+few npu+absent" } else { "cpu+few npu+few" };
        let project = Project::new(&random.library()).with_devices(devices).with_claims(FEW_CASTS);
        project.run("OPINFO_BLESS=all").passes();
        project.write("claims.toml", &(project.claims() + SPANNING));
        std::fs::remove_file(project.path("SUPPORT.md")).unwrap();
        let project = project.with_ops(&random.library());
        project.run("").exits(101);
        let whole = project.read("out/mock.json");
        assert_eq!(
            whole.contains(r#"{"trial":"","message":"a known defect is stale"#),
            !has_absent
        );

        let mut splits = vec![String::new(); 2 + random.below(4)];
        for (device, op) in ["cpu", "npu"].iter().flat_map(|d| OPS.map(|op| (d, op))) {
            // Some trials run twice.
            for _ in 0..random.pick(&[1, 1, 1, 2]) {
                let part = random.below(splits.len());
                splits[part] += &format!(" mock::{device}::{op}");
            }
        }
        let part = |trials: &String| {
            project.run(&format!("--exact {trials}")).omits("error: ");
            (PathBuf::from(trials), Results::read(&project.path("out/mock.json")).unwrap())
        };
        let parts: Vec<Part> = splits.iter().filter(|split| !split.is_empty()).map(part).collect();
        for _ in 0..5 {
            assert_eq!(merged(parts.clone(), &mut random).to_json(), whole, "seed {seed}");
        }
    }
}

#[test]
fn parts_must_have_the_same_claims_in_the_code() {
    let part = |ops: &str, trial: &str| {
        let project = Project::new(ops);
        project.run(trial);
        (PathBuf::from(trial), Results::read(&project.path("out/mock.json")).unwrap())
    };
    let parts = vec![part("copy +code; twin", "copy"), part("copy; twin", "twin")];
    assert!(Results::merge(parts).unwrap_err().to_string().contains("gated by different claims"));
}
