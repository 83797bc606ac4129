//! Enforces the import rules of docs/architecture.md on the non-test source.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::LazyLock;

use petgraph::graph::DiGraph;
use regex::Regex;

/// The top-level modules in layer order. A module may import only the modules that follow it.
const IMPORT_ORDER: &str = "cli tui report harness mutate session store evidence target isolate \
                            plan design generate expression table unicode textfile platform model";

/// A path such as `session::triage::Probe`, relative to the crate root.
type ItemPath = Vec<String>;

/// The code of each module, without comments and unit tests.
struct Sources(BTreeMap<ItemPath, String>);

impl Sources {
    fn read_repository() -> Self {
        let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
        let entries = walkdir::WalkDir::new(&root).min_depth(1).into_iter().map(Result::unwrap);
        let files = entries.filter_map(|entry| {
            let name = entry.path().strip_prefix(&root).unwrap().to_str()?.strip_suffix(".rs")?;
            let is_module = !["lib", "main"].contains(&name) && !name.contains("tests");
            let module = name.trim_end_matches("/mod").replace('/', "::");
            is_module.then(|| (module, std::fs::read_to_string(entry.path()).unwrap()))
        });
        Self::new(files)
    }

    fn new<S: AsRef<str>>(files: impl IntoIterator<Item = (S, S)>) -> Self {
        let ignored_pattern =
            Regex::new(r"(?m)^\s*//.*|#\[cfg\(test\)\]\nmod tests \{(?s:.*)").unwrap();
        let modules = files.into_iter().map(|(module, code)| {
            (
                split_path(module.as_ref()),
                ignored_pattern.replace_all(code.as_ref(), "").into_owned(),
            )
        });
        Self(modules.collect())
    }

    /// Returns every crate-internal path that `module` references, in a `use` or inline.
    fn list_imports(&self, module: &ItemPath) -> Vec<ItemPath> {
        static PATH_PATTERN: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"\buse ([^;]+);|\b[a-z_]+(?:::\w+)+").unwrap());
        let trees = PATH_PATTERN
            .captures_iter(&self.0[module])
            .map(|captures| captures.get(1).or(captures.get(0)).unwrap());
        let paths = trees.flat_map(|tree| expand_use_tree(tree.as_str()));
        paths.filter_map(|path| self.make_path_absolute(module, &path)).collect()
    }

    fn make_path_absolute(&self, module: &[String], path: &[String]) -> Option<ItemPath> {
        let parent_count = path.iter().take_while(|name| *name == "super").count();
        match path.first()?.as_str() {
            "crate" => Some(path[1..].to_vec()),
            "self" => Some([module, &path[1..]].concat()),
            "super" => {
                Some([&module[..module.len() - parent_count], &path[parent_count..]].concat())
            }
            _ => {
                let is_child = self.0.contains_key(&[module, &path[..1]].concat());
                is_child.then(|| [module, path].concat())
            }
        }
    }

    /// Returns the module that defines the item at `path`, after following re-exports.
    fn find_definition(&self, path: &[String]) -> Option<ItemPath> {
        let length = (1..=path.len()).rfind(|&length| self.0.contains_key(&path[..length]))?;
        let (module, item) = (path[..length].to_vec(), path.get(length));
        let mut imports = self.list_imports(&module).into_iter();
        match imports.find(|import| item.is_some() && import.last() == item && import != path) {
            Some(reexport) => self.find_definition(&reexport),
            None => Some(module),
        }
    }

    fn find_upward_imports(&self, order: &str) -> BTreeSet<String> {
        let get_rank = |name: &str| order.split_whitespace().position(|layer| layer == name);
        let mut violations = BTreeSet::new();
        for module in self.0.keys() {
            let rank = get_rank(&module[0]).unwrap_or_else(|| panic!("{module:?} has no layer"));
            for import in self.list_imports(module) {
                if import
                    .first()
                    .and_then(|layer| get_rank(layer))
                    .is_some_and(|import_rank| import_rank < rank)
                {
                    violations.insert(format!("{} -> {}", module.join("::"), import.join("::")));
                }
            }
        }
        violations
    }

    /// Returns each group of modules under the top-level module `layer` that form an import cycle.
    fn find_cycles(&self, layer: &str) -> Vec<BTreeSet<String>> {
        let mut graph = DiGraph::<String, ()>::new();
        let modules = self.0.keys().filter(|module| module[0] == layer);
        let nodes: BTreeMap<_, _> =
            modules.map(|module| (module, graph.add_node(module.join("::")))).collect();
        assert!(nodes.len() > 1, "`{layer}` has no submodules");
        for (module, &node) in &nodes {
            let imports = self.list_imports(module).into_iter().filter(|path| path[0] == layer);
            let targets = imports.filter_map(|path| nodes.get(&self.find_definition(&path)?));
            graph.extend_with_edges(targets.map(|&target| (node, target)));
        }
        let cycles = petgraph::algo::kosaraju_scc(&graph)
            .into_iter()
            .filter(|component| component.len() > 1);
        cycles.map(|cycle| cycle.into_iter().map(|node| graph[node].clone()).collect()).collect()
    }
}

fn split_path(path: &str) -> ItemPath {
    let names = path.split("::").filter_map(|name| name.split_whitespace().next());
    names.map(String::from).collect()
}

/// Expands `a::{b, c::{d, e}}` to `a::b`, `a::c::d` and `a::c::e`.
fn expand_use_tree(tree: &str) -> Vec<ItemPath> {
    let (mut prefixes, mut paths) = (Vec::<&str>::new(), Vec::new());
    for token in tree.split_inclusive(['{', ',', '}']) {
        let name = token.trim_end_matches(['{', ',', '}']).trim();
        if token.ends_with('{') {
            prefixes.push(name);
        } else if !name.is_empty() {
            paths.push(split_path(&(prefixes.concat() + name)));
        }
        if token.ends_with('}') {
            prefixes.pop();
        }
    }
    paths
}

#[test]
fn modules_import_only_lower_layers() {
    assert_eq!(Sources::read_repository().find_upward_imports(IMPORT_ORDER), BTreeSet::new());
}

#[test]
fn the_session_engine_has_no_import_cycle() {
    assert_eq!(Sources::read_repository().find_cycles("session"), Vec::<BTreeSet<_>>::new());
}

#[test]
fn only_the_platform_module_has_os_specific_code() {
    let os_specific_pattern = Regex::new(
        r#"\b(std::os|rustix|signal_hook|libc)::|cfg!?\((not\()?(unix|windows|target_)|"/(proc|bin)/"#,
    )
    .unwrap();
    let Sources(modules) = Sources::read_repository();
    let matching_modules = modules.iter().filter(|(_, code)| os_specific_pattern.is_match(code));
    let layers: BTreeSet<_> = matching_modules.map(|(module, _)| module[0].as_str()).collect();
    assert_eq!(layers, BTreeSet::from(["platform"]));
}

#[test]
fn an_upward_import_is_detected_in_a_nested_use_and_inline() {
    let sources = Sources::new([
        ("high", "use crate::low::A;"),
        ("low", "use crate::{low::{A, B}, high::C};\n// crate::high::Comment"),
        ("low::child", "fn run() { super::super::high::run() }"),
    ]);
    let expected = ["low -> high::C", "low::child -> high::run"].map(String::from);
    assert_eq!(sources.find_upward_imports("high low"), expected.into());
}

#[test]
fn a_cycle_is_detected_through_a_reexport() {
    let sources = Sources::new([
        ("top", "pub use a::A;\npub use c::C;"),
        ("top::a", "use super::b::B;"),
        ("top::b", "use super::{A, C};"),
        ("top::c", ""),
    ]);
    assert_eq!(sources.find_cycles("top"), [["top::a", "top::b"].map(String::from).into()]);
}
