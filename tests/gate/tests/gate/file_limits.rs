//! Files past the limits that docs/reference/claims.md states are refused, and left as they are.

use std::fs::{self, File};

use crate::common::project::Project;

fn project() -> Project {
    Project::new("copy f32")
}

#[test]
fn a_file_that_is_too_large_is_not_read() {
    let project = project();
    let grow =
        |name: &str| File::create(project.path(name)).unwrap().set_len((16 << 20) + 1).unwrap();
    grow("claims.toml");
    project.is_rejected(&["claims.toml: it is above the limit of 16 MiB"]);

    project.write("claims.toml", "format = 1\nop.copy.cpu.dtypes = 'f32'");
    grow("SUPPORT.md");
    project.run("").fails(&["SUPPORT.md"]).says("SUPPORT.md: it is above the limit of 16 MiB");
    project.run("OPINFO_BLESS=claims").passes().says("kept as ");
    assert_eq!(fs::metadata(project.path("SUPPORT.md.1.orig")).unwrap().len(), (16 << 20) + 1);
}

#[test]
fn deep_nesting_is_refused() {
    let deep = |part: &str| part.repeat(20_000);
    for claims in [
        format!("gate = {}{}", deep("["), deep("]")),
        format!("op = {}1{}", deep("{ a = "), deep("}")),
        format!("{}a = 1", deep("a.")),
        format!("[{}a]", deep("a.")),
    ] {
        project().with_claims(&claims).is_rejected(&["claims.toml:", "recurs"]);
    }
}

#[test]
fn too_many_constraints_are_refused() {
    let entry = |max| format!("[[op.copy.cpu.constraints]]\nrank = 'input'\nmax = {max}\n");
    let project = project().with_claims(&String::from_iter((2..103).map(entry)));
    project.is_rejected(&["claims.toml:302: copy on cpu has more than 100 constraints"]);
}

#[cfg(unix)]
#[test]
fn a_pipe_or_a_directory_is_neither_waited_for_nor_replaced() {
    use std::os::unix::fs::FileTypeExt;

    let cases = [
        ("claims.toml", "OPINFO_BLESS=all", 2),
        ("SUPPORT.md", "", 101),
        ("out/mock.json", "OPINFO_DTYPES=f32", 2),
        ("out/index.html", "", 2),
    ];
    for (name, line, status) in cases {
        let project = project();
        let (path, problem) = (project.path(name), format!("{name}: it is not a regular file"));
        fs::create_dir_all(&path).unwrap();
        project.run(line).exits(status).says(&problem);
        fs::remove_dir(&path).unwrap();
        assert!(project.command("mkfifo").arg(name).status().unwrap().success());
        project.run(line).exits(status).says(&problem);
        assert!(fs::metadata(path).unwrap().file_type().is_fifo());
    }
}
