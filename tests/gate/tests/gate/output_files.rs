//! opinfo replaces only the files that it wrote, and puts its own where they are looked for.

use std::fs;
use std::process::Stdio;

use crate::common::project::{MOCK_BINARY, Project, Run};

const CLAIMED: &str = "op.copy.cpu.dtypes = ['f32']\n";

#[test]
fn a_foreign_file_in_the_output_directory_is_an_error_and_is_kept() {
    let names =
        "index.html mock.md mock.json mock.csv mock.junit.xml mock.whole.md mock.ops/README.md";
    for name in names.split(' ').map(|name| format!("out/{name}")) {
        let project = Project::new("copy f32").with_claims(CLAIMED);
        fs::create_dir_all(project.path("out/mock.ops")).unwrap();
        project.write(&name, "{\"mine\": 1}");
        project.run("").is_error(&["opinfo did not write", &name]);
        assert_eq!(project.read(&name), "{\"mine\": 1}");
    }
}

#[test]
fn claims_files_in_one_folder_each_keep_their_own_matrix() {
    for second in ["MOCK_NAME=other", ""] {
        let project = Project::new("copy f32");
        let lines =
            ["--claims a.toml".to_owned(), format!("{second} MOCK_DEVICES=gpu --claims b.toml")];
        for line in &lines {
            project.run(&format!("OPINFO_BLESS=claims {line}")).passes();
        }
        for line in &lines {
            project.run(line).passes().says("SUPPORT.md ... ok");
        }
        project.file_contains("SUPPORT.md", &["## cpu"]);
        project.file_contains("SUPPORT.b.md", &["## gpu"]);
    }
}

#[test]
fn a_closed_stdout_changes_neither_the_results_nor_the_exit_status() {
    for (ops, status) in [("copy f32", 0), ("copy f32 f64", 101)] {
        let project = Project::new(ops).with_claims(CLAIMED);
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let run = Run::of(project.gate_command("").stdout(writer).stderr(Stdio::piped()));
        assert_eq!(run.exits(status).text, "");
        assert_eq!(project.cell("copy", "f32")["status"], "ok");
    }
}

#[test]
fn results_and_commands_follow_cargo_wherever_it_builds() {
    let project = Project::new("copy f32");
    for dir in ["member/tests", "elsewhere"] {
        fs::create_dir_all(project.path(dir)).unwrap();
    }
    project.write("Cargo.toml", "workspace.members = ['member']");
    project.write("member/Cargo.toml", "package = { name = 'member', edition = '2024' }");
    project.write("member/tests/the-gate.rs", "");
    let binary = project.path("elsewhere/the_gate-00ff");
    let copy = project.command("cp").arg(MOCK_BINARY).arg(&binary).status();
    assert!(copy.unwrap().success());
    let mut command = project.command(binary.to_str().unwrap());
    command.env("CARGO_MANIFEST_DIR", project.path("member")).env_remove("OPINFO_OUT");
    Run::of(&mut command)
        .exits(101)
        .says("OPINFO_BLESS=claims cargo test -p member --test the-gate");
    assert!(project.path("target/opinfo/mock.json").is_file());
}
