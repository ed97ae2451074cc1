//! Lists the presets' files for `src/presets.rs` to embed.

use std::{
    env,
    error::Error,
    fmt::Write as _,
    fs, io,
    path::{Path, PathBuf},
};

/// A link, which `cargo package` follows.
const ROOT: &str = "presets";

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed={ROOT}");
    let mut source = String::from("&[\n");
    for folder in entries(Path::new(ROOT))? {
        let (workflow, readme) = (folder.join("workflow.yaml"), folder.join("README.md"));
        if !workflow.exists() {
            continue;
        }
        let files = [entries(&folder.join("roles"))?, entries(&folder.join("workflows"))?, vec![workflow]].concat();
        let files = files.iter().filter(|path| path.extension().is_some_and(|it| it == "yaml"));
        let files = files.map(|path| embedded(path)).collect::<io::Result<Vec<_>>>()?.join(", ");
        let readme = if readme.exists() { embedded(&readme)? } else { "\"\"".to_owned() };
        let name = folder.file_name().unwrap_or_default().display();
        writeln!(source, "Preset {{ name: \"{name}\", readme: {readme}, files: &[{files}] }},")?;
    }
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("presets.rs"), source + "]")?)
}

fn entries(folder: &Path) -> io::Result<Vec<PathBuf>> {
    if !folder.exists() {
        return Ok(Vec::new());
    }
    let mut paths = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    paths.sort();
    Ok(paths)
}

fn embedded(path: &Path) -> io::Result<String> {
    Ok(format!("include_str!({:?})", path.canonicalize()?.to_string_lossy()))
}
