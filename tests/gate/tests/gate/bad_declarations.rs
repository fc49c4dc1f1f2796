//! Constraints and workarounds that are impossible or contradictory: an error at their line.

use crate::common::project::Project;

#[test]
fn a_bad_constraint_in_the_file_names_its_line() {
    let width = "operand = 'input', axis = 1";
    let cases = [
        ("operand = 'inptu', axis = 1, max = 4".into(), r#"did you mean "input"?"#),
        ("attr = 'name', max = 4".into(), r#"unknown integer attribute "name""#),
        ("operand = 'input', axis = 2, max = 4".into(), "input has no axis 2"),
        ("operand = 'input', max = 4".into(), "has no `axis`"),
        ("axis = 1, max = 4".into(), "exactly one of"),
        ("rank = 'input', contiguous = 'input'".into(), "exactly one of"),
        ("contiguous = 'input', min = 2".into(), "`min` does not go with `contiguous`"),
        ("rank = 'input', axis = 0, min = 2".into(), "`axis` does not go with `rank`"),
        ("rank = 'input', min = 9000000000".into(), "no basic sample can be made"),
        (width.into(), "limits nothing"),
        (format!("{width}, multiple = 4"), r#"did you mean "multiple_of"?"#),
        (format!("{width}, max = '4'"), "expected a whole number for `max`"),
        (format!("{width}, multiple_of = 0"), "has a factor below 1"),
        (format!("{width}, min = 5, max = 7, multiple_of = 4"), "allows no value"),
        (format!("{width}, multiple_of = {}", i64::MAX), "no basic sample can be made"),
        (
            format!("{width}, min = 8 }}, {{ {width}, max = 4"),
            "no basic sample can be made in which",
        ),
        (format!("{width}, min = 8 }}, {{ {width}, min = 8"), "claims.toml:4 too; keep one"),
    ];
    for (constraint, part) in cases {
        let claims = format!("[op.copy.cpu]\nconstraints = [\n{{ {constraint} }},\n]");
        let project = Project::new("copy f32").with_claims(&claims);
        let line = format!("error: {}:4: ", project.path("claims.toml").display());
        project.is_rejected(&[&line, part]);
    }
}

const WIDEN: &str = "[[workaround]]\nname = 'widen'\nreason = 'r'\nops = ['copy']\n\
    devices = ['cpu']\ndtypes = ['f16']\ncast = 'f32'\n";

#[test]
fn a_bad_workaround_in_the_file_names_its_line() {
    let back =
        WIDEN.replace("widen", "back").replace("['f16']\ncast = 'f32'", "['f32']\ncast = 'f16'");
    let cases = [
        (format!("{WIDEN}roles = ['weight']"), 2, r#"copy on cpu: unknown role "weight""#),
        (format!("{WIDEN}{back}"), 9, r#"cycle: f16 -> f32 (by "widen") -> f16 (by "back")"#),
        (WIDEN.replace("'f32'", "'f16'"), 2, "go in a cycle"),
        (format!("{WIDEN}{}", WIDEN.replace("widen", "again")), 9, "covers f16, as \"widen\" at"),
        (
            format!("{WIDEN}[[skip]]\nreason = 'r'\ndtypes = 'f32'"),
            2,
            "casts to f32, which is skipped",
        ),
        (format!("{WIDEN}switch = true"), 2, "either `cast"),
        (WIDEN.replace("cast = 'f32'", ""), 2, "either `cast"),
        (WIDEN.replace("cast = 'f32'", "switch = true\nroles = 'input'"), 2, "casts no roles"),
        (format!("{WIDEN}targets = ['f64']"), 2, "which only `cast` has"),
        (WIDEN.replace("'f32'", "'f33'"), 8, r#"did you mean "f32"?"#),
        (WIDEN.replace("'copy'", "'cpoy'"), 5, r#"did you mean "copy"?"#),
        (WIDEN.replace("'widen'", "'a, b'"), 2, "needs a name of letters"),
        (WIDEN.replace("reason = 'r'", ""), 2, "has no `reason`"),
        (WIDEN.replace("devices = ['cpu']", ""), 2, "has no `devices`"),
    ];
    for (claims, line, part) in cases {
        let project = Project::new("copy f32").with_claims(&claims);
        let line = format!("error: {}:{line}: ", project.path("claims.toml").display());
        project.is_rejected(&[&line, part]);
    }
}

#[test]
fn a_bad_declaration_in_code_names_the_line_of_its_call() {
    let cases = [
        ("", "multiple-on-cpv", r#"unknown device "cpv""#),
        ("", "multiple-of-inptu", r#"unknown operand "inptu""#),
        ("", "multiple-in-none", "holds in no dtype"),
        ("+multiple", "below-4", "no basic sample can be made in which input axis 1 is a multiple"),
        ("", "widen-on-cpv", r#"unknown device "cpv""#),
        ("", "widen-wieght", r#"unknown role "wieght""#),
        ("", "no-reason", r#"workaround "on-host" has no reason"#),
        ("+widen", "narrow", "workarounds go in a cycle"),
    ];
    for (earlier, option, part) in cases {
        let mut source = include_str!("../../src/ops.rs").lines();
        let line = 1 + source.position(|line| line.contains(&format!("\"{option}\" =>"))).unwrap();
        let project = Project::new(&format!("copy {earlier} +{option} f32"));
        project.is_rejected(&[&format!("error: tests/gate/src/ops.rs:{line}: "), part]);
    }
}

#[test]
fn a_contradiction_is_an_error_where_the_device_is_absent_too() {
    let claims = WIDEN.replace("'cpu'", "'gpu'").replace("'f32'", "'f16'");
    let project = Project::new("copy f32").with_devices("cpu gpu+absent").with_claims(&claims);
    project.is_rejected(&["claims.toml:2: copy on gpu: workarounds go in a cycle"]);
}
