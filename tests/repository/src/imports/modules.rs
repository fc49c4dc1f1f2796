//! Reads the files of a crate, and finds which file each of them imports from.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use syn::punctuated::Punctuated;
use syn::visit::{self, Visit};
use syn::{Expr, ItemMod, ItemUse, Macro, Token, UseTree};

/// The words of a Rust path. A file is named by its path from the crate's root, which is empty.
pub type Words = Vec<String>;

/// What one file says of other modules. Each path is as if written at the top of the file.
#[derive(Default)]
struct Module {
    children: Vec<String>,
    /// For each name that a `use` brings in, the path that it stands for.
    aliases: BTreeMap<String, Words>,
    paths: Vec<Words>,
    /// How many inline modules, such as `mod tests { .. }`, the reading is inside.
    inline_depth: usize,
}

impl Module {
    fn note(&mut self, path: &[String]) {
        let supers = path.iter().take_while(|word| *word == "super").count();
        self.paths.push(path[supers.min(self.inline_depth)..].to_vec());
    }

    fn note_use(&mut self, prefix: &[String], tree: &UseTree) {
        let joined = |word: &syn::Ident| match word == "self" && !prefix.is_empty() {
            true => prefix.to_vec(),
            false => [prefix, &[word.to_string()]].concat(),
        };
        let (path, alias) = match tree {
            UseTree::Path(step) => return self.note_use(&joined(&step.ident), &step.tree),
            UseTree::Group(group) => {
                return group.items.iter().for_each(|tree| self.note_use(prefix, tree));
            }
            UseTree::Glob(_) => return self.note(prefix),
            UseTree::Name(name) => (joined(&name.ident), joined(&name.ident).pop().unwrap()),
            UseTree::Rename(name) => (joined(&name.ident), name.rename.to_string()),
        };
        self.note(&path);
        // `use name;` of a crate or a macro would stand for itself.
        if self.inline_depth == 0 && path[0] != alias {
            self.aliases.insert(alias, path);
        }
    }
}

impl Visit<'_> for Module {
    fn visit_item_mod(&mut self, module: &ItemMod) {
        if module.content.is_none() {
            self.children.push(module.ident.to_string());
        }
        self.inline_depth += 1;
        visit::visit_item_mod(self, module);
        self.inline_depth -= 1;
    }

    fn visit_item_use(&mut self, item: &ItemUse) {
        self.note_use(&[], &item.tree);
    }

    fn visit_path(&mut self, path: &syn::Path) {
        // A single word is a local name, or was brought in by a `use` that is noted already.
        if path.segments.len() > 1 {
            self.note(&Vec::from_iter(path.segments.iter().map(|part| part.ident.to_string())));
        }
        visit::visit_path(self, path);
    }

    fn visit_macro(&mut self, call: &Macro) {
        let arguments = call.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated);
        arguments.iter().flatten().for_each(|argument| self.visit_expr(argument));
    }

    /// `pub(in crate::a)` imports nothing.
    fn visit_visibility(&mut self, _: &syn::Visibility) {}
}

/// The files of one crate.
pub struct Crate(BTreeMap<Words, Module>);

impl Crate {
    /// Reads the crate whose `lib.rs` or `main.rs` is `root`.
    pub fn read(root: &Path) -> Self {
        let mut this = Self(BTreeMap::new());
        this.add(Vec::new(), root, root.parent().unwrap());
        this
    }

    fn add(&mut self, name: Words, file: &Path, folder: &Path) {
        let mut module = Module::default();
        module.visit_file(&syn::parse_file(&fs::read_to_string(file).unwrap()).unwrap());
        for child in &module.children {
            let places = [folder.join(format!("{child}.rs")), folder.join(child).join("mod.rs")];
            // A module with `#[path]` lies in neither place, and in no folder of this crate.
            if let Some(file) = places.iter().find(|file| file.exists()) {
                self.add(
                    [&name[..], std::slice::from_ref(child)].concat(),
                    file,
                    &folder.join(child),
                );
            }
        }
        self.0.insert(name, module);
    }

    pub fn is_folder(&self, name: &[String]) -> bool {
        self.0.get(name).is_some_and(|module| !module.children.is_empty())
    }

    /// Each pair of a file and another file that defines something that the first one names.
    pub fn imports(&self) -> BTreeSet<(Words, Words)> {
        let pairs = self.0.iter().flat_map(|(name, module)| {
            module.paths.iter().filter_map(|path| Some((name.clone(), self.resolve(name, path)?)))
        });
        pairs.filter(|(from, to)| from != to).collect()
    }

    /// The file that defines what `path` names inside `file`, through any re-exports. It is `None`
    /// for a path into another crate.
    fn resolve(&self, file: &[String], path: &[String]) -> Option<Words> {
        let mut current = file.to_vec();
        for (index, word) in path.iter().enumerate() {
            let child = [&current[..], std::slice::from_ref(word)].concat();
            match word.as_str() {
                "crate" => current.clear(),
                "super" => _ = current.pop(),
                "self" => {}
                _ if self.0.contains_key(&child) => current = child,
                _ => {
                    return match self.0[&current].aliases.get(word) {
                        Some(alias) => {
                            self.resolve(&current, &[alias, &path[index + 1..]].concat())
                        }
                        None => (index > 0).then_some(current),
                    };
                }
            }
        }
        Some(current)
    }
}
