//! Bad claims and bad registrations: one clear error, exit status 2, and nothing rewritten.

use crate::common::project::Project;

#[track_caller]
fn rejects_claims(claims: &str, line: usize, part: &str) {
    let project = Project::new("copy f32; copy.fused; coded +code; cast").with_claims(claims);
    project.is_rejected(&[&format!("claims.toml:{line}: "), part]);
}

#[test]
fn unknown_names_get_the_nearest_one() {
    let known = |key: &str| format!("[[known]]\nreason = 'r'\n{key}\nstatus = 'wrong'");
    let cases = [
        ("[op.cpoy.cpu]".into(), 2, "copy"),
        ("[op.copy.cpv]".into(), 2, "cpu"),
        ("[op.copy.fusd.cpu]".into(), 2, "fused"),
        ("[op.copy.cpu]\ndtype = []".into(), 3, "dtypes"),
        ("[op.copy.cpu]\ndtypes = [\n'f32',\n'bf61']".into(), 5, "bf16"),
        ("[op.cast.cpu]\nmixed = [{ dtypes = ['f32'], with = { too = ['f64'] } }]".into(), 3, "to"),
        ("gate = ['lnog']".into(), 2, "long"),
        ("[[knwon]]".into(), 2, "known"),
        ("[[known]]\nreason = 'r'\nstatus = 'worng'".into(), 4, "wrong"),
        ("[[skip]]\nreason = 'r'\nop = ['copy']".into(), 4, "ops"),
        (known("ops = ['cats']"), 4, "cast"),
        (known("devices = ['gpu']"), 4, "cpu"),
        (known("families = ['shapes']"), 4, "shape"),
        (known("pass = 'backwards'"), 4, "backward"),
        (known("when = { os = 'linx' }"), 4, "linux"),
        (known("when = { tags = 'x' }"), 4, "tag"),
    ];
    for (claims, line, nearest) in cases {
        rejects_claims(&claims, line, &format!("did you mean {nearest:?}?"));
    }
}

#[test]
fn naming_a_standard_op_that_is_not_bound_gets_its_own_error() {
    let problem = "conv3d is a standard op that mock does not bind";
    rejects_claims("[op.conv3d.cpu]", 2, problem);
    rejects_claims("[op.'Conv3D.fused'.cpu]", 2, problem);
    rejects_claims("[[skip]]\nreason = 'r'\nops = ['copy', 'conv3d']", 4, problem);
}

#[test]
fn malformed_claims_name_their_line() {
    let cases = [
        ("\n[op.copy.cpu\n", 3, "this is not TOML"),
        ("\u{a0}gate = []", 2, r"| \u{a0}gate = []"),
        ("<<<<<<< HEAD", 2, "| <<<<<<< HEAD"),
        ("op.copy.cpu.dtypes = [32]", 2, "expected a string for `dtypes`, not an integer"),
        ("[op.copy]\ncpu = ['f32']", 3, "expected a table for `cpu`"),
        ("[known]\nreason = 'r'", 2, "expected a list of tables"),
        ("[[known]]\nstatus = 'wrong'", 2, "has no `reason`"),
        ("[[known]]\nreason = 'r'", 2, "has no `status`"),
        ("[[known]]\nreason = ' '\nstatus = 'wrong'", 3, "`reason` is empty"),
        ("[[known]]\nreason = 'r'\nstatus = 'unchecked'", 4, "unchecked is not a defect"),
        ("[[known]]\nreason = 'r'\nstatus = 'wrong'\nops = []", 5, "`ops` is empty"),
        ("[[known]]\nreason = 'r'\nstatus = 'wrong'\npass = 'backward'", 2, "names no cell"),
        ("op.copy.cpu = { dtypes = [], DTypes = [] }", 2, "`dtypes` is given twice"),
        ("skip = []\n[[Skip]]\nreason = 'r'", 3, "`skip` is given twice, first at "),
        ("[[op.copy.cpu.also]]\ndtypes = ['f32']", 2, "has no `when`"),
    ];
    for (claims, line, part) in cases {
        rejects_claims(claims, line, part);
    }
}

#[test]
fn a_claim_must_name_a_cell_and_be_made_only_once() {
    rejects_claims("op.cast.cpu.dtypes = ['f32']", 2, "cast has no forward signature f32");
    rejects_claims("op.copy.cpu.backward = ['f32']", 2, "copy has no backward cells");
    rejects_claims("[op.coded.cpu]", 2, "claimed in the code too, at tests/gate/src/ops.rs:");
    rejects_claims("[op.copy.fused.cpu]\n[op.'copy.fused'.cpu]", 3, "twice in this file");
}

#[test]
fn the_format_must_be_there_and_not_newer() {
    let project = Project::new("copy f32");
    project.write("claims.toml", "op.copy.cpu.dtypes = ['f32']");
    project.is_rejected(&["claims.toml:1: ", "must start with `format = 1`"]);
    project.write("claims.toml", "later = true\nformat = 2");
    project.is_rejected(&["claims.toml:2: ", "has format 2", "update opinfo"]);
    std::fs::write(project.path("claims.toml"), b"format = 1\n# caf\xe9").unwrap();
    project.is_rejected(&["claims.toml:2: this is not UTF-8"]);
}

#[test]
fn bad_registrations_name_their_line() {
    let cases = [
        ("copy; twin; copy", "copy is registered twice, first at tests/gate/src/ops.rs:"),
        ("a::b", r#""a::b" cannot be the name of the op"#),
        ("copy.a/b", r#""a/b" cannot be the name of the variant"#),
        ("copy +code-on-cpv", r#"unknown device "cpv"; did you mean "cpu"?"#),
        ("cast +code", "cast has no forward signature f32"),
        ("copy +bad-tolerance", "the tolerance for f32 is negative"),
        ("twin f32; copy +bad-samples", "sample generator failed: no samples today"),
        ("twin f32; copy +bad-reference f32", "no answer today"),
    ];
    for (ops, part) in cases {
        Project::new(ops).is_rejected(&["error: tests/gate/src/ops.rs:", part]);
    }
}

#[test]
fn bad_backends_are_errors() {
    Project::new("").is_rejected(&["no op is registered for mock"]);
    let project = || Project::new("copy f32");
    project().with("MOCK_NAME", "../x").is_rejected(&["cannot be the name of the backend"]);
    project().with_devices("cuda:0").is_rejected(&["cannot be the name of the device"]);
    project().with_devices("cpu cpu").is_rejected(&["device cpu of mock is listed twice"]);
    project().with_devices("cpu+no-workers").is_rejected(&["device cpu of mock has zero workers"]);
}
