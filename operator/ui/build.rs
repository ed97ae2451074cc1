//! Lists the built page's files for `src/page.rs` to embed.

use std::{env, error::Error, fmt::Write as _, fs, path::Path};

use walkdir::WalkDir;

const ROOT: &str = "dist";

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed={ROOT}");
    let mut source = String::from("&[\n");
    for entry in WalkDir::new(ROOT).sort_by_file_name() {
        let path = entry?.into_path();
        if path.is_file() {
            let (name, file) = (path.strip_prefix(ROOT)?.to_string_lossy(), path.canonicalize()?);
            writeln!(source, "({name:?}, include_bytes!({:?})),", file.to_string_lossy())?;
        }
    }
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("files.rs"), source + "]")?)
}
