//! Compares the output that the tutorial shows with what a command printed.

/// Stands for any text, of any number of lines.
const GAP: &str = "[...]";

/// Whether `printed` is `shown` with some text in place of each gap.
pub fn matches(shown: &str, printed: &str) -> bool {
    // A gap on a line of its own may stand for no line at all.
    let shown = shown.replace(&format!("{GAP}\n"), GAP);
    let Some((before_last_gap, last)) = shown.rsplit_once(GAP) else { return shown == printed };
    let mut pieces = before_last_gap.split(GAP);
    let Some(mut rest) = printed.strip_prefix(pieces.next().unwrap()) else { return false };
    for piece in pieces {
        let Some((_, after)) = rest.split_once(piece) else { return false };
        rest = after;
    }
    rest.ends_with(last)
}

#[test]
fn only_the_gaps_may_differ() {
    let printed = "one\ntwo in 0.3s\nthree\n";
    for shown in [printed, "[...]\ntwo in [...]s\n[...]\n", "[...]\none\n[...]\nthree\n"] {
        assert!(matches(shown, printed), "{shown}");
    }
    for shown in ["one\n", "two[...]\n", "[...]\none\n", "[...]\nthree\n[...]\none\n[...]\n"] {
        assert!(!matches(shown, printed), "{shown}");
    }
}
